//! Puts an evaluation on record, and blames each failure of a command or a count.

use super::carrying::{self, View};
use super::evaluation::Why;
use super::evaluation::{Evaluated, Evaluation};
use super::records::{self, Sighting};
use crate::check::CheckResult;
use crate::model::{InForce, Ledger, Run, Session};

/// When and by whom the checks were run.
#[derive(Clone, Copy)]
pub struct Occasion {
    /// The checkout's count of events.
    pub serial: u64,
    /// The checkout's count of tool calls.
    pub tool_calls: u64,
    /// They ran in the agent's shell.
    pub is_the_agents: bool,
}

/// Gives the results of the checks in play. With no session, every failure blocks.
pub fn assess(
    mut session: Option<&mut Session>,
    ledger: &mut Ledger,
    rules: &InForce,
    evaluation: &Evaluation,
    occasion: Occasion,
) -> Vec<CheckResult> {
    let mut assess_one = |evaluated: &Evaluated| {
        let mut result = evaluated.result.clone();
        let check = rules.check(&result.name).filter(|check| records::is_kept_for(check));
        let Some(check) = check.filter(|_| records::is_conclusive(&result)) else {
            return result;
        };
        let id = session.as_ref().map(|session| session.id().to_owned());
        let turn_began =
            session.as_ref().and_then(|session| session.turn()).map(|turn| turn.serial());
        let sighting = Sighting {
            check,
            evaluated,
            run: run(evaluation, &result, occasion),
            session: id.as_deref(),
            turn_began,
            agent_changed: evaluated.why == Why::AgentChanged
                || evaluated.why != Why::OthersChanged && evaluation.changes.has_own_changes(),
        };
        let previous = records::of(ledger, check);
        let record = sighting.record(previous);
        // A failure that the person has just accepted is gone too, and it is not flaky.
        let is_accepted = |id: &String| rules.accepted.count(&check.name, id) > 0;
        result.flaky =
            sighting.flaky_tests(previous).into_iter().filter(|id| !is_accepted(id)).collect();
        if let (Some(session), Some(id), Some(turn_began)) =
            (session.as_deref_mut(), &id, turn_began)
        {
            let has_fixed = sighting.agent_changed
                && previous
                    .is_some_and(|previous| carrying::has_fixed_carried(previous, &record, id));
            let view = View {
                session: id,
                turn_began,
                changes: &evaluation.changes,
                may_block: evaluated.why != Why::OthersChanged,
                may_carry: may_carry(session, rules, &check.name, has_fixed),
            };
            if let Some(failure) = result.failure_mut() {
                failure.changed_by_others.clone_from(&evaluated.changed_by_others);
                for finding in &mut failure.findings {
                    finding.blame = view.blame(finding, &record.failures[&finding.id]);
                }
            }
        }
        ledger.set_record(&check.name, record);
        result
    };
    evaluation.in_play.iter().map(&mut assess_one).collect()
}

fn run(evaluation: &Evaluation, result: &CheckResult, occasion: Occasion) -> Run {
    Run {
        snapshot: evaluation.now,
        files: result.files.clone(),
        serial: occasion.serial,
        tool_calls: occasion.tool_calls,
        environment: evaluation.environment.clone(),
        is_the_agents: occasion.is_the_agents,
    }
}

/// A turn that has fixed one carried failure is taken to be working on the others too.
fn may_carry(session: &mut Session, rules: &InForce, check: &str, has_fixed_one: bool) -> bool {
    let has_goal = session.goal().is_some();
    let Some(attempts) = session.turn_mut().map(|turn| turn.attempts_mut()) else {
        return false;
    };
    if has_fixed_one {
        attempts.note_work_on(check);
    }
    rules.policy.limits.hand_over && !has_goal && !attempts.has_worked_on(check)
}
