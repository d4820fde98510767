//! The decision at a stop: the state, the results and the time go in, and the verdict and the
//! state to store come out.

use std::collections::BTreeSet;

use super::assessment::{self, Occasion};
use super::budget::{self, Budget};
use super::course::Course;
use super::evaluation::Evaluation;
use super::outcome::{self, Situation};
use super::{carrying, goal, hand_over, recording, undo};
use crate::check::{Blame, CheckResult, Status, Subject};
use crate::error::Result;
use crate::model::{
    Deferral, Doubt, Ending, InForce, Ledger, Session, Start, Stop, StopDigest, Turn, Verdict,
};
use crate::text;
use crate::tree::git::Head;

pub struct StopFacts<'a> {
    pub stop: &'a Stop,
    pub rules: &'a InForce,
    pub course: Course,
    pub evaluation: &'a Evaluation,
    pub occasion: Occasion,
    pub head: Head,
    /// In seconds since the epoch.
    pub time: u64,
}

pub struct Decision {
    pub verdict: Verdict,
    pub session: Session,
    pub ledger: Ledger,
}

pub fn decide(mut session: Session, mut ledger: Ledger, facts: &StopFacts) -> Result<Decision> {
    let StopFacts { rules, stop, evaluation, .. } = facts;
    let mut results = Vec::new();
    let ending = match &facts.course {
        Course::Paused => Ending::Paused,
        Course::AlreadyJudged => Ending::Unchanged,
        Course::Deferred(why) => {
            let is_judged = session.require_turn()?.was_judged_on(evaluation.now);
            Ending::Deferred {
                why: *why,
                files: if is_judged { 0 } else { evaluation.changes.files().len() },
            }
        }
        Course::HandOver(why) => Ending::HandedOver(why.clone()),
        Course::Evaluate => {
            results = take_in_results(&mut session, &mut ledger, facts)?;
            ending_for(&mut session, &results, facts)?
        }
    };
    settle(&mut session, &mut ledger, &ending, &results, facts)?;

    let budget = Budget::of(&session, rules);
    let mut verdict = Verdict::new(ending);
    if matches!(facts.course, Course::Evaluate | Course::HandOver(_)) {
        let is_spent = budget.used_up(facts.time).is_some();
        verdict.goal = goal::after_stop(&mut session, rules, &verdict.ending, &results, is_spent);
    }
    verdict.results = results;
    verdict.attempts = budget.spent.blocks;
    verdict.limit = Some(budget.attempts);
    verdict.offers_hand_over = hand_over::is_offered(rules, stop);
    verdict.is_shared = session.require_turn()?.traces().has_doubt(Doubt::SharedCheckout);
    verdict.paused = session.pause().checks.iter().cloned().collect();
    Ok(Decision { verdict, session, ledger })
}

/// Blames the findings, and puts them in the ledger.
fn take_in_results(
    session: &mut Session,
    ledger: &mut Ledger,
    facts: &StopFacts,
) -> Result<Vec<CheckResult>> {
    let StopFacts { rules, evaluation, .. } = facts;
    let mut results = assessment::assess(Some(session), ledger, rules, evaluation, facts.occasion);
    let attempts = session.require_turn_mut()?.attempts_mut();
    for (check, seen) in &evaluation.seen {
        attempts.set_seen(check, seen.clone());
    }
    for result in results.iter_mut().filter(|result| result.has_timed_out()) {
        if attempts.add_timeout(&result.name) {
            result.status = Status::Unverified(format!(
                "{}, for the second time in this turn",
                result.summary()
            ));
        }
    }
    for result in results.iter_mut().chain(&mut evaluation.unreported.clone()) {
        recording::record(ledger, Some(session), rules, result);
    }
    Ok(results)
}

fn ending_for(session: &mut Session, results: &[CheckResult], facts: &StopFacts) -> Result<Ending> {
    let StopFacts { rules, stop, evaluation, .. } = facts;
    let used_up = Budget::of(session, rules).used_up(facts.time);
    let turn = session.require_turn_mut()?;
    let blocking: Vec<&CheckResult> = results.iter().filter(|result| result.blocks()).collect();
    let this_stop =
        StopDigest { files: evaluation.changes.digest(), findings: findings_digest(&blocking) };
    let attempts = turn.attempts();
    let ending = outcome::ending(Situation {
        results,
        was_prompted: turn.opening().start != Start::NoPrompt,
        hand_over: hand_over::reason(rules, stop, attempts)
            .filter(|_| blocking.iter().all(|result| hand_over::covers(result, attempts))),
        identical_stops: 1 + attempts
            .stops()
            .iter()
            .filter(|earlier| **earlier == this_stop)
            .count(),
        used_up: used_up.or(budget::host_cap(attempts, stop.most_blocks, &this_stop.files)),
    });
    if !blocking.is_empty() {
        turn.attempts_mut().add_stop(this_stop);
    }
    Ok(ending)
}

