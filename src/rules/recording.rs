//! Brings what is open in the ledger in line with a check's result.

use std::collections::HashSet;

use crate::check::{CheckResult, Finding, Status, Subject};
use crate::model::{Cause, InForce, Ledger, Open, Session, Turn};
use crate::policy::Level;

/// Also marks the findings that were not there at the turn's last attempt.
pub fn record(
    ledger: &mut Ledger,
    mut session: Option<&mut Session>,
    rules: &InForce,
    result: &mut CheckResult,
) {
    if result.level == Level::Warn {
        return;
    }
    let owner = session.as_deref().filter(|_| rules.is_of_goal(&result.name)).map(Session::id);
    let turn = session.as_deref().and_then(Session::turn);
    let name = result.name.clone();
    ledger.update(&name, owner, result.subject, |open| {
        if turn.is_some_and(|turn| turn.attempts().held().contains(&name)) {
            compare_with_last_attempt(result, open);
        }
        replace(open, result, turn);
    });
    // An acceptance ends with its failure, so that the same fault blocks if it comes back.
    for id in &result.no_longer_failing {
        ledger.accepted_mut().remove(&name, id);
        if let Some(goal) = session.as_deref_mut().and_then(Session::goal_mut) {
            goal.accepted_mut().remove(&name, id);
        }
    }
}

fn compare_with_last_attempt(result: &mut CheckResult, open: &Open) {
    if let Some(failure) =
        result.failure_mut().filter(|_| open.is_itemised && !open.findings.is_empty())
    {
        let earlier: HashSet<&String> = open.findings.iter().map(|finding| &finding.id).collect();
        for finding in &mut failure.findings {
            finding.is_new = !earlier.contains(&finding.id);
        }
        failure.failing_before = Some(open.findings.len() as u64);
    }
}

fn replace(open: &mut Open, result: &CheckResult, turn: Option<&Turn>) {
    if let Status::Unverified(why) = &result.status {
        open.unverified = Some(why.clone());
        open.files.extend(result.files.iter().cloned());
        return;
    }
    let serial = turn.map_or(0, Turn::serial);
    let inherited = turn.and_then(|turn| turn.inherited().get(&result.name)).into_iter().flatten();
    let judged: HashSet<&String> =
        inherited.chain(result.findings()).map(|finding| &finding.id).collect();
    // What a guard has found in another session's turn is not this turn's to close.
    open.findings.retain(|old| {
        result.subject == Subject::Change && old.turn != serial && !judged.contains(&old.id)
    });
    open.findings.extend(
        result.findings().iter().map(|finding| Finding { turn: serial, ..finding.clone() }),
    );
    open.files = result.files.iter().cloned().collect();
    open.unverified = None;
    open.summary = result.summary().to_owned();
    open.is_itemised = result.failure().is_none_or(|failure| failure.is_itemised());
    open.inexcusable = result.failure().and_then(|failure| failure.inexcusable.clone());
    open.is_under_review = false;
    open.cause = result.failure().map(Cause::of).unwrap_or_default();
}

#[cfg(test)]
mod tests {
    use super::record;
    use crate::check::{Blame, CheckResult, Finding, Subject};
    use crate::model::Ledger;
    use crate::testing::{TURN, failing, in_force, session, tests_check};

    /// The ids that are open after these results, and whether the check is owed.
    fn after(mut ledger: Ledger, results: Vec<CheckResult>) -> (Vec<String>, bool) {
        for mut result in results {
            record(
                &mut ledger,
                Some(&mut session()),
                &in_force("[check.tests]\nrun = 'x'"),
                &mut result,
            );
        }
        let findings = ledger.open().iter().flat_map(|open| &open.findings);
        (findings.map(|finding| finding.id.clone()).collect(), ledger.is_owed("tests"))
    }

    #[test]
    fn only_a_verdict_replaces_what_is_open() {
        let red = |id| failing(&[(id, Blame::Agent)]);
        let unverified = || CheckResult::unverified(&tests_check(), "why");
        assert_eq!(after(Ledger::default(), vec![red("a"), red("b")]), (vec!["b".into()], false));
        assert_eq!(
            after(Ledger::default(), vec![red("a"), unverified()]),
            (vec!["a".into()], true)
        );
        assert_eq!(
            after(Ledger::default(), vec![red("a"), unverified(), failing(&[])]),
            (vec![], false)
        );
    }

    #[test]
    fn a_guard_leaves_another_sessions_finding_open() {
        let mut ledger = Ledger::default();
        let found_in = |id: &str, turn| Finding { turn, ..Finding::new(id, id) };
        ledger.update("tests", None, Subject::Change, |open| {
            open.findings = vec![found_in("ours", TURN), found_in("theirs", TURN + 1)]
        });
        let clean = CheckResult { subject: Subject::Change, ..failing(&[]) };
        assert_eq!(after(ledger, vec![clean]).0, ["theirs"]);
    }
}
