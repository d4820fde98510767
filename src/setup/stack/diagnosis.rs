//! Why a check's command cannot do its job, as far as reading the project shows.

use super::call::Call;
use super::command::{Command, line_of};
use super::folder::{Files, Folder};
use super::program::Hazard;
use super::tasks::Kind;
use super::{clue, pattern, shell};
use crate::policy::{CommandLine, Run};

pub enum Flaw {
    /// The command that never ends, and what to run in its place, if we know.
    Watches(String, Option<String>),
    Rewrites(String),
    NoSuchTask(String),
    Cannot {
        why: &'static str,
        fix: &'static str,
    },
}

/// `dir` is one of the folders that the check runs in.
pub fn flaws(run: &Run, dir: &str, files: &Files) -> Vec<Flaw> {
    let script = match &run.command {
        CommandLine::Shell(script) => script.clone(),
        CommandLine::Words(words) => line_of(words),
    };
    let caller = Command { variables: run.env.clone(), ..Command::in_folder(dir) };
    let mut flaws = Vec::new();
    for command in shell::commands(&script, &caller) {
        let call = Call::follow(command, files);
        let certain =
            call.all().into_iter().filter(|it| !it.command.is_conditional && !it.command.may_fail);
        flaws.extend(certain.filter_map(|it| flaw(it, it.folder(files))));
    }
    flaws
}

fn flaw(call: &Call, folder: Folder) -> Option<Flaw> {
    let line = call.spelling.core.clone();
    // A Makefile may get its targets from generated files, which we do not read.
    if call.task().is_some_and(|task| task.kind == Kind::Missing)
        && !folder.mentions("Makefile", r"^-?include|\$\(eval")
    {
        return Some(Flaw::NoSuchTask(line));
    }
    let mut obstacles = call.program().into_iter().flat_map(|program| &program.cannot);
    if let Some(it) = obstacles.find(|it| {
        !pattern::has_words(&it.unless, &line) && folder.exists() && clue::any(&it.when, folder)
    }) {
        return Some(Flaw::Cannot { why: &it.why, fix: &it.fix });
    }
    let better = call
        .program()
        .filter(|it| !it.always_usual)
        .map(|program| program.checking_form(&line, folder));
    match call.hazard(folder.files)? {
        Hazard::Watching => Some(Flaw::Watches(line, better)),
        Hazard::Rewriting => Some(Flaw::Rewrites(line)),
        Hazard::Setup => None,
    }
}
