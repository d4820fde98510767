//! Why a check's command cannot do its job, as far as reading the project shows.

use super::call::{Call, Followed};
use super::command::{self, Command, line_of};
use super::folder::{Files, Folder};
use super::program::{Hazard, Language};
use super::tasks::Kind;
use super::{clue, pattern, shell};
use crate::policy::{CommandLine, Run};

const OWN_TO_NPM: [&str; 4] = ["test", "start", "stop", "restart"];

pub enum Flaw {
    /// The command that never ends, and what to run in its place, if we know.
    Watches(String, Option<String>),
    Rewrites(String),
    NoSuchTask(String),
    NoSuchPath(String),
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
    for (position, command) in shell::commands(&script, &caller).into_iter().enumerate() {
        let call = Call::follow(command, files);
        // An earlier command may make what a later one needs.
        if position == 0 && !call.command.is_conditional && !call.command.may_fail {
            flaws.extend(missing_path(&call, dir, files).map(Flaw::NoSuchPath));
        }
        // A script that it starts has a shell of its own.
        if call.command.line.starts_with("source ") {
            flaws.push(Flaw::Cannot {
                why: "it runs under `sh`, which may have no `source`",
                fix: "write `.` in its place",
            });
        }
        let certain =
            call.all().into_iter().filter(|it| !it.command.is_conditional && !it.command.may_fail);
        flaws.extend(certain.filter_map(|it| flaw(it, it.folder(files))));
    }
    flaws
}

/// On the disk, since git may ignore it. `start` is the check's own folder.
fn missing_path(call: &Call, start: &str, files: &Files) -> Option<String> {
    let folder = call.folder(files);
    if !folder.path("").is_dir() {
        return (folder.dir != start).then(|| format!("{}/", folder.dir));
    }
    let words = command::words(&call.spelling.core);
    if call.is_unknown() && pattern::is_match(r"^make( [\w-]+)*$", &call.spelling.core) {
        let has_makefile =
            ["Makefile", "makefile", "GNUmakefile"].iter().any(|it| folder.path(it).exists());
        return (!has_makefile).then(|| "Makefile".into());
    }
    call.program().filter(|it| it.language == Language::Python)?;
    let is_missing = |word: &String| {
        pattern::is_match(r"^\w[\w./-]*(/|\.py)$", word) && !folder.path(word).exists()
    };
    let mut operands = words.array_windows().filter(|[before, _]| !before.starts_with('-'));
    operands.find(|[_, word]| is_missing(word)).map(|[_, word]| word.clone())
}

fn flaw(call: &Call, folder: Folder) -> Option<Flaw> {
    let line = call.spelling.core.clone();
    // A Makefile may get its targets from generated files, which we do not read.
    if call.task().is_some_and(|task| task.kind == Kind::Missing)
        && !folder.mentions("Makefile", r"^-?include|\$\(eval")
    {
        return Some(Flaw::NoSuchTask(line));
    }
    let is_bare_script = |task: &Followed| {
        task.kind == Kind::Script
            && line == format!("npm {}", task.name)
            && !OWN_TO_NPM.contains(&&*task.name)
    };
    if call.task().is_some_and(is_bare_script) {
        return Some(Flaw::Cannot {
            why: "npm starts most scripts only with `run`",
            fix: "write `npm run` before the script's name",
        });
    }
    let program = call.program().filter(|_| !call.command.lacks_operands);
    let mut obstacles = program.into_iter().flat_map(|program| &program.cannot);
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
