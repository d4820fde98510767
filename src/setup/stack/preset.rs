//! The format of a preset file.
//!
//! A list of clues holds when any one does. A list of regexes is one regex of those alternatives.
//! A pattern with a slash starts at the stack's folder, and one without matches at any depth in it.

use serde::Deserialize;

use super::clue::Clue;

const FILES: &[&str] = &[
    include_str!("presets/node.toml"),
    include_str!("presets/pytest.toml"),
    include_str!("presets/cargo.toml"),
    include_str!("presets/go.toml"),
    include_str!("presets/rspec.toml"),
    include_str!("presets/minitest.toml"),
    include_str!("presets/make.toml"),
    include_str!("presets/just.toml"),
    include_str!("presets/shell.toml"),
];

pub fn all() -> Vec<Preset> {
    FILES.iter().copied().map(crate::policy::built_in).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preset {
    pub name: String,
    /// A subfolder is examined only if it has one of these files.
    pub markers: Vec<String>,
    pub found_by: Vec<Clue>,
    /// Its test files are evidence enough, unless a wrapper already runs them.
    pub found_by_tests: bool,
    /// It may run tests in any language, so it yields to a stack found in the same folder.
    pub wraps: bool,
    /// Its command leaves out the projects of the same stack that lie below it.
    pub nests: bool,
    pub recipes: RecipeFile,
    /// The first that applies is used.
    pub runner: Vec<Runner>,
    /// Of each name, the first that applies is used.
    pub lint: Vec<Lint>,
    pub suite: Suite,
    pub guard: Vec<Guard>,
}

/// Where the project keeps its named commands.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecipeFile {
    /// The first that exists is read.
    pub files: Vec<String>,
    /// The key that holds them in a JSON file. Without it, the file is laid out like a Makefile.
    pub table: Option<String>,
    /// A recipe with this text in it counts as absent.
    pub placeholder: Option<String>,
    /// If given, only a recipe with one of these in it can lead to another.
    pub callers: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runner {
    pub name: Option<String>,
    pub when: Vec<Clue>,
    pub tests: String,
    /// Goes before each lint command.
    pub prefix: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lint {
    pub name: String,
    pub when: Vec<Clue>,
    pub run: String,
    /// It is safe beside the tests and the other linters.
    pub parallel: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Suite {
    /// Ways to name test files. Those that the project uses make up its suite.
    pub files: Vec<Vec<String>>,
    /// The suite of a project with no test yet; by default the first of `files`.
    pub usual: Vec<String>,
    /// The runner is told where to look, so only the folders that now hold tests count.
    pub narrowed_by: Vec<Clue>,
    /// The runner always looks in these folders, and otherwise only where tests now are.
    pub folders: Vec<String>,
    /// Names that the runner passes over.
    pub except: Vec<String>,
    /// Code that the tests share, searched for assertions and skips too.
    pub helpers: Vec<String>,
    /// Further files whose edits the person is told of.
    pub data: Vec<String>,
    /// Tests share their files with the code, so only edits to `data` are worth a warning.
    pub inline: bool,
    pub test: Vec<String>,
    pub assertion: Vec<String>,
    pub skip: Vec<String>,
}

/// Either `protect`, or `grep` with `paths`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    pub name: String,
    pub about: String,
    pub when: Vec<Clue>,
    pub protect: Vec<String>,
    pub allow_new: bool,
    /// Also protects the recipes that the commands run, and the scripts that those name.
    pub with_recipes: bool,
    pub grep: Vec<String>,
    pub paths: Vec<String>,
    /// Names left out of `paths`: the folders of other people's code.
    pub except: Vec<String>,
    pub bound: Bound,
    pub in_comments: bool,
    pub warn: bool,
}

/// Which side the count at the start of a turn bounds.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    #[default]
    Max,
    Min,
}

pub fn regex(source: &str) -> regex::Regex {
    (regex::RegexBuilder::new(source).multi_line(true).crlf(true))
        .build()
        .expect("a test compiles every preset's regexes")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::{LineRegex, Patterns};

    #[test]
    fn every_preset_file_is_embedded() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/setup/stack/presets");
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), all().len());
    }

    #[test]
    fn every_regex_and_pattern_compiles() {
        for preset in all() {
            let (suite, guards) = (&preset.suite, &preset.guard);
            let clues = (preset.found_by.iter().chain(&suite.narrowed_by))
                .chain(preset.runner.iter().flat_map(|runner| &runner.when))
                .chain(preset.lint.iter().flat_map(|lint| &lint.when))
                .chain(guards.iter().flat_map(|guard| &guard.when));
            let regexes = ([&suite.test, &suite.assertion, &suite.skip].into_iter())
                .chain(guards.iter().map(|guard| &guard.grep))
                .flatten()
                .chain(clues.clone().flat_map(|clue| &clue.matches));
            for source in regexes {
                assert!(!regex(source).is_match(""), "{source} matches anything");
                assert_eq!(LineRegex::try_from(source.clone()).err(), None);
            }
            let lists = (suite.files.iter())
                .chain([&suite.usual, &suite.except, &suite.helpers, &suite.data])
                .chain(guards.iter().flat_map(|it| [&it.protect, &it.paths]))
                .chain(clues.map(|clue| &clue.file));
            for list in lists {
                assert_eq!(Patterns::parse(list, true).err(), None);
            }
        }
    }
}
