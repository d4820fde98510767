//! Whether the policy's checks could run: their programs exist, and suit the project.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;
use std::time::{Duration, Instant};

use super::observation::{Observation, problem};
use super::patterns;
use crate::check::scope;
use crate::error::Error;
use crate::policy::{Check, CommandLine, POLICY_FILE, Policy, Run};
use crate::process::{self, Ending, Environment, Job};
use crate::setup::stack::{self, Files, Flaw};
use crate::text;
use crate::tree::RelPath;

const LOOKUP_LIMIT: Duration = Duration::from_secs(10);

pub fn examine(root: &Path, policy: &Policy) -> Vec<Observation> {
    let checks = text::counted(policy.checks.len(), "check");
    let mut seen = vec![Observation::Fine(format!("{POLICY_FILE} is valid, with {checks}"))];
    seen.extend(missing_programs(root, policy).into_iter().map(Observation::Problem));
    match Files::list(root) {
        // Not a goal's checks, which may well name what the goal is to create.
        Ok(files) => {
            for check in &policy.checks {
                seen.extend(flaw(check, &files));
                seen.extend(patterns::examine(root, check, &files));
            }
            seen.extend(members_left_out(policy, &files));
        }
        Err(error) => seen.push(Observation::Problem(error)),
    }
    seen
}

/// The first reason why the check's command cannot do its job.
fn flaw(check: &Check, files: &Files) -> Option<Observation> {
    let run = check.command()?;
    let dirs = folders(run, files);
    let mut flaws = dirs
        .iter()
        .flat_map(|dir| stack::flaws(run, dir, files).into_iter().map(move |it| (dir, it)));
    // A package with no tests is passed over.
    let (dir, flaw) = flaws.find(|(_, flaw)| {
        !run.dir.contains('*') || !matches!(flaw, Flaw::Cannot { .. } | Flaw::NoSuchPath(_))
    })?;
    let place = if run.dir.contains('*') { format!(" in {dir}") } else { String::new() };
    let subject = text::printable(&format!("the check `{}`{place}", check.name));
    let shown = |line: &str| format!("`{}`", text::printable(line));
    let instead = |better: Option<String>, aim: &str| match better {
        Some(line) => format!("make it run {}.", shown(&line)),
        None => format!("make it run a command that {aim}."),
    };
    Some(match flaw {
        Flaw::Watches(line, better) => problem(
            format!("{subject} would never end: {} waits for changes", shown(&line)),
            instead(better, "ends by itself"),
        ),
        Flaw::Rewrites(line) => Observation::Note(format!(
            "{subject} rewrites files, so it passes on what it has just fixed: {}",
            shown(&line)
        )),
        Flaw::NoSuchTask(line) => problem(
            format!(
                "{subject} runs {}, and the project has no such script, target or package",
                shown(&line)
            ),
            format!("add it, or change the check in {POLICY_FILE}."),
        ),
        Flaw::NoSuchPath(path) => problem(
            format!("{subject} needs {}, which does not exist", shown(&path)),
            format!("correct its `run` or its `dir` in {POLICY_FILE}."),
        ),
        Flaw::Cannot { why, fix } => {
            problem(format!("{subject} cannot work: {why}"), format!("{fix}."))
        }
    })
}

/// A workspace may have gained a member since its checks were given their folders.
fn members_left_out(policy: &Policy, files: &Files) -> Option<Observation> {
    let runs = || policy.checks.iter().filter_map(Check::command);
    runs().find(|run| run.dir.contains('*'))?;
    let dirs: BTreeSet<String> = runs()
        .flat_map(|run| folders(run, files))
        .filter_map(|dir| scope::joined("", &dir))
        .collect();
    let mut members = stack::members_to_test(files);
    members.retain(|member| !dirs.contains(member));
    let listed = text::printable(&text::list(&members, 6));
    (!members.is_empty()).then(|| {
        Observation::Note(format!(
            "no check has this workspace's {listed} as its `dir`, so a break there may pass"
        ))
    })
}

/// The folders that a check runs in.
fn folders(run: &Run, files: &Files) -> Vec<String> {
    if !run.dir.contains('*') {
        return vec![run.dir.clone()];
    }
    let paths: Vec<RelPath> = files.paths.iter().map(|path| RelPath::new(path.as_str())).collect();
    scope::packages(run, &paths)
}

pub fn missing_programs(root: &Path, policy: &Policy) -> Vec<Error> {
    let of_goals = policy.goals.iter().flat_map(|goal| &goal.checks);
    (policy.checks.iter().chain(of_goals))
        .filter_map(|check| missing_program(root, &check.name, check.command()?))
        .collect()
}

fn missing_program(root: &Path, name: &str, run: &Run) -> Option<Error> {
    let dir = if run.dir.contains('*') {
        let packages = Files::list(root).map(|files| folders(run, &files));
        match packages {
            Ok(packages) => packages.first().map(|package| root.join(package)),
            Err(error) => return Some(error),
        }
    } else {
        Some(root.join(&run.dir)).filter(|dir| dir.is_dir())
    };
    let Some(dir) = dir else {
        let why = if run.dir.contains('*') { "matches no package" } else { "does not exist" };
        let error = Error::new(format!("the check `{name}` runs in {}, which {why}", run.dir));
        return Some(error.fix(format!("correct its `dir` in {POLICY_FILE}.")));
    };
    let env = Environment::for_checks().with(run.env.clone());
    let program = (run.requires.iter().chain([&run.command]))
        .flat_map(programs)
        .find(|program| !can_run(program, &dir, &env))?;
    let error = Error::new(format!("the check `{name}` needs `{program}`, which cannot be run"));
    let remedy = if program.contains('/') {
        "create it and make it executable"
    } else {
        "install it on the PATH that your agent starts with"
    };
    Some(error.fix(format!("{remedy}, or change the check in {POLICY_FILE}.")))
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
