//! What the person can do about a check that stays red. Only what would work is suggested.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::check::CheckResult;
use crate::model::{Cause, Open};
use crate::policy::POLICY_FILE;
use crate::text;

/// A wait at every stop that is longer than this gets a gate switched off.
const SLOW: Duration = Duration::from_secs(60);

pub fn after_a_stop<'a>(open: impl Iterator<Item = &'a Open>) -> Vec<String> {
    let mut acceptable = Vec::new();
    let mut lines = BTreeSet::new();
    let mut has_added_tests = false;
    for open in open.filter(|open| !open.findings.is_empty()) {
        if open.is_under_review {
            lines.insert(
                "Your next prompt closes this. `notyet restore PATH` undoes the edit.".to_owned(),
            );
        } else if open.cause == Cause::AddedTest {
            has_added_tests = true;
        } else if open.can_be_accepted() {
            acceptable.push(text::shell_word(&open.check).into_owned());
        } else {
            lines.insert(without_accepting(open));
        }
    }
    let names = if has_added_tests { format!(" {}", acceptable.join(" ")) } else { String::new() };
    let accept = format!(
        "Ask for a fix, or accept what is open with `/notyet accept{names}` (in a terminal: `notyet accept{names}`)."
    );
    (!acceptable.is_empty())
        .then_some(accept)
        .into_iter()
        .chain(lines.into_iter().take(3))
        .collect()
}

fn without_accepting(Open { check, cause, .. }: &Open) -> String {
    let pause =
        format!("`/notyet pause {}` sets it aside for this session.", text::shell_word(check));
    match cause {
        Cause::NotStarted => format!(
            "{check} could not start. Install what it runs, or put that on the PATH that the agent starts with. If only some machines have it, give the check a `requires` in {POLICY_FILE}. {pause}"
        ),
        Cause::TimedOut => format!(
            "If {check} is only slow, raise its `timeout` in {POLICY_FILE}, or set `at_stop = false` and leave it to CI. {pause}"
        ),
        Cause::AddedTest | Cause::Other => {
            format!("{pause} If it needs a service, give it a `requires` in {POLICY_FILE}.")
        }
    }
}

/// Why `accept` left a check open, and what would help.
pub fn refusal(open: &Open) -> String {
    let check = &open.check;
    match (&open.inexcusable, &open.unverified) {
        (Some(why), _) if !open.findings.is_empty() => {
            let why = if open.cause == Cause::NotStarted { "it did not run" } else { why };
            format!("{check} cannot be accepted: {why}. {}", without_accepting(open))
        }
        (_, why) => format!(
            "{check} cannot be accepted: it is unverified ({}); run `notyet check`.",
            why.as_deref().unwrap_or_default()
        ),
    }
}

/// For a check that every stop would wait for.
pub fn if_slow(result: &CheckResult) -> Option<String> {
    let took = result.took.filter(|took| *took >= SLOW || result.has_timed_out())?;
    Some(format!(
        "{} took {}, and a turn that changes its files waits that long. In {POLICY_FILE}, narrow its `paths` or its command, or set `at_stop = false` and leave it to CI.",
        result.name,
        text::duration(took)
    ))
}