/// Sorted, since parallel tests finish in any order.
fn findings_digest(blocking: &[&CheckResult]) -> String {
    let mut ids = BTreeSet::new();
    for result in blocking {
        ids.extend(
            result
                .findings()
                .iter()
                .map(|finding| format!("{} {} {}", result.name, finding.id, finding.count)),
        );
    }
    text::digest(&ids)
}

/// What the ending does to the turn, the goal and the ledger.
fn settle(
    session: &mut Session,
    ledger: &mut Ledger,
    ending: &Ending,
    results: &[CheckResult],
    facts: &StopFacts,
) -> Result<()> {
    let StopFacts { rules, stop, evaluation, time, .. } = facts;
    let id = session.id().to_owned();
    if facts.course == Course::Evaluate {
        undo::remember(ledger, &id, &evaluation.changes, &facts.head, *time);
    }
    if let Some(goal) = session.goal_mut() {
        if facts.course == Course::Evaluate && !evaluation.changes.files().is_empty() {
            goal.note_changed_files();
        }
        if *ending == Ending::Blocked {
            goal.add_block(*time);
        }
    }
    let turn = session.require_turn_mut()?;
    if let Some(message) = stop.last_message.as_ref().filter(|_| stop.message_is_cumulative) {
        turn.attempts_mut().hear(message);
    }
    if matches!(facts.course, Course::Evaluate | Course::HandOver(_)) {
        turn.reopen();
    }
    hold_what_failed(turn, results);
    // On a host that sends no last message, `stuck` counts as a hand-over.
    let stands_in =
        *ending == Ending::Stuck && stop.last_message.is_none() && rules.policy.limits.hand_over;
    if stands_in || matches!(ending, Ending::HandedOver(_)) {
        for check in turn.attempts().held() {
            ledger.record_mut(check).into_iter().for_each(|record| carrying::carry(record, &id));
        }
    }
    if matches!(ending, Ending::HandedOver(_) | Ending::Review(_)) {
        for result in results.iter().filter(|result| {
            result.findings().iter().any(|finding| finding.blame == Blame::Weakened)
        }) {
            let owner = rules.is_of_goal(&result.name).then_some(id.as_str());
            ledger.update(&result.name, owner, result.subject, |open| {
                open.is_under_review = owner.is_none()
            });
        }
    }
    match ending {
        Ending::Blocked => block(turn, results, facts),
        Ending::Deferred { why: Deferral::PlanMode, .. } => turn.wait_for_plan(evaluation.now),
        Ending::Deferred { why: Deferral::Subagent, .. } => turn.wait_for_subagent(),
        _ => turn.release(evaluation.now, facts.head.clone()),
    }
    Ok(())
}

/// A check that the agent must fix stays in play, whatever it changes next. So does a guard with
/// a new finding, since undoing the change must close that.
fn hold_what_failed(turn: &mut Turn, results: &[CheckResult]) {
    for result in results.iter().filter(|result| result.is_open()) {
        let has_news = result.findings().iter().any(|finding| !finding.blame.is_known());
        if result.blocks() || result.subject == Subject::Change && has_news {
            turn.attempts_mut().hold(&result.name);
        }
    }
}

fn block(turn: &mut Turn, results: &[CheckResult], facts: &StopFacts) {
    let attempts = turn.attempts_mut();
    attempts.add_block(facts.time);
    for result in results.iter().filter(|result| result.blocks()) {
        let failures = if result.subject == Subject::Command { result.findings() } else { &[] };
        attempts.add_blocked(&result.name, failures, facts.evaluation.now);
    }
}

#[cfg(test)]
mod tests {
    use super::{Decision, StopFacts, decide};
    use crate::check::Blame;
    use crate::model::Outcome::{
        self, Blocked, Deferred, Exhausted, HandedOver, NoWorse, Passed, Paused, Stuck, Unchanged,
    };
    use crate::model::{Author, Deferral, Ledger, Opening, Session, Start, Stop, Turn};
    use crate::rules::Why;
    use crate::rules::assessment::Occasion;
    use crate::rules::course::Course;
    use crate::rules::{Evaluated, Evaluation};
    use crate::testing::{TURN, attribution, failing, in_force, session, snapshot, turn};
    use crate::tree::git::Head;

