//! Which checks take part in a stop or in `notyet check`, and why.

use std::collections::BTreeSet;

use super::evaluation::Why;
use crate::check::originals;
use crate::model::{Attribution, Author, Doubt, InForce, Ledger, Session, belongs_to};
use crate::policy::Check;

/// A check that has timed out this often in a session, and has never finished, is not run again.
const MAX_TIMEOUTS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Due(Why),
    /// It becomes due if a command writes to its files.
    Standby,
    /// It would be due, but a person has paused it.
    Paused,
    /// It would be due, but it has never been seen to finish in time.
    TooSlow,
    Out,
}

impl Part {
    pub fn why(self) -> Option<Why> {
        match self {
            Self::Due(why) => Some(why),
            _ => None,
        }
    }
}

/// Why a check that has run was in play. `due` is `None` if it was only on standby.
pub fn why_it_ran(due: Option<Why>, changes: &Attribution) -> Why {
    match due {
        Some(why) if why != Why::CheckWrote || changes.files().is_empty() => why,
        // A check that only a command's write brought in is as much the agent's as that command.
        _ if changes.has_own_changes() => Why::CheckWrote,
        _ => Why::OthersChanged,
    }
}

/// What decides a check's part, besides the changes.
pub struct Stakes<'a> {
    pub rules: &'a InForce,
    pub ledger: &'a Ledger,
    /// The session whose turn is judged. With none, every check runs.
    pub session: Option<&'a Session>,
    /// Only these checks, whether or not they are in play. Empty for no such choice.
    pub names: &'a [String],
    /// Counts whose `paths` match no file.
    pub unmatched: &'a BTreeSet<String>,
}

impl Stakes<'_> {
    pub fn part_of(&self, check: &Check, changes: &Attribution) -> Part {
        if !self.names.is_empty() {
            let is_named = self.names.iter().any(|name| belongs_to(&check.name, name));
            return if is_named { Part::Due(Why::Asked) } else { Part::Out };
        }
        let Some(session) = self.session else {
            return Part::Due(Why::Asked);
        };
        if !check.at_stop {
            return Part::Out;
        }
        let is_paused = session.pause().checks.iter().any(|name| belongs_to(&check.name, name));
        let is_too_slow = self.is_too_slow(check, session);
        match self.why(check, session, changes) {
            Some(_) if is_paused => Part::Paused,
            Some(_) if is_too_slow => Part::TooSlow,
            Some(why) => Part::Due(why),
            None if is_paused || is_too_slow || changes.files().is_empty() => Part::Out,
            None => Part::Standby,
        }
    }

    fn why(&self, check: &Check, session: &Session, changes: &Attribution) -> Option<Why> {
        let name = &check.name;
        let turn = session.turn()?;
        let is_changed_by =
            |is_meant| changes.changes_by(is_meant).any(|change| check.covers(&change.path));
        // A commit stands in for the baseline here, and may already hold what the agent did.
        let may_miss_changes = [Doubt::FirstStop, Doubt::StateLost]
            .iter()
            .any(|doubt| turn.traces().has_doubt(*doubt));
        let goal = session.goal().map(|goal| goal.progress());
        let goal = goal.filter(|goal| self.rules.is_of_goal(name) || goal.failed.contains(name));
        let is_first_turn_of_goal =
            goal.is_some_and(|goal| goal.first_turn.as_ref() == Some(&turn.opening().id));
        let is_owed = self.ledger.is_owed(name) || self.unmatched.contains(name);

        if check.is_guard() && is_changed_by(Author::is_guarded)
            || !check.is_guard() && (may_miss_changes || changes.agent_changed(check))
            || changes.own().any(|change| originals::defines(check, &change.path))
        {
            Some(Why::AgentChanged)
        } else if turn.attempts().held().contains(name) {
            Some(Why::Held)
        } else if is_first_turn_of_goal || goal.is_some() && !changes.files().is_empty() {
            Some(Why::Goal)
        } else if is_owed && (changes.has_own_changes() || turn.settled().awaits_subagent) {
            Some(Why::Owed)
        } else if check.command().is_some_and(|run| run.always) {
            Some(Why::Always)
        } else if check.is_guard() {
            None
        } else if is_changed_by(|author| author == Author::Colleague) {
            Some(Why::OthersChanged)
        } else {
            is_changed_by(|author| author == Author::Check).then_some(Why::CheckWrote)
        }
    }

    fn is_too_slow(&self, check: &Check, session: &Session) -> bool {
        let record = super::records::of(self.ledger, check);
        record
            .and_then(|record| record.timeouts.get(session.id()))
            .is_some_and(|count| *count >= MAX_TIMEOUTS)
    }
}

