//! Which events begin a new turn, which belong to the present one, and which are duplicates.

use crate::model::{Call, LastStop, Ledger, Outcome, Pinned, Prompt, Session, Stop};
use crate::policy::{ACCEPTED_FILE, POLICY_FILE};

/// A registration that starts through a package runner can be this much later than the first.
const OTHER_REGISTRATION_SECONDS: u64 = 10;

/// `key` is the host's id for the turn.
pub fn prompt_continues_turn(session: &Session, key: Option<&String>, prompt: &Prompt) -> bool {
    let Some(turn) = session.turn() else {
        return false;
    };
    let block =
        session.last_stop().filter(|last| last.outcome == Outcome::Blocked && turn.is_working());
    let headline = block.and_then(|last| last.answer.reason.as_ref()?.lines().next());
    match prompt {
        Prompt::Notification => true,
        // Some hosts send our reason back as a prompt.
        Prompt::Text(text) if headline.is_some_and(|headline| text.contains(headline)) => true,
        Prompt::Text(_) | Prompt::Command => turn.has_key(key) && turn.is_unfinished(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopBelongs {
    ToTurn,
    /// The turn is unfinished, but a prompt that we did not see has come since.
    ToTurnAfterUnseenPrompt,
    ToNewTurn,
}

pub fn stop_belongs(session: &Session, key: Option<&String>, stop: &Stop) -> StopBelongs {
    let Some(turn) = session.turn() else {
        return StopBelongs::ToNewTurn;
    };
    let is_announced =
        key.is_none() || turn.keys().is_empty() || turn.has_key(key) || stop.is_continuation;
    if turn.is_released() && !(session.presence().sees_prompts && is_announced) {
        StopBelongs::ToNewTurn
    } else if is_announced || turn.traces().sees_tools() {
        StopBelongs::ToTurn
    } else {
        StopBelongs::ToTurnAfterUnseenPrompt
    }
}

/// Whether the call is the last one again, through a second registration. Its files must be the
/// same too. `waited` says that it had to wait for the session's lock.
pub fn may_be_duplicate(call: &Call, last: &LastStop, waited: bool, now: u64) -> bool {
    let is_other_registration = call.registration != last.registration
        && last.at.abs_diff(now) <= OTHER_REGISTRATION_SECONDS;
    call.digest == last.call_digest && (waited || call.is_timestamped || is_other_registration)
}

/// The policy for a new turn: the files on disk, except one whose change is an open finding.
pub fn next_policy(
    current: Option<&Pinned>,
    on_disk: Option<Pinned>,
    ledger: &Ledger,
) -> Option<Pinned> {
    let Some(current) = current else {
        return on_disk;
    };
    let policy = if ledger.has_open_change_to(POLICY_FILE) {
        &current.policy
    } else {
        &on_disk.as_ref()?.policy
    };
    let accepted = match &on_disk {
        Some(on_disk) if !ledger.has_open_change_to(ACCEPTED_FILE) => &on_disk.accepted,
        _ => &current.accepted,
    };
    Some(Pinned { policy: policy.clone(), accepted: accepted.clone() })
}

#[cfg(test)]
mod tests {
    use super::StopBelongs::{ToNewTurn, ToTurn, ToTurnAfterUnseenPrompt};
    use super::{next_policy, prompt_continues_turn, stop_belongs};
    use crate::check::{Finding, Subject};
    use crate::model::{Ledger, Pinned, Prompt, Session, Stop};
    use crate::testing::{change, session, snapshot};

    fn in_turn(is_released: bool, sees_prompts: bool) -> Session {
        let mut session = session();
        if sees_prompts {
            session.note_prompts_are_seen();
        }
        let turn = session.turn_mut().unwrap();
        turn.add_key(Some(&"first".into()));
        if is_released {
            turn.release(snapshot("1"), Default::default());
        }
        session
    }

    #[test]
    fn only_a_new_prompt_of_the_persons_begins_a_turn() {
        let text = || Prompt::Text("Go.".into());
        for (is_released, key, prompt, expected) in [
            (false, "first", text(), true),
            (false, "second", text(), false),
            (true, "first", text(), false),
            (true, "second", Prompt::Notification, true),
        ] {
            assert_eq!(
                prompt_continues_turn(&in_turn(is_released, true), Some(&key.into()), &prompt),
                expected
            );
        }
    }

    #[test]
    fn a_stop_that_no_prompt_announced_has_a_turn_of_its_own() {
        for (is_released, sees_prompts, key, expected) in [
            (false, true, "first", ToTurn),
            (false, true, "second", ToTurnAfterUnseenPrompt),
            (true, true, "first", ToTurn),
            (true, true, "second", ToNewTurn),
            (true, false, "first", ToNewTurn),
        ] {
            assert_eq!(
                stop_belongs(
                    &in_turn(is_released, sees_prompts),
                    Some(&key.into()),
                    &Stop::default()
                ),
                expected
            );
        }
    }

    #[test]
    fn a_file_whose_change_is_open_does_not_come_into_force() {
        let pinned = |policy: &str, accepted: &str| Pinned {
            policy: policy.into(),
            accepted: Some(accepted.into()),
        };
        for (open, on_disk, expected) in [
            ("other", Some(pinned("new", "new")), Some(pinned("new", "new"))),
            ("other", None, None),
            ("notyet.toml", Some(pinned("new", "new")), Some(pinned("old", "new"))),
            ("notyet.toml", None, Some(pinned("old", "old"))),
            ("notyet.accepted.toml", Some(pinned("new", "new")), Some(pinned("new", "old"))),
        ] {
            let mut ledger = Ledger::default();
            let finding = Finding::of_change(&change(open, "a", "b"), "id".into(), "");
            ledger.update("notyet", None, Subject::Change, |open| open.findings.push(finding));
            assert_eq!(next_policy(Some(&pinned("old", "old")), on_disk, &ledger), expected);
        }
    }
}
