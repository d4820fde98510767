//! What a command line, or the script runner around a tool, kept from running.
//!
//! Were the failures of `a` in `a && b` accepted, `b` would pass without ever having run.

use std::sync::LazyLock;

use regex::Regex;

use super::runner::Runner;
use crate::text::clip;

/// A tool that reported failures, and how many times it ran.
#[derive(Debug, Clone)]
pub struct Source {
    pub runner: &'static Runner,
    pub runs: usize,
    /// A doubt from its configuration file, which the command line can override.
    pub configured_hazard: Option<String>,
}

/// Steps that prepare the shell and judge nothing.
const PREPARATION: [&str; 6] = ["cd", "export", "set", "source", ".", "unset"];

/// The script line as npm and pnpm echo it under their banner, or yarn and bun after a `$`.
static ECHOED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?:> (?:\S+@\S* )?\S+(?: \S+)?\n> |\$ )(.+)$").expect("a fixed pattern")
});

/// How make, pnpm, just and npm-run-all say that they gave up.
static STOPPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^(?:g?make(?:\[[0-9]+\])?: \*\*\* |.*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|error: [Rr]ecipe `.+` failed|ERROR: ".+" exited with)"#).expect("a fixed pattern")
});

/// For tools that have no data file, or that print nothing besides their report.
static FAIL_FAST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r" --?(fail-?fast|bail|exitfirst|maxfail|stop-on-failure)([ =]|$)")
        .expect("a fixed pattern")
});

pub fn doubts_in_output(output: &str, sources: &[Source]) -> Vec<String> {
    let echoed = ECHOED.captures_iter(output).take(100);
    let mut doubts: Vec<String> =
        echoed.filter_map(|line| doubt(&line[1], output, sources)).collect();
    if STOPPED.is_match(output) {
        doubts.push("a task runner such as make stops at the first command that fails, so later ones may not have run; give each command a check of its own".into());
    }
    doubts
}

pub fn doubt(command: &str, output: &str, sources: &[Source]) -> Option<String> {
    let mut hazards = sources.iter().filter_map(|source| source.runner.hazard.as_ref());
    if let Some(hazard) = hazards.find(|hazard| hazard.applies(command, output)) {
        return Some(hazard.why.clone());
    }
    if let Some(option) = FAIL_FAST.find(command) {
        return Some(format!(
            "it stops at the first failure; remove {}",
            option.as_str().trim_matches([' ', '='])
        ));
    }
    let steps = steps(command);
    let (last, _) = steps.split_last().filter(|(_, earlier)| !earlier.is_empty())?;
    let failed_last = |source: &Source| {
        source.runner.command.as_ref().is_some_and(|tool| {
            tool.is_in(last)
                && steps.iter().filter(|step| tool.is_in(step)).count() <= source.runs.max(1)
        })
    };
    let reached = sources.iter().any(failed_last) || script_started(last, output);
    (!reached).then(|| format!("the failures may not come from the last command, `{}`; give each command a check of its own", clip(last, 60)))
}

fn steps(command: &str) -> Vec<String> {
    let mut quote = None;
    let separates = |c: char| {
        match quote {
            Some(open) if open == c => quote = None,
            None if matches!(c, '"' | '\'') => quote = Some(c),
            _ => {}
        }
        quote.is_none() && matches!(c, ';' | '\n')
    };
    let command =
        command.replace("\\\n", " ").replace("&&", ";").replace("||", ";").replace(" & ", ";");
    // `sh -c "a && b"` hides its steps in quotes.
    let command =
        if command.contains("sh -c ") { command.replace(['"', '\''], "") } else { command };
    let judges = |step: &&str| {
        step.split_whitespace().next().is_some_and(|program| !PREPARATION.contains(&program))
    };
    command.split(separates).map(str::trim).filter(judges).map(str::to_owned).collect()
}

/// Whether `step` is `npm run NAME` or the like, and the banner of that script was printed.
fn script_started(step: &str, output: &str) -> bool {
    let mut words = step.split_whitespace().filter(|&word| word != "run");
    let (Some("npm" | "pnpm"), Some(script)) = (words.next(), words.next()) else {
        return false;
    };
    let mut banners = output.lines().filter_map(|line| line.strip_prefix("> "));
    banners.any(|banner| {
        banner == script
            || banner.split_once(' ').is_some_and(|(package, rest)| {
                package.contains('@') && rest.split(' ').next() == Some(script)
            })
    })
}
