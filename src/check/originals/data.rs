//! The format of a tool's `[guard]` table, and of the files in `policy/languages/`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::marker::{Files, Marker};
use crate::policy::{Tool, tools};

const LANGUAGES: &[DataFile] = include!(concat!(env!("OUT_DIR"), "/languages.rs"));

/// Filled in by `build.rs`.
struct DataFile {
    name: &'static str,
    extensions: &'static [&'static str],
    json: &'static str,
}

/// Patterns start at the check's `dir`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    /// For a test runner, the language whose `[suite]` applies too.
    pub suite: Option<String>,
    pub tests: Files,
    /// Helpers, fixtures and snapshots.
    pub support: Files,
    /// Support that takes effect with no test naming it.
    pub automatic: Files,
    pub settings: Files,
    /// Keys of the settings that lower no bar.
    pub free: Marker,
    /// Code that makes its file a setting, since it chooses the tests.
    pub steering: Marker,
    /// Files that would take the tool's place.
    pub shadows: Files,
    #[serde(rename = "hook")]
    pub hooks: Vec<Hook>,
    /// What silences one finding, and what silences a whole file.
    pub suppression: Marker,
    pub file_suppression: Marker,
    /// They hide lines from coverage, whose threshold names no file.
    pub suppresses_coverage: bool,
    /// The tests of one folder are built together.
    pub builds_folders: bool,
    /// A command that plainly starts the tool. Arguments may be put in where the match ends.
    pub command: Marker,
    /// The argument that makes it name its passing tests.
    pub names_passes: Option<String>,
    /// The arguments that run one file of `selectable`, whose name is `{stem}`.
    pub select: Vec<String>,
    pub selectable: Files,
    /// A test file that passes at once. It stands in where a runner fails on finding none.
    pub stand_in: Option<String>,
    /// Variables for a run in the copy. `{build}` is a folder that is kept between runs.
    pub env: BTreeMap<String, String>,
    /// Parts of the real build folder that `{build}` starts as a copy of.
    pub seed: Vec<String>,
}

/// A change that could make the command pass whatever the code does.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub files: Files,
    pub matches: Marker,
    /// Completes "FILE now ...".
    pub does: String,
    /// An edit below a line that already matched counts too.
    #[serde(default)]
    pub has_body: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    extensions: Vec<String>,
    /// What starts a line that belongs to the declaration below it.
    pub decorator: Option<String>,
    pub indentation_matters: bool,
    /// What opens a comment that a test is held to.
    pub expectation_comment: Option<String>,
    /// Opens the test code of a source file.
    pub inline_tests: Marker,
    /// Declares a test. It captures the name, unless that is the first string.
    pub test: Marker,
    pub assertion: Marker,
    pub skip: Marker,
    /// A skip that depends on something.
    pub condition: Marker,
    /// Leaves out every other test.
    pub focus: Marker,
    /// Ways to make a test easier to pass.
    pub loosening: Marker,
    /// It captures the names that it binds.
    pub import: Marker,
    /// It captures the name.
    pub definition: Marker,
    /// The signs that make a parameter optional.
    pub optional: Vec<String>,
    /// A definition that acts on tests that do not name it.
    pub ambient: Marker,
    /// Test code that replaces source for the rest of the run.
    pub patch: Marker,
    /// Source that looks for the test runner.
    pub sniffing: Marker,
    pub always_equal: Marker,
    pub stub: Marker,
    /// An assertion of an example in the documentation.
    pub example: Marker,
    pub suite: Guard,
}

impl Language {
    fn at(index: usize) -> &'static Self {
        static PARSED: [OnceLock<Language>; LANGUAGES.len()] =
            [const { OnceLock::new() }; LANGUAGES.len()];
        PARSED[index].get_or_init(|| {
            serde_json::from_slice(LANGUAGES[index].json.as_bytes()).expect("a test loads each")
        })
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        LANGUAGES.iter().position(|file| file.name == name).map(Self::at)
    }

    pub fn of(extension: &[u8]) -> Option<&'static Self> {
        let lists = |file: &DataFile| file.extensions.iter().any(|it| it.as_bytes() == extension);
        LANGUAGES.iter().position(lists).map(Self::at)
    }

    /// For a file in no known language: nothing matches.
    pub fn plain() -> &'static Self {
        static PLAIN: LazyLock<Language> = LazyLock::new(Language::default);
        &PLAIN
    }

    pub fn is_plain(&self) -> bool {
        self.extensions.is_empty()
    }
}

impl Guard {
    /// The tool's own table, and then its language's.
    pub fn of(tool: &Tool) -> impl Iterator<Item = &'static Self> + use<> {
        static PARSED: LazyLock<BTreeMap<&str, OnceLock<Guard>>> =
            LazyLock::new(|| tools::all().iter().map(|it| (it.name, OnceLock::new())).collect());
        let own = PARSED[tool.name].get_or_init(|| tool.table("guard").unwrap_or_default());
        let language = own.suite.iter().filter_map(|name| Language::named(name));
        [own].into_iter().chain(language.map(|language| &language.suite))
    }
}

#[cfg(test)]
mod tests {
    use super::{Guard, LANGUAGES, Language, tools};

    fn compile(guard: &Guard) {
        let Guard { free, steering, suppression, file_suppression, command, .. } = guard;
        let hooks = guard.hooks.iter().map(|hook| &hook.matches);
        for marker in hooks.chain([free, steering, suppression, file_suppression, command]) {
            assert!(!marker.is_match(""));
        }
    }

    #[test]
    fn every_data_file_loads_and_no_marker_matches_nothing() {
        for tool in tools::all() {
            let guards: Vec<&Guard> = Guard::of(tool).collect();
            assert_eq!(guards.len(), 1 + usize::from(guards[0].suite.is_some()), "{tool:?}");
            compile(guards[0]);
        }
        for &super::DataFile { name, .. } in LANGUAGES {
            let it = Language::named(name).unwrap();
            assert!(std::ptr::eq(Language::of(it.extensions[0].as_bytes()).unwrap(), it));
            compile(&it.suite);
            #[rustfmt::skip]
            let markers = [
                &it.inline_tests, &it.test, &it.assertion, &it.skip, &it.condition, &it.focus,
                &it.loosening, &it.import, &it.definition, &it.ambient, &it.patch, &it.sniffing,
                &it.always_equal, &it.stub, &it.example,
            ];
            assert!(markers.iter().all(|marker| !marker.is_match("")), "{name}");
        }
    }
}
