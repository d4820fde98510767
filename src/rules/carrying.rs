//! Whether a failure of a command or a count is new, old or carried.

use crate::check::{Blame, Finding};
use crate::model::{Attribution, KnownFailure, Origin, Record};

/// One turn's view of one check.
pub struct View<'a> {
    pub session: &'a str,
    /// The checkout's count of events when the turn began.
    pub turn_began: u64,
    pub changes: &'a Attribution,
    /// The check is in play through something that the agent did or was asked to do.
    pub may_block: bool,
    /// False under a goal, with `hand_over = false`, and once the turn has fixed a carried failure.
    pub may_carry: bool,
}

impl View<'_> {
    pub fn blame(&self, finding: &Finding, known: &KnownFailure) -> Blame {
        let is_old = known.since < self.turn_began;
        if self.may_carry && self.is_carried(finding, known) {
            return Blame::Carried;
        }
        if !self.may_block {
            return if is_old { Blame::Earlier } else { Blame::Others };
        }
        if is_old {
            return Blame::Old;
        }
        let is_ours = known.seen_by.as_deref() == Some(self.session);
        match known.origin {
            Origin::Caused | Origin::Unclear if is_ours => Blame::Agent,
            Origin::AddedTest if is_ours => Blame::AddedTest,
            // It failed before the agent had changed anything.
            Origin::Found if is_ours => Blame::Old,
            Origin::Caused | Origin::AddedTest => Blame::Others,
            Origin::NoRecord => Blame::NoRecord,
            Origin::MaybeOthers | Origin::Unclear | Origin::Found => Blame::MaybeOthers,
        }
    }

    /// A turn that changes how it fails, or edits a file that it names, is working on it.
    fn is_carried(&self, finding: &Finding, known: &KnownFailure) -> bool {
        known.carried.get(self.session) == Some(&known.manner)
            && finding.named_files().all(|file| self.changes.own_edit_to(file).is_none())
    }
}

/// The agent has handed over on the check, so what it did not cause stops blocking this session.
pub fn carry(record: &mut Record, session: &str) {
    for known in record.failures.values_mut().filter(|known| !known.was_caused_by(session)) {
        known.carried.insert(session.to_owned(), known.manner.clone());
    }
}

/// Whether a failure that the session carried is gone from the new record.
pub fn has_fixed_carried(previous: &Record, record: &Record, session: &str) -> bool {
    let is_fixed = |(id, known): (&String, &KnownFailure)| {
        known.carried.contains_key(session)
            && !record.failures.contains_key(id)
            && !record.flaky.contains(id)
    };
    previous.failures.iter().any(is_fixed)
}

#[cfg(test)]
mod tests {
    use super::{View, carry, has_fixed_carried};
    use crate::check::{Blame, Finding};
    use crate::model::{Author, KnownFailure, Origin, Record};
    use crate::testing::{SESSION, TURN, attribution};
    use crate::tree::RelPath;

    fn record(origin: Origin, since: u64, seen_by: &str) -> Record {
        let seen_by = Some(seen_by.into());
        let known = KnownFailure {
            count: 1,
            origin,
            since,
            seen_by,
            manner: "how".into(),
            carried: [].into(),
        };
        Record { failures: [("a".into(), known)].into(), ..Record::default() }
    }

    fn blame(record: &Record, edited: &str, may_block: bool, may_carry: bool) -> Blame {
        let changes = &attribution(&[(edited, Author::Agent)]);
        let finding = Finding { files: vec![RelPath::new("tests/a")], ..Finding::new("a", "a") };
        View { session: SESSION, turn_began: TURN, changes, may_block, may_carry }
            .blame(&finding, &record.failures["a"])
    }

    #[test]
    fn a_failure_is_blamed_by_its_age_and_origin() {
        for (origin, since, seen_by, may_block, expected) in [
            (Origin::Caused, TURN, SESSION, true, Blame::Agent),
            (Origin::Unclear, TURN, SESSION, true, Blame::Agent),
            (Origin::AddedTest, TURN, SESSION, true, Blame::AddedTest),
            (Origin::NoRecord, TURN, SESSION, true, Blame::NoRecord),
            (Origin::MaybeOthers, TURN, SESSION, true, Blame::MaybeOthers),
            (Origin::Found, TURN, SESSION, true, Blame::Old),
            (Origin::Caused, TURN - 1, SESSION, true, Blame::Old),
            (Origin::Caused, TURN, "another", true, Blame::Others),
            (Origin::Found, TURN, "another", true, Blame::MaybeOthers),
            (Origin::Found, TURN, SESSION, false, Blame::Others),
            (Origin::Found, TURN - 1, SESSION, false, Blame::Earlier),
        ] {
            assert_eq!(
                blame(&record(origin, since, seen_by), "src/a", may_block, true),
                expected,
                "{origin:?} {since} {seen_by}"
            );
        }
    }

    #[test]
    fn a_hand_over_carries_only_what_the_session_did_not_cause() {
        for (origin, seen_by, expected) in [
            (Origin::NoRecord, SESSION, Blame::Carried),
            (Origin::Caused, "another", Blame::Carried),
            (Origin::Caused, SESSION, Blame::Old),
            (Origin::AddedTest, SESSION, Blame::Old),
        ] {
            let mut record = record(origin, TURN - 1, seen_by);
            carry(&mut record, SESSION);
            assert_eq!(blame(&record, "src/a", true, true), expected, "{origin:?} {seen_by}");
        }
    }

    #[test]
    fn a_carried_failure_blocks_again_in_a_turn_that_works_on_it() {
        let mut record = record(Origin::NoRecord, TURN - 1, SESSION);
        carry(&mut record, SESSION);
        assert_eq!(blame(&record, "tests/a", true, true), Blame::Old);
        assert_eq!(blame(&record, "src/a", true, false), Blame::Old);
        assert!(has_fixed_carried(&record, &Record::default(), SESSION));
        assert!(!has_fixed_carried(&record, &record, SESSION));
        record.failures.get_mut("a").unwrap().manner = "otherwise".into();
        assert_eq!(blame(&record, "src/a", true, true), Blame::Old);
    }
}
