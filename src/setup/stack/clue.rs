//! A preset's questions about a folder.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::folder::Folder;
use super::preset::{self, Preset};
use super::recipes::Recipes;
use super::suite;
use crate::process::{self, Ending, Environment, Job};

const PROBE_LIMIT: Duration = Duration::from_secs(10);

/// Holds when all the fields that it gives hold.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Clue {
    /// One of these is in the folder. A name may hold `*`, or end in a slash.
    pub file: Vec<String>,
    /// `file` may also lie in a folder above, as a workspace's lock file does.
    or_above: bool,
    pub recipe: Option<String>,
    /// A regex over that file, or over that recipe and those that it leads to.
    pub matches: Option<String>,
    no_recipe: Option<String>,
    with_file: Option<String>,
    with_program: Option<String>,
    with_tests: bool,
    /// A command that asks the machine, not the project, so it runs in an empty folder.
    succeeds: Vec<String>,
}

/// An empty list sets no condition.
pub fn allow(clues: &[Clue], preset: &Preset, folder: Folder) -> bool {
    clues.is_empty() || any(clues, preset, folder)
}

pub fn any(clues: &[Clue], preset: &Preset, folder: Folder) -> bool {
    clues.iter().any(|clue| clue.holds(preset, folder))
}

impl Clue {
    fn holds(&self, preset: &Preset, folder: Folder) -> bool {
        let recipe = |name: &String| Recipes::read(&preset.recipes, folder)?.text_behind(name);
        let depth = if self.or_above { usize::MAX } else { 1 };
        (self.file.is_empty() || folder.and_above().take(depth).any(|it| self.is_in(it)))
            && (self.recipe.iter()).all(|name| recipe(name).is_some_and(|it| self.fits(&it)))
            && self.no_recipe.iter().all(|name| recipe(name).is_none())
            && self.with_file.iter().all(|file| folder.lists(file))
            && (self.with_program.iter()).all(|program| which::which(program).is_ok())
            && (!self.with_tests || suite::test_files(&preset.suite, folder).next().is_some())
            && (self.succeeds.is_empty() || succeeds(&self.succeeds))
    }

    fn is_in(&self, folder: Folder) -> bool {
        let fits = |file: &str| match self.matches {
            Some(_) => folder.read(file).is_some_and(|text| self.fits(&text)),
            None => folder.path(file).exists(),
        };
        self.file.iter().any(|name| {
            if name.contains('*') || name.ends_with('/') {
                folder.matching(&[format!("./{name}")]).any(fits)
            } else {
                fits(name)
            }
        })
    }

    fn fits(&self, text: &str) -> bool {
        (self.matches.iter()).all(|source| preset::regex(source).is_match(text))
    }
}

fn succeeds(command: &[String]) -> bool {
    let argv: Vec<OsString> = command.iter().map(Into::into).collect();
    tempfile::tempdir().is_ok_and(|empty| {
        let finished = process::run(&Job {
            argv: &argv,
            dir: empty.path(),
            env: &Environment::for_checks(),
            deadline: Instant::now() + PROBE_LIMIT,
            watch_stdout: false,
        });
        finished.ending == Ending::Exited(0)
    })
}