    /// A session whose every stop finds a change to `src/`.
    struct Story {
        session: Session,
        ledger: Ledger,
        serial: u64,
    }

    impl Story {
        fn new() -> Self {
            Self { session: session(), ledger: Ledger::default(), serial: TURN }
        }

        fn prompt(&mut self) {
            self.serial += 1;
            let opening = Opening { serial: self.serial, ..turn(Start::Prompt).opening().clone() };
            self.session.replace_turn(Some(Turn::new(opening, [].into())));
        }

        fn stop_on(
            &mut self,
            course: Course,
            file: &str,
            red: &[&str],
            message: Option<&str>,
        ) -> Outcome {
            self.serial += 1;
            let red: Vec<_> = red.iter().map(|test| (*test, Blame::Agent)).collect();
            let mut evaluation =
                Evaluation::empty(snapshot(file), attribution(&[(file, Author::Agent)]));
            evaluation.in_play.push(Evaluated::new(failing(&red), Why::AgentChanged));
            let facts = StopFacts {
                stop: &Stop { last_message: message.map(str::to_owned), ..Stop::default() },
                rules: &in_force(
                    "[limits]\nattempts = 3\n[check.tests]\nrun = 'test'\npaths = 'src/'",
                ),
                course,
                evaluation: &evaluation,
                occasion: Occasion {
                    serial: self.serial,
                    tool_calls: self.serial,
                    is_the_agents: false,
                },
                head: Head::default(),
                time: 0,
            };
            let Decision { verdict, session, ledger } =
                decide(self.session.clone(), self.ledger.clone(), &facts).unwrap();
            self.session = session;
            self.ledger = ledger;
            verdict.ending.outcome()
        }

        fn stop(&mut self, file: &str, red: &[&str], message: &str) -> Outcome {
            self.stop_on(Course::Evaluate, file, red, Some(message))
        }
    }

    #[test]
    fn a_stop_that_runs_nothing_spends_nothing() {
        for (course, expected, is_released) in [
            (Course::Paused, Paused, true),
            (Course::AlreadyJudged, Unchanged, true),
            (Course::Deferred(Deferral::PlanMode), Deferred, false),
            (Course::Deferred(Deferral::Subagent), Deferred, false),
            (Course::HandOver("why".into()), HandedOver, true),
        ] {
            let mut story = Story::new();
            assert_eq!(story.stop_on(course, "src/a", &[], None), expected);
            let turn = story.session.turn().unwrap();
            assert_eq!((turn.is_released(), turn.attempts().spent().blocks), (is_released, 0));
        }
    }

    #[test]
    fn the_loop_ends() {
        let mut idle = Story::new();
        assert_eq!(["src/a"; 3].map(|file| idle.stop(file, &["a"], "")), [Blocked, Blocked, Stuck]);
        let mut busy = Story::new();
        let outcomes = ["src/a", "src/b", "src/c", "src/d"].map(|file| busy.stop(file, &["a"], ""));
        assert_eq!(outcomes, [Blocked, Blocked, Blocked, Exhausted]);
    }

    #[test]
    fn an_old_failure_is_carried_and_a_new_one_is_not() {
        let mut story = Story::new();
        assert_eq!(story.stop("src/a", &["old"], "NOTYET: it was red"), HandedOver);
        story.prompt();
        assert_eq!(story.stop("src/b", &["old"], ""), NoWorse);
        story.prompt();
        assert_eq!(story.stop("src/c", &["old", "new"], "NOTYET: it was red"), Blocked);
        assert_eq!(story.stop("src/d", &["old", "new"], "NOTYET: I give up"), HandedOver);
        story.prompt();
        assert_eq!(story.stop("src/e", &["old", "new"], ""), Blocked);
        assert_eq!(story.stop("src/f", &[], ""), Passed);
    }

    #[test]
    fn stuck_carries_only_on_a_host_with_no_last_message() {
        for (message, expected) in [(None, NoWorse), (Some(""), Blocked)] {
            let mut story = Story::new();
            (0..3).for_each(|_| _ = story.stop_on(Course::Evaluate, "src/a", &["old"], message));
            story.prompt();
            assert_eq!(story.stop_on(Course::Evaluate, "src/b", &["old"], message), expected);
        }
    }
}
