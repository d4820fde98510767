//! A goal's progress at a stop, and when it ends.

use crate::check::CheckResult;
use crate::model::{Ending, GoalNews, GoalState, InForce, Session};
use crate::policy::Level;

/// Notes the goal's progress, and clears it when it is met or its budget is gone.
pub fn after_stop(
    session: &mut Session,
    rules: &InForce,
    ending: &Ending,
    results: &[CheckResult],
    is_spent: bool,
) -> Option<GoalNews> {
    let goal = rules.goal.as_ref()?;
    let active = session.goal_mut()?;
    let judged: Vec<&CheckResult> =
        results.iter().filter(|result| rules.is_of_goal(&result.name)).collect();
    // A goal that has never been judged is mentioned even when nothing was in play.
    if *ending == Ending::Unchanged && judged.is_empty() && !active.progress().trend.is_empty() {
        return None;
    }
    for result in results.iter().filter(|result| result.blocks() || result.is_unverified()) {
        active.note_failed(&result.name);
    }
    if !judged.is_empty() {
        let red = results.iter().filter(|result| result.is_open());
        active.add_to_trend(red.map(|result| result.findings().len() as u64).sum());
    }
    let is_advice = |name: &str| rules.check(name).is_some_and(|check| check.level == Level::Warn);
    let is_paused = |name: &String| session.pause().checks.contains(name);
    let holds = !judged.is_empty()
        && judged
            .iter()
            .all(|result| result.has_passed() || result.is_skipped() || is_advice(&result.name))
        && !goal.checks.iter().any(|check| is_paused(&check.name));
    let has_changed_files = session.goal()?.progress().has_changed_files;

    let state = match ending {
        Ending::Passed | Ending::Unchanged if holds && has_changed_files => GoalState::Met,
        Ending::Passed | Ending::Unchanged if holds => GoalState::MetWithNoChange,
        Ending::Exhausted(_) | Ending::Stuck if is_spent => GoalState::Exhausted,
        _ => GoalState::Active,
    };
    if state != GoalState::Active {
        session.replace_goal(None);
    }
    let not_run =
        goal.checks.iter().filter(|check| !check.at_stop).map(|check| check.name.clone()).collect();
    Some(GoalNews { name: goal.name.clone(), task: goal.task.clone(), state, not_run })
}

#[cfg(test)]
mod tests {
    use super::after_stop;
    use crate::check::Blame;
    use crate::model::{ActiveGoal, Ending, GoalState, Limit};
    use crate::policy::GoalWords;
    use crate::testing::{failing, in_force, session};

    #[test]
    fn a_goal_ends_when_it_is_met_or_its_own_budget_is_gone() {
        let green = || vec![failing(&[])];
        let red = || vec![failing(&[("a", Blame::Agent)])];
        for (ending, results, is_spent, expected) in [
            (Ending::Passed, green(), false, GoalState::MetWithNoChange),
            (Ending::Passed, vec![], false, GoalState::Active),
            (Ending::Unverified, green(), false, GoalState::Active),
            (Ending::NoWorse, green(), false, GoalState::Active),
            (Ending::HandedOver("why".into()), red(), true, GoalState::Active),
            (Ending::Exhausted(Limit::HostCap(7)), red(), false, GoalState::Active),
            (Ending::Exhausted(Limit::Attempts(7)), red(), true, GoalState::Exhausted),
        ] {
            let mut rules = in_force("[goal.green.check.tests]\nrun = 'x'");
            rules.goal = rules.policy.goals.pop();
            let mut session = session();
            session.replace_goal(Some(ActiveGoal::new(GoalWords(Vec::new()), 0)));
            let news = after_stop(&mut session, &rules, &ending, &results, is_spent).unwrap();
            assert_eq!(news.state, expected, "{ending:?}");
            assert_eq!(session.goal().is_some(), expected == GoalState::Active);
        }
    }
}