#[cfg(test)]
mod tests {
    use super::Part::{self, Due, Out, Paused, Standby, TooSlow};
    use super::{Stakes, Why};
    use crate::check::Subject;
    use crate::model::Author::{
        self, Agent, Check, Colleague, OtherSession, Person, Stash, Unknown,
    };
    use crate::model::{ActiveGoal, Doubt, Ledger, Record, Session};
    use crate::policy::GoalWords;
    use crate::rules::records;
    use crate::testing::{SESSION, attribution, in_force, session, tests_check};

    const TESTS: &str = "run = 'test'\npaths = 'src/'";
    const GUARD: &str = "protect = 'src/'";

    fn part(check: &str, edits: &[(&str, Author)], set_up: fn(&mut Session, &mut Ledger)) -> Part {
        let rules = in_force(&format!("[check.tests]\n{check}"));
        let mut session = session();
        let mut ledger = Ledger::default();
        set_up(&mut session, &mut ledger);
        let unmatched = &Default::default();
        let stakes = Stakes {
            rules: &rules,
            ledger: &ledger,
            session: Some(&session),
            names: &[],
            unmatched,
        };
        stakes.part_of(&rules.policy.checks[0], &attribution(edits))
    }

    #[test]
    fn the_author_of_a_change_decides_what_it_puts_in_play() {
        for (author, command, guard) in [
            (Agent, Due(Why::AgentChanged), Due(Why::AgentChanged)),
            (Unknown(Doubt::BackgroundJob), Due(Why::AgentChanged), Due(Why::AgentChanged)),
            (Stash, Due(Why::AgentChanged), Standby),
            (Colleague, Due(Why::OthersChanged), Standby),
            (Check, Due(Why::CheckWrote), Due(Why::AgentChanged)),
            (Person, Out, Out),
            (OtherSession, Out, Out),
        ] {
            assert_eq!(part(TESTS, &[("src/a", author)], |_, _| {}), command, "{author:?}");
            assert_eq!(part(GUARD, &[("src/a", author)], |_, _| {}), guard, "{author:?}");
        }
    }

    #[test]
    fn a_check_can_be_due_although_its_files_are_unchanged() {
        let elsewhere = [("README", Agent)];
        let owe: fn(&mut Session, &mut Ledger) = |_, ledger| {
            ledger.update("tests", None, Subject::Command, |open| {
                open.unverified = Some("why".into())
            });
        };
        let fail_under_goal: fn(&mut Session, &mut Ledger) = |session, _| {
            let mut goal = ActiveGoal::new(GoalWords(Vec::new()), 0);
            goal.note_failed("tests");
            session.replace_goal(Some(goal));
        };
        assert_eq!(part(TESTS, &elsewhere, |_, _| {}), Standby);
        assert_eq!(part(TESTS, &elsewhere, owe), Due(Why::Owed));
        assert_eq!(part(TESTS, &[], owe), Out);
        assert_eq!(part(TESTS, &elsewhere, fail_under_goal), Due(Why::Goal));
        assert_eq!(part(TESTS, &[], fail_under_goal), Out);
        assert_eq!(part("run = 'test'\nalways = true", &[], |_, _| {}), Due(Why::Always));
        assert_eq!(
            part(TESTS, &[], |session, _| session.turn_mut().unwrap().attempts_mut().hold("tests")),
            Due(Why::Held)
        );
    }

    #[test]
    fn a_check_that_a_command_brought_in_is_the_agents_if_the_agent_changed_anything() {
        for (due, author, expected) in [
            (Some(Why::Held), Author::Colleague, Why::Held),
            (Some(Why::CheckWrote), Agent, Why::CheckWrote),
            (Some(Why::CheckWrote), Author::Colleague, Why::OthersChanged),
            (None, Agent, Why::CheckWrote),
            (None, Author::Colleague, Why::OthersChanged),
        ] {
            assert_eq!(super::why_it_ran(due, &attribution(&[("a", author)])), expected);
        }
    }

    #[test]
    fn a_due_check_can_be_left_out() {
        let edit = [("src/a", Agent)];
        assert_eq!(part("run = 'test'\nat_stop = false", &edit, |_, _| {}), Out);
        assert_eq!(
            part(TESTS, &edit, |session, _| _ = session.pause_mut().checks.insert("tests".into())),
            Paused
        );
        let time_out_twice: fn(&mut Session, &mut Ledger) = |_, ledger| {
            let definition = records::definition(&tests_check());
            ledger.set_record(
                "tests",
                Record { definition, timeouts: [(SESSION.into(), 2)].into(), ..Record::default() },
            );
        };
        assert_eq!(part(TESTS, &edit, time_out_twice), TooSlow);
    }
}
