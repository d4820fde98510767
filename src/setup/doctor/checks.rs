//! Whether the policy's checks could run: their programs exist, and their patterns name something.

use std::ffi::OsStr;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Observation, problem};
use crate::error::Error;
use crate::policy::{Check, CommandLine, Kind, POLICY_FILE, Pattern, Policy, Run};
use crate::process::{self, Ending, Environment, Job};
use crate::setup::stack::list_files;
use crate::text;

const LOOKUP_LIMIT: Duration = Duration::from_secs(10);

pub fn examine(root: &Path, policy: &Policy) -> Vec<Observation> {
    let checks = text::counted(policy.checks.len(), "check");
    let mut seen = vec![Observation::Fine(format!("{POLICY_FILE} is valid, with {checks}"))];
    seen.extend(missing_programs(root, policy).into_iter().map(Observation::Problem));
    match list_files(root) {
        // Not a goal's patterns, which may well name what the goal is to create.
        Ok(files) => seen.extend(policy.checks.iter().flat_map(|it| unmatched(root, it, &files))),
        Err(error) => seen.push(Observation::Problem(error)),
    }
    seen
}

pub fn missing_programs(root: &Path, policy: &Policy) -> Vec<Error> {
    let of_goals = policy.goals.iter().flat_map(|goal| &goal.checks);
    (policy.checks.iter().chain(of_goals))
        .filter_map(|check| missing_program(root, &check.name, check.command()?))
        .collect()
}

fn missing_program(root: &Path, name: &str, run: &Run) -> Option<Error> {
    let dir = root.join(&run.dir);
    if !dir.is_dir() {
        let error =
            Error::new(format!("the check `{name}` runs in {}, which does not exist", run.dir));
        return Some(error.fix(format!("correct its `dir` in {POLICY_FILE}.")));
    }
    let env = Environment::for_checks().with(run.env.clone());
    let program = (run.requires.iter().chain([&run.command]))
        .flat_map(programs)
        .find(|program| !can_run(program, &dir, &env))?;
    let error = Error::new(format!("the check `{name}` needs `{program}`, which cannot be run"));
    Some(error.fix(match program.contains('/') {
        true => format!("create it and make it executable, or change the check in {POLICY_FILE}."),
        false => format!("install it on the PATH that your agent starts with, or change the check in {POLICY_FILE}."),
    }))
}

/// The programs that a command plainly starts. What only a shell could work out is passed over.
fn programs(command: &CommandLine) -> Vec<String> {
    let script = match command {
        CommandLine::Words(words) => return words[..1].to_vec(),
        CommandLine::Shell(script) => script,
    };
    let words = shlex::split(script).unwrap_or_default();
    let mut programs = Vec::new();
    // After `||` comes a fallback, and before it something that may be missing.
    if words.iter().any(|word| word == "||") {
        return programs;
    }
    for (position, stage) in words.split(|word| word == "&&" || word == "|").enumerate() {
        let Some(program) = stage.iter().find(|word| !word.contains('=')) else {
            break;
        };
        let sets_path = stage.iter().any(|word| word.starts_with("PATH="));
        let is_plain = |c: char| c.is_alphanumeric() || "_-+./ ".contains(c);
        if sets_path || matches!(program.as_str(), "." | "source") || !program.chars().all(is_plain)
        {
            break;
        }
        // An earlier stage may build it, or change the directory.
        if position == 0 || !program.contains('/') {
            programs.push(program.clone());
        }
    }
    programs
}

fn can_run(program: &str, dir: &Path, env: &Environment) -> bool {
    let is_shell_word = || {
        let mut argv = process::shell(r#"command -v "$1""#);
        argv.push(program.into());
        let deadline = Instant::now() + LOOKUP_LIMIT;
        let job = Job { argv: &argv, dir, env, deadline, watch_stdout: false };
        process::run(&job).ending == Ending::Exited(0)
    };
    let path = env.variables().get(OsStr::new("PATH"));
    which::which_in(program, path, dir).is_ok() || !program.contains('/') && is_shell_word()
}

fn unmatched(root: &Path, check: &Check, files: &[String]) -> Vec<Observation> {
    let patterns = match &check.kind {
        Kind::Only(allowed) => allowed,
        _ => &check.paths,
    };
    let matches_something = |pattern: &&Pattern| {
        files.iter().any(|file| pattern.matches(file.as_bytes()))
            || pattern.exact_name().is_some_and(|(name, _)| root.join(name).is_file())
    };
    let (used, unused): (Vec<&Pattern>, Vec<&Pattern>) =
        (patterns.iter()).filter(|pattern| !pattern.is_negated()).partition(matches_something);
    let (name, listed) = (&check.name, text::list(&unused, 4));
    let said = format!("in the check `{name}`, no file matches {listed}");
    // Guards name files that do not exist on purpose, to see them appear.
    Vec::from_iter(match (unused.is_empty(), used.is_empty(), check.is_guard()) {
        (true, ..) | (false, false, true) => None,
        (false, true, true) => {
            Some(Observation::Note(format!("{said}, so it can only see new files")))
        }
        (false, _, false) => Some(problem(
            said,
            format!(
                "correct or remove that in {POLICY_FILE}. A pattern with a slash starts at the project's root."
            ),
        )),
    })
}
