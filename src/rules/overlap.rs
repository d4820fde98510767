//! Whether another session's changes may be mixed with a turn's own.

use crate::model::{Session, Signs, Turn};

/// Whether `other` may have changed files during `turn`, in a way that cannot be told from it.
pub fn clouds(other: &Session, signs: Signs, turn: &Turn) -> bool {
    other.turn().is_some_and(|others| {
        let began_later = others.is_working() && others.serial() > turn.serial();
        are_both_blind(others, turn)
            && (began_later || signs.suggest_work_since(other, turn.opening().started_ms))
    })
}

/// Tool events on either side show whose changes are whose.
pub fn are_both_blind(one: &Turn, another: &Turn) -> bool {
    !one.traces().sees_tools() && !another.traces().sees_tools()
}

#[cfg(test)]
mod tests {
    use super::{Signs, clouds};
    use crate::model::{Opening, Session, Start, Turn};
    use crate::testing::{session, snapshot, turn};

    #[test]
    fn only_a_live_turn_with_no_tool_events_clouds_another() {
        let alive = Signs::default();
        let gone = Signs { host_is_gone: true, ..alive };
        let writing = Signs { transcript_written_ms: Signs::QUIET_SECONDS * 1000, ..alive };
        let nothing: fn(&mut Session) = |_| {};
        let release: fn(&mut Session) =
            |other| other.turn_mut().unwrap().release(snapshot("1"), Default::default());
        let report_tools: fn(&mut Session) = |other| other.note_tool_event(0);
        for (set_up, signs, seconds_later, expected) in [
            (nothing, alive, 1, true),
            (nothing, alive, Signs::QUIET_SECONDS, false),
            (nothing, writing, Signs::QUIET_SECONDS, true),
            (nothing, gone, 1, false),
            (Session::end, alive, 1, false),
            (release, alive, 1, false),
            (report_tools, alive, 1, false),
        ] {
            let mut other = session();
            set_up(&mut other);
            let opening = Opening {
                started_ms: seconds_later * 1000,
                ..turn(Start::Prompt).opening().clone()
            };
            assert_eq!(
                clouds(&other, signs, &Turn::new(opening, [].into())),
                expected,
                "{signs:?} {seconds_later}"
            );
        }
    }
}
