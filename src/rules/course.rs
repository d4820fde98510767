//! Whether a stop needs the checks at all.

use super::hand_over;
use crate::model::{Attribution, Deferral, InForce, Ledger, ReviewKind, Session, Stop, Turn};
use crate::tree::Snapshot;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Course {
    Paused,
    /// The turn was let go on these very files.
    AlreadyJudged,
    Deferred(Deferral),
    /// The agent hands over on the files of its last block, so a run could show nothing new.
    HandOver(String),
    Evaluate,
}

pub fn of(
    session: &Session,
    turn: &Turn,
    ledger: &Ledger,
    rules: &InForce,
    stop: &Stop,
    now: Snapshot,
    changes: &Attribution,
) -> Course {
    if session.pause().everything {
        return Course::Paused;
    }
    if let Some(deferral) = stop.deferral {
        return Course::Deferred(deferral);
    }
    let has_always = rules.checks().any(|check| check.command().is_some_and(|run| run.always));
    if turn.was_judged_on(now) && !session.goal_awaits_turn() && !has_always {
        return Course::AlreadyJudged;
    }
    let attempts = turn.attempts();
    let is_as_blocked = attempts.spent().blocks > 0
        && attempts.last_stop_had(&changes.digest())
        && attempts.held().iter().any(|check| ledger.is_open(check))
        // The person must see the edits that the agent gives its reason for.
        && attempts.held().iter().all(|check| ReviewKind::of(check).is_none() || !ledger.is_open(check));
    match hand_over::reason(rules, stop, attempts) {
        Some(why) if is_as_blocked => Course::HandOver(why),
        _ => Course::Evaluate,
    }
}

#[cfg(test)]
mod tests {
    use super::Course::{self, AlreadyJudged, Deferred, Evaluate, HandOver, Paused};
    use crate::check::{Finding, Subject};
    use crate::model::{Attribution, Deferral, Ledger, Session, Stop, StopDigest};
    use crate::testing::{in_force, session, snapshot};

    fn course(check: &str, stop: &Stop, set_up: fn(&mut Session)) -> Course {
        let mut session = session();
        set_up(&mut session);
        let mut ledger = Ledger::default();
        ledger.update("tests", None, Subject::Command, |open| {
            open.findings.push(Finding::new("a", "a"))
        });
        let rules = in_force(&format!("[check.tests]\n{check}"));
        super::of(
            &session,
            session.turn().unwrap(),
            &ledger,
            &rules,
            stop,
            snapshot("now"),
            &Attribution::default(),
        )
    }

    #[test]
    fn a_stop_runs_the_checks_unless_it_has_a_reason_not_to() {
        let done = &Stop::default();
        let plan = &Stop { deferral: Some(Deferral::PlanMode), ..Stop::default() };
        let gives_up = &Stop { last_message: Some("NOTYET: why".into()), ..Stop::default() };
        let pause: fn(&mut Session) = |session| session.pause_mut().everything = true;
        let judge: fn(&mut Session) =
            |session| session.turn_mut().unwrap().set_judged_on(snapshot("now"));
        let block: fn(&mut Session) = |session| {
            let attempts = session.turn_mut().unwrap().attempts_mut();
            attempts.add_stop(StopDigest {
                files: Attribution::default().digest(),
                findings: String::new(),
            });
            attempts.add_block(0);
            attempts.hold("tests");
        };
        let nothing: fn(&mut Session) = |_| {};
        for (check, stop, set_up, expected) in [
            ("run = 'x'", done, nothing, Evaluate),
            ("run = 'x'", plan, pause, Paused),
            ("run = 'x'", plan, judge, Deferred(Deferral::PlanMode)),
            ("run = 'x'", done, judge, AlreadyJudged),
            ("run = 'x'\nalways = true", done, judge, Evaluate),
            ("run = 'x'", gives_up, nothing, Evaluate),
            ("run = 'x'", gives_up, block, HandOver("why".into())),
            ("run = 'x'\n[limits]\nhand_over = false", gives_up, block, Evaluate),
        ] {
            assert_eq!(course(check, stop, set_up), expected);
        }
    }
}
