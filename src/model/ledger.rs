//! What is open, owed, on record and accepted in a checkout. It outlives turns and sessions.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::open::{Open, Owner};
use super::record::Record;
use crate::check::{Finding, Subject};
use crate::policy::{Accepted, OWN_CHECK, Policy};
use crate::tree::{Change, RelPath, Snapshot, Version};

/// Stands for the checks of a policy that could not be read.
const EVERY_CHECK: &str = "every check";
/// A session's latest changes make way after this many other sessions'.
const MAX_UNDO_SESSIONS: usize = 4;
const MAX_DISCARDS: usize = 20;

/// A guard's finding that a person accepted. It holds for the sessions that had begun by then.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct AcceptedChange {
    pub check: String,
    pub id: String,
    /// The file as it was accepted. In a later turn, any other content is judged afresh.
    pub after: Option<Version>,
    pub serial: u64,
    pub at: u64,
}

/// Changes of a finished turn that `restore` can still undo.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Undo {
    pub session: String,
    pub changes: Vec<Change>,
    /// HEAD at the end of the turn, which shows what has been committed since.
    pub head: Option<String>,
    /// The changes threw away uncommitted work, so they are kept for longer.
    pub is_discard: bool,
    pub at: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    open: Vec<Open>,
    records: BTreeMap<String, Record>,
    /// Failures accepted for this checkout alone.
    accepted: Accepted,
    accepted_changes: Vec<AcceptedChange>,
    /// From the earliest to the latest.
    undo: Vec<Undo>,
    /// HEAD when findings were last recorded.
    head: Option<String>,
}

impl Ledger {
    pub fn from_parts(
        open: Vec<Open>,
        records: BTreeMap<String, Record>,
        accepted: Accepted,
        accepted_changes: Vec<AcceptedChange>,
        undo: Vec<Undo>,
        head: Option<String>,
    ) -> Self {
        Self { open, records, accepted, accepted_changes, undo, head }
    }

    pub fn open(&self) -> &[Open] {
        &self.open
    }

    /// Guards first.
    pub fn open_for(&self, session: Option<&str>) -> Vec<Open> {
        let mut open: Vec<Open> =
            self.open.iter().filter(|open| open.is_seen_by(session)).cloned().collect();
        open.sort_by_key(|open| open.subject != Subject::Change);
        open
    }

    pub fn is_open(&self, check: &str) -> bool {
        self.open.iter().any(|open| open.check == check)
    }

    pub fn is_owed(&self, check: &str) -> bool {
        self.open.iter().any(|open| open.check == check && open.unverified.is_some())
    }

    /// By guard.
    pub fn guard_findings(&self, session: Option<&str>) -> BTreeMap<String, Vec<Finding>> {
        let of_guards = self.open.iter().filter(|open| open.subject == Subject::Change);
        let visible = of_guards.filter(|open| open.is_seen_by(session));
        visible.map(|open| (open.check.clone(), open.findings.clone())).collect()
    }

    /// The findings of guards and counts, each with its file.
    pub fn file_findings(&self) -> impl Iterator<Item = (&RelPath, &Finding)> {
        let of_files = self.open.iter().filter(|open| open.subject != Subject::Command);
        let findings = of_files.flat_map(|open| &open.findings);
        findings.filter_map(|finding| Some((finding.path.as_ref()?, finding)))
    }

    /// The files that the open failures of commands name.
    pub fn failing_files(&self) -> impl Iterator<Item = &RelPath> {
        let of_commands = self.open.iter().filter(|open| open.subject == Subject::Command);
        of_commands.flat_map(|open| &open.findings).flat_map(Finding::named_files)
    }

    /// The files on which a check is still failing or unverified.
    pub fn files_of(&self, check: &str) -> impl Iterator<Item = &RelPath> {
        self.open.iter().filter(move |open| open.check == check).flat_map(|open| &open.files)
    }

    /// Whether the built-in guard has an open finding on one of the gate's own files.
    pub fn has_open_change_to(&self, file: &str) -> bool {
        let own = self.open.iter().filter(|open| open.check == OWN_CHECK);
        own.flat_map(|open| &open.findings)
            .any(|finding| finding.path.as_deref() == Some(file.as_bytes()))
    }

    /// Changes one check's entry, which exists only while it holds something.
    pub fn update(
        &mut self,
        check: &str,
        owner: Owner,
        subject: Subject,
        change: impl FnOnce(&mut Open),
    ) {
        let is_it = |open: &Open| open.check == check && open.goal_of.as_deref() == owner;
        let position = self.open.iter().position(is_it).unwrap_or_else(|| {
            self.open.push(Open::new(check, owner, subject));
            self.open.len() - 1
        });
        self.open[position].subject = subject;
        change(&mut self.open[position]);
        self.open.retain(|open| !open.is_empty());
    }

