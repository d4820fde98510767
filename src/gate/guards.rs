//! Guards' findings, each with who is to answer for it.

use std::collections::{BTreeMap, HashSet};

use super::changes::TurnChanges;
use super::session::{Start, Turn};
use super::state::AcceptedChange;
use crate::check::{self, Blame, CheckResult, Finding};
use crate::error::{ErrorKind, Result};
use crate::policy::{Check, Level, OWN_CHECK};
use crate::tree::{Change, RelPath, Snapshot, Tree};

pub struct Guards<'a> {
    pub tree: &'a Tree,
    pub now: Snapshot,
    pub turn: &'a Turn,
    pub changes: &'a TurnChanges,
    pub accepted: Vec<&'a AcceptedChange>,
}

impl Guards<'_> {
    /// Whether this turn changed something that the guard covers.
    pub fn is_touched(&self, check: &Check) -> bool {
        self.seen_by(check).any(|change| check.covers(&change.path))
    }

    pub fn has_inherited(&self, check: &Check) -> bool {
        self.turn.progress.inherited.contains_key(&check.name)
    }

    /// A guard sees a host's rewrite of its settings only if it names a key there.
    fn seen_by(&self, check: &Check) -> impl Iterator<Item = &Change> {
        let rewrites = self.changes.host_rewrites.iter();
        self.changes
            .own
            .iter()
            .chain(rewrites.filter(|change| !check.paths.keys(&change.path).is_empty()))
    }

    pub fn judge(&self, check: &Check) -> Result<CheckResult> {
        if let Some(why) = self.changes.no_history.as_ref().filter(|_| check.name != OWN_CHECK) {
            return Ok(CheckResult::unverified(check, why));
        }
        match self.findings(check) {
            Err(error) if error.kind == ErrorKind::Other => {
                Ok(CheckResult::unverified(check, &error.cause))
            }
            other => other,
        }
    }

    fn findings(&self, check: &Check) -> Result<CheckResult> {
        let progress = &self.turn.progress;
        let inherited = progress.inherited.get(&check.name).map_or(&[][..], Vec::as_slice);
        let undone = self.undone_findings();
        let fresh: Vec<&Change> = (self.seen_by(check))
            .filter(|change| check.covers(&change.path) && !undone.contains(&change.path))
            .collect();

        // A file with an open finding is still measured from before that finding.
        let mut since_clean: BTreeMap<&RelPath, Change> =
            fresh.iter().map(|change| (&change.path, (*change).clone())).collect();
        for (path, finding) in
            inherited.iter().filter_map(|finding| Some((finding.path.as_ref()?, finding)))
        {
            since_clean.insert(
                path,
                Change {
                    path: path.clone(),
                    before: self.changes.with_others_commits(path, finding.before),
                    after: self.tree.get(self.now, path)?,
                },
            );
        }
        since_clean.retain(|path, change| change.before != change.after && !undone.contains(*path));
        let mut guarded =
            check::guard(check, self.tree, &since_clean.values().collect::<Vec<_>>())?;

        let is_sure = |path: &RelPath| {
            !progress.is_unsure
                && !progress.unsure_paths.contains(path)
                && !self.changes.mixed.contains(path)
        };
        let sure: Vec<&Change> =
            fresh.iter().copied().filter(|change| is_sure(&change.path)).collect();
        // The agent's own changes must be enough to trip the guard.
        let agent_trips_it = !guarded.findings.is_empty()
            && (inherited.is_empty() && sure.len() == fresh.len()
                || !check::guard(check, self.tree, &sure)?.findings.is_empty());
        let sure: HashSet<&RelPath> = sure.iter().map(|change| &change.path).collect();
        let fresh: HashSet<&RelPath> = fresh.iter().map(|change| &change.path).collect();
        let old_ids: HashSet<&String> = inherited.iter().map(|finding| &finding.id).collect();
        let accepted = self.accepted.iter().filter(|accepted| accepted.check == check.name);
        let accepted: BTreeMap<&String, &&AcceptedChange> =
            accepted.map(|accepted| (&accepted.id, accepted)).collect();
        let is_accepted = |finding: &Finding| {
            accepted.get(&finding.id).is_some_and(|accepted| {
                accepted.serial > self.turn.serial || accepted.after == finding.after
            })
        };

        let (mut findings, mut warnings) = (Vec::new(), Vec::new());
        for finding in guarded.findings.into_iter().filter(|finding| !is_accepted(finding)) {
            let path = finding.path.clone().unwrap_or_default();
            let blame = match () {
                () if old_ids.contains(&finding.id) || !fresh.contains(&path) => Blame::Earlier,
                () if sure.contains(&path) && agent_trips_it => Blame::Agent,
                () if sure.contains(&path) => Blame::Earlier,
                () if self.is_only_a_warning(check, &path) => {
                    warnings.push(finding);
                    continue;
                }
                () => Blame::Unknown,
            };
            findings.push(Finding { blame, ..finding });
        }
        if findings.is_empty() && !warnings.is_empty() {
            let result = CheckResult::of(check, "this may not be the agent's doing", warnings);
            return Ok(CheckResult { level: Level::Warn, notes: guarded.notes, ..result });
        }
        guarded.notes.extend(warnings.into_iter().map(|finding| finding.text));
        Ok(CheckResult { notes: guarded.notes, ..CheckResult::of(check, "", findings) })
    }

    /// A conflict was resolved there, or the person has just run a command of their own.
    fn is_only_a_warning(&self, check: &Check, path: &RelPath) -> bool {
        self.turn.start == Start::NoPrompt
            || self.changes.mixed.contains(path) && check.name != OWN_CHECK
    }

    /// The files that are back as they were before an open finding of any guard.
    fn undone_findings(&self) -> HashSet<RelPath> {
        let inherited = self.turn.progress.inherited.values().flatten();
        let against_clean: Vec<Change> = inherited
            .filter_map(|finding| {
                let change = self.changes.own_change_to(finding.path.as_ref()?)?;
                Some(Change { before: finding.before, ..change.clone() })
            })
            .collect();
        let still_changed = self.tree.without_false_changes(against_clean.clone());
        let mut undone: HashSet<RelPath> =
            against_clean.into_iter().map(|change| change.path).collect();
        for change in still_changed {
            undone.remove(&change.path);
        }
        undone
    }
}
