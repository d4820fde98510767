//! What is known of commands: each tool's `[detect]` table, `programs/` and `commands.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::clue::{self, Clue};
use super::folder::{self, Folder};
use super::pattern;
use super::program::{Hazard, Program, Role};
use crate::policy::{built_in, tools};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Detect {
    program: Vec<Program>,
}

/// `commands.toml` describes each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    synonyms: Vec<(String, String)>,
    carriers: Vec<String>,
    harmless: Vec<String>,
    pub asking: String,
    editing: String,
    setup: Vec<String>,
    rewriting: Vec<String>,
    watching: Vec<String>,
    task_names: Vec<(String, Role)>,
    looser_task_names: Vec<(String, Role)>,
    side_tasks: String,
    tests_of_builds: String,
    pub actions: Vec<(String, String)>,
    pub hooks: Vec<(String, String)>,
    pub checking_hooks: Vec<String>,
    pub bundler: Producer,
    pub generator: Vec<Producer>,
}

/// A program that writes files.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Producer {
    pub command: String,
    /// A type check needs it although CI does not run it. `command` is then no regex.
    #[serde(default)]
    pub is_implied: bool,
    /// Git ignores its output in this project.
    #[serde(default)]
    when: Vec<Clue>,
}

impl Producer {
    pub fn runs(&self, core: &str, folder: Folder) -> bool {
        pattern::leading(&self.command).is_match(core) && clue::allow(&self.when, folder)
    }
}

pub static COMMANDS: LazyLock<Commands> = LazyLock::new(|| built_in(include_str!("commands.toml")));

const WITHOUT_TOOL: [&str; 4] = [
    include_str!("programs/python.toml"),
    include_str!("programs/node.toml"),
    include_str!("programs/compiled.toml"),
    include_str!("programs/other.toml"),
];

pub static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    let mut programs = Vec::new();
    for tool in tools::all() {
        for mut program in
            tool.table::<Detect>("detect").into_iter().flat_map(|detect| detect.program)
        {
            program.tool = Some(tool.name);
            if program.name.is_empty() {
                program.name = tool.name.to_owned();
            }
            programs.push(program);
        }
    }
    programs.extend(WITHOUT_TOOL.iter().flat_map(|text| built_in::<Detect>(text).program));
    programs
});

/// A command line, cut where the program that matters starts.
#[derive(Clone, Default)]
pub struct Spelling {
    /// Words such as `python3 -m`, which it needs in front.
    pub carrier: String,
    pub core: String,
}

impl Spelling {
    /// Drops what only finds or measures the program: `npx`, `uv run`, `.venv/bin/`, `coverage run`.
    pub fn of(line: &str, folder: Folder) -> Self {
        let mut spelling = Self { carrier: String::new(), core: line.to_owned() };
        for _ in 0..8 {
            let core = &spelling.core;
            let first = core.split(' ').next().unwrap_or_default();
            let synonym = COMMANDS.synonyms.iter().find_map(|(words, plain)| {
                let replaced = pattern::leading(words).replace(core, format!("{plain} "));
                Some(replaced.trim().to_owned()).filter(|it| it != core && !it.is_empty())
            });
            if let Some(mut plain) = synonym {
                // `coverage run` has become a second `python3`. The first has options such as `-W error`.
                if plain.starts_with("python3 ") && spelling.carrier.starts_with("python3 ") {
                    match plain.strip_prefix("python3 -m ") {
                        Some(module) => plain = module.to_owned(),
                        None => spelling.carrier.clear(),
                    }
                }
                spelling.core = plain;
            } else if pattern::is_match(r"(^|/)\.?(bin|tools)/[\w.-]+'?$", first)
                && !folder.has(first)
            {
                spelling.core = format!(
                    "{}{}",
                    folder::base_name(first).trim_end_matches('\''),
                    &core[first.len()..]
                );
            } else if let Some(found) = pattern::leading(&COMMANDS.carriers.join("|")).find(core) {
                spelling.carrier.push_str(found.as_str());
                spelling.core = core[found.end()..].to_owned();
            } else {
                break;
            }
        }
        spelling
    }
}