    pub fn close_where(&mut self, closes: impl Fn(&Open) -> bool) {
        self.open.retain(|open| !closes(open));
    }

    /// Closes the findings on these files, of the checks with one of these subjects.
    pub fn close_files(&mut self, paths: &HashSet<RelPath>, subjects: &[Subject]) {
        for open in self.open.iter_mut().filter(|open| subjects.contains(&open.subject)) {
            open.findings
                .retain(|finding| finding.path.as_ref().is_none_or(|path| !paths.contains(path)));
        }
        self.open.retain(|open| !open.is_empty());
    }

    pub fn owe_every_check(&mut self, why: &str) {
        self.update(EVERY_CHECK, None, Subject::Command, |open| {
            open.unverified = Some(why.to_owned())
        });
    }

    /// Once there is a policy again, "every check" gets its names.
    pub fn name_every_check(&mut self, policy: &Policy) {
        let Some(position) = self.open.iter().position(|open| open.check == EVERY_CHECK) else {
            return;
        };
        let why = self.open.remove(position).unverified;
        for check in policy.checks.iter().filter(|check| check.at_stop && !check.is_guard()) {
            self.update(&check.name, None, Subject::of(check), |open| {
                open.unverified.clone_from(&why)
            });
        }
    }

    pub fn records(&self) -> &BTreeMap<String, Record> {
        &self.records
    }

    pub fn record_mut(&mut self, check: &str) -> Option<&mut Record> {
        self.records.get_mut(check)
    }

    pub fn set_record(&mut self, check: &str, record: Record) {
        self.records.insert(check.to_owned(), record);
    }

    pub fn keep_records(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.records.retain(|check, _| is_kept(check));
    }

    pub fn accepted(&self) -> &Accepted {
        &self.accepted
    }

    pub fn accepted_mut(&mut self) -> &mut Accepted {
        &mut self.accepted
    }

    pub fn accepted_changes(&self) -> &[AcceptedChange] {
        &self.accepted_changes
    }

    pub fn accept_change(&mut self, accepted: AcceptedChange) {
        self.accepted_changes.push(accepted);
    }

    pub fn undo(&self) -> &[Undo] {
        &self.undo
    }

    /// A session's ordinary changes replace those of its earlier turn.
    pub fn add_undo(&mut self, added: Undo) {
        let is_discard = added.is_discard;
        self.undo.retain(|undo| {
            let is_replaced = !is_discard || undo.changes == added.changes;
            !(undo.is_discard == is_discard && undo.session == added.session && is_replaced)
        });
        if !added.changes.is_empty() {
            self.undo.push(added);
        }
        let most = if is_discard { MAX_DISCARDS } else { MAX_UNDO_SESSIONS };
        let is_of_kind = |undo: &Undo| undo.is_discard == is_discard;
        if self.undo.iter().filter(|undo| is_of_kind(undo)).count() > most
            && let Some(oldest) = self.undo.iter().position(is_of_kind)
        {
            self.undo.remove(oldest);
        }
    }

    pub fn forget_undo_of(&mut self, paths: &HashSet<RelPath>) {
        for undo in &mut self.undo {
            undo.changes.retain(|change| !paths.contains(&change.path));
        }
        self.undo.retain(|undo| !undo.changes.is_empty());
    }

    /// Drops the acceptances and undo records from before this time.
    pub fn expire(&mut self, oldest: u64) {
        self.accepted_changes.retain(|accepted| accepted.at >= oldest);
        self.undo.retain(|undo| undo.at >= oldest);
    }

    pub fn head(&self) -> Option<&str> {
        self.head.as_deref()
    }

    pub fn set_head(&mut self, head: Option<String>) {
        self.head = head;
    }

    /// The earlier contents that `restore` may need.
    pub fn versions(&self) -> impl Iterator<Item = Version> {
        let findings =
            self.open.iter().flat_map(|open| &open.findings).map(|finding| finding.before);
        let changes = self.undo.iter().flat_map(|undo| &undo.changes).map(|change| change.before);
        findings.chain(changes).flatten()
    }

    pub fn snapshots_mut(&mut self) -> impl Iterator<Item = &mut Snapshot> {
        self.records.values_mut().flat_map(|record| &mut record.run).map(|run| &mut run.snapshot)
    }

    pub fn forget_snapshots(&mut self) {
        self.records.values_mut().for_each(|record| record.run = None);
    }
}
