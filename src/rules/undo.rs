//! What `restore` may undo: the agent's change, and nothing that anyone has touched since.

use std::collections::BTreeMap;

use crate::check::Finding;
use crate::model::{Attribution, Author, Ledger, Undo};
use crate::tree::git::Head;
use crate::tree::{Change, RelPath};

/// Of a larger turn, only open findings can be undone after the next prompt.
const MAX_REMEMBERED_CHANGES: usize = 200;
const MAX_REMEMBERED_DISCARDS: usize = 5000;

/// A change that the agent made.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub change: Change,
    /// HEAD when the agent was done with the file, if commits since then are someone else's.
    pub head: Option<String>,
    /// Someone else has edited the file between the agent's edits, or after them.
    pub is_overwritten: bool,
    /// The change may also be someone else's.
    pub is_doubtful: bool,
}

/// Keeps a turn's changes, so that a later prompt can ask to undo them.
pub fn remember(ledger: &mut Ledger, session: &str, changes: &Attribution, head: &Head, time: u64) {
    let undoable = changes.edits().filter(|edit| edit.author.is_undoable() && !edit.is_overwritten);
    let mut changes: Vec<Change> = undoable.map(|edit| edit.change.clone()).collect();
    if changes.is_empty() {
        return;
    }
    if changes.len() > MAX_REMEMBERED_CHANGES {
        changes.clear();
    }
    ledger.add_undo(Undo {
        session: session.to_owned(),
        changes,
        head: head.commit.clone(),
        is_discard: false,
        at: time,
    });
}

pub fn remember_discards(
    ledger: &mut Ledger,
    session: &str,
    discarded: &[Change],
    head: &Head,
    time: u64,
) {
    if !discarded.is_empty() {
        let changes = discarded.iter().take(MAX_REMEMBERED_DISCARDS).cloned().collect();
        ledger.add_undo(Undo {
            session: session.to_owned(),
            changes,
            head: head.commit.clone(),
            is_discard: true,
            at: time,
        });
    }
}

/// What stands behind one path of a request. `turn` is the latest turn's changes, and `turn_head`
/// HEAD at its end unless it is still running.
pub struct Sources<'a> {
    pub session: Option<&'a str>,
    pub turn: &'a Attribution,
    pub turn_head: Option<String>,
    pub ledger: &'a Ledger,
}

impl Sources<'_> {
    /// The latest work at or below `asked`, with the open findings there.
    pub fn candidates(&self, asked: &RelPath) -> BTreeMap<RelPath, Candidate> {
        let mut found = self.of_turn(asked);
        if found.is_empty() {
            found = self.of_earlier_turn(asked);
        }
        for finding in self.ledger.guard_findings(self.session).into_values().flatten() {
            self.add_finding(&mut found, asked, finding);
        }
        found
    }

    fn of_turn(&self, asked: &RelPath) -> BTreeMap<RelPath, Candidate> {
        let edits = self
            .turn
            .edits()
            .filter(|edit| edit.author.is_undoable() && edit.change.path.is_within(asked));
        let candidates = edits.map(|edit| Candidate {
            change: edit.change.clone(),
            head: self.turn_head.clone(),
            is_overwritten: edit.is_overwritten,
            is_doubtful: matches!(edit.author, Author::Unknown(_)),
        });
        by_path(candidates)
    }

    /// Work that was thrown away comes first, since that is what the person was told to restore.
    fn of_earlier_turn(&self, asked: &RelPath) -> BTreeMap<RelPath, Candidate> {
        let latest_first = self.ledger.undo().iter().rev();
        let discards = latest_first.clone().filter(|undo| undo.is_discard);
        let own = latest_first
            .filter(|undo| !undo.is_discard && Some(undo.session.as_str()) == self.session);
        let mut found = discards.chain(own).map(|undo| {
            let changes = undo.changes.iter().filter(|change| change.path.is_within(asked));
            let head = &undo.head;
            by_path(changes.map(|change| Candidate {
                change: change.clone(),
                head: head.clone(),
                is_overwritten: false,
                is_doubtful: false,
            }))
        });
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// A file with an open finding goes back to before that finding.
    fn add_finding(
        &self,
        found: &mut BTreeMap<RelPath, Candidate>,
        asked: &RelPath,
        finding: Finding,
    ) {
        let Some(path) = finding.path.filter(|path| path.is_within(asked) && !finding.is_foreign)
        else {
            return;
        };
        let change = Change { path: path.clone(), before: finding.before, after: finding.after };
        let head = self.turn_head.as_ref().and(self.ledger.head()).map(str::to_owned);
        let candidate = found.entry(path).or_insert(Candidate {
            change,
            head,
            is_overwritten: false,
            is_doubtful: false,
        });
        if [candidate.change.before, candidate.change.after].contains(&finding.after) {
            candidate.change.before = finding.before;
        }
    }
}

fn by_path(candidates: impl Iterator<Item = Candidate>) -> BTreeMap<RelPath, Candidate> {
    candidates.map(|candidate| (candidate.change.path.clone(), candidate)).collect()
}

#[cfg(test)]
mod tests {
    use super::{Sources, remember, remember_discards};
    use crate::check::{Finding, Subject};
    use crate::model::Author::{self, Agent, Check, OtherSession, Person, Unknown};
    use crate::model::{Doubt, Ledger};
    use crate::testing::{SESSION, attribution, change};
    use crate::tree::git::Head;
    use crate::tree::{Change, RelPath};

    fn undone(ledger: &Ledger, turn: &[(&str, Author)], asked: &str) -> Vec<Change> {
        let sources =
            Sources { session: Some(SESSION), turn: &attribution(turn), turn_head: None, ledger };
        sources
            .candidates(&RelPath::new(asked))
            .into_values()
            .map(|candidate| candidate.change)
            .collect()
    }

    #[test]
    fn only_the_agents_changes_are_undone() {
        let turn = [
            ("a", Agent),
            ("b", Person),
            ("c", OtherSession),
            ("d", Check),
            ("e", Unknown(Doubt::BackgroundJob)),
        ];
        assert_eq!(undone(&Ledger::default(), &turn, ""), [change("a", "old", "new")]);
    }

    #[test]
    fn an_earlier_turn_counts_only_where_this_one_changed_nothing() {
        let mut ledger = Ledger::default();
        remember(
            &mut ledger,
            SESSION,
            &attribution(&[("src/earlier", Agent)]),
            &Head::default(),
            0,
        );
        assert_eq!(
            undone(&ledger, &[("src/now", Agent)], "src"),
            [change("src/now", "old", "new")]
        );
        assert_eq!(
            undone(&ledger, &[("docs/now", Agent)], "src"),
            [change("src/earlier", "old", "new")]
        );
        remember_discards(
            &mut ledger,
            "another",
            &[change("src/notes", "mine", "")],
            &Head::default(),
            0,
        );
        assert_eq!(
            undone(&ledger, &[("src/now", Agent)], "src/notes"),
            [change("src/notes", "mine", "")]
        );
    }

    #[test]
    fn an_open_finding_reaches_back_past_the_turn() {
        for (is_foreign, before) in [(false, "clean"), (true, "old")] {
            let mut ledger = Ledger::default();
            let finding = Finding {
                is_foreign,
                ..Finding::of_change(&change("a", "clean", "old"), "id".into(), "")
            };
            ledger.update("frozen", None, Subject::Change, |open| open.findings.push(finding));
            assert_eq!(undone(&ledger, &[("a", Agent)], "a"), [change("a", before, "new")]);
        }
    }
}