pub fn program(core: &str) -> Option<&'static Program> {
    PROGRAMS.iter().find(|program| program.arguments_start(core).is_some())
}

pub fn is_harmless(core: &str) -> bool {
    pattern::leading(&COMMANDS.harmless.join("|")).is_match(core) && !edits_in_place(core)
}

pub fn edits_in_place(core: &str) -> bool {
    pattern::leading(&COMMANDS.editing).is_match(core)
}

/// For a command that is no known program.
pub fn hazard(core: &str) -> Option<Hazard> {
    let is_any = |alternatives: &[String]| pattern::leading(&alternatives.join("|")).is_match(core);
    let kinds = [
        (&COMMANDS.setup, Hazard::Setup),
        (&COMMANDS.rewriting, Hazard::Rewriting),
        (&COMMANDS.watching, Hazard::Watching),
    ];
    let found = kinds.into_iter().find(|(alternatives, _)| is_any(alternatives)).map(|it| it.1);
    found.or(edits_in_place(core).then_some(Hazard::Rewriting))
}

pub fn is_side_task(name: &str) -> bool {
    pattern::is_match(&COMMANDS.side_tasks, name)
        && !pattern::is_match(&COMMANDS.tests_of_builds, name)
}

pub fn is_usual_task(name: &str) -> bool {
    COMMANDS.task_names.iter().any(|(regex, _)| pattern::is_match(regex, name))
}

/// What a script or target of this name is for.
pub fn role_of_task(name: &str) -> Option<Role> {
    if pattern::is_match("[:_-](build|install|setup|serve|report|ui|open)$", name) {
        return None;
    }
    let first_in = |names: &[(String, Role)]| {
        names.iter().find(|(regex, _)| pattern::is_match(regex, name)).map(|it| it.1)
    };
    first_in(&COMMANDS.task_names)
        .or(first_in(&COMMANDS.looser_task_names).filter(|_| !is_side_task(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_can_be_detected() {
        for tool in tools::all() {
            assert!(PROGRAMS.iter().any(|it| it.tool == Some(tool.name)), "{}", tool.name);
        }
    }

    #[test]
    fn every_regex_compiles_and_each_usual_command_runs_its_program() {
        for it in PROGRAMS.iter() {
            let cases = || it.varying.iter().chain(&it.beyond_settings).chain(&it.threshold);
            let clues = (it.found_by.iter())
                .chain(it.usual.iter().flat_map(|form| &form.when))
                .chain(it.add.iter().flat_map(|addition| &addition.when))
                .chain(cases().flat_map(|it| &it.when))
                .chain(it.cannot.iter().flat_map(|obstacle| &obstacle.when));
            let lists = [&it.rewriting, &it.watching, &it.needless, &it.unfit, &it.narrowing];
            let lists = (lists.into_iter().chain([&it.redirecting, &it.enabling, &it.widening]))
                .chain([&it.measuring, &it.preparing, &it.unfit_text])
                .chain(it.add.iter().map(|addition| &addition.unless))
                .chain(cases().map(|it| &it.words))
                .chain(it.cannot.iter().map(|obstacle| &obstacle.unless));
            for regex in lists.flatten().chain(clues.flat_map(|clue| clue.regexes())) {
                pattern::regex(regex);
            }
            assert!(it.found_by.is_empty() || !it.usual.is_empty(), "{}", it.name);
            for form in it.usual.iter().filter(|_| !it.always_usual) {
                let core =
                    pattern::capture(r"^(?:python3 -m |.* xargs -0 -n1 )?(.*)", &form.run).unwrap();
                assert_eq!(program(core).map(|found| &found.name), Some(&it.name), "{core}");
            }
        }
        let pairs = [&COMMANDS.synonyms, &COMMANDS.actions, &COMMANDS.hooks];
        for regex in pairs.into_iter().flatten().map(|pair| &pair.0).chain(&COMMANDS.checking_hooks)
        {
            pattern::regex(regex);
        }
        assert!(!is_harmless("x") && hazard("x").is_none() && role_of_task("x").is_none());
    }
}
