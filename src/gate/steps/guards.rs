//! Reads the files that guards need, and has the rules say who answers for each finding.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::{self, CheckResult, Finding};
use crate::error::{ErrorKind, Result};
use crate::model::{Attribution, Notice, Session, Turn};
use crate::policy::{Check, OWN_CHECK};
use crate::rules::guard_blame::{GuardContext, GuardInput};
use crate::state::Checkout;
use crate::text;
use crate::tree::{Change, RelPath, Snapshot, Tree};

static NONE_INHERITED: BTreeMap<String, Vec<Finding>> = BTreeMap::new();

pub struct Guards<'a> {
    tree: &'a Tree,
    context: GuardContext<'a>,
}

impl<'a> Guards<'a> {
    /// What only this machine has accepted does not count for a branch.
    pub fn new(
        checkout: &'a Checkout,
        session: Option<&'a Session>,
        changes: &'a Attribution,
        now: Snapshot,
        counts_acceptances: bool,
    ) -> Result<Self> {
        let Checkout { tree, state, .. } = checkout;
        let turn = session.and_then(Session::turn);
        let inherited = turn.map_or(&NONE_INHERITED, Turn::inherited);
        let overwritten =
            changes.edits().filter(|edit| edit.is_overwritten).map(|edit| &edit.change.path);
        let paths: Vec<&RelPath> = inherited
            .values()
            .flatten()
            .flat_map(|finding| &finding.path)
            .chain(overwritten)
            .collect();
        let present =
            paths.iter().copied().cloned().zip(tree.get_all(now, paths.iter().copied())?).collect();
        let first_serial = session.map_or(0, |session| session.presence().first_serial);
        let accepted = state.ledger.accepted_changes().iter();
        let context = GuardContext {
            changes,
            inherited,
            present,
            undone: undone_files(tree, inherited, changes),
            failing_files: state.ledger.failing_files().collect(),
            accepted: accepted
                .filter(|accepted| counts_acceptances && accepted.serial >= first_serial)
                .map(|accepted| ((accepted.check.as_str(), accepted.id.as_str()), accepted))
                .collect(),
            turn: turn.map_or(state.serial, Turn::serial),
        };
        Ok(Self { tree, context })
    }

    pub fn context(&self) -> &GuardContext<'a> {
        &self.context
    }

    pub fn input(&self, check: &Check) -> GuardInput {
        self.context.input(check)
    }

    pub fn has_inherited(&self, check: &Check) -> bool {
        !self.context.inherited_by(check).is_empty()
    }

    pub fn evaluate(&self, check: &Check, input: &GuardInput) -> Result<CheckResult> {
        if let Some(why) = self.context.changes.no_history().filter(|_| check.name != OWN_CHECK) {
            return Ok(CheckResult::unverified(check, why));
        }
        match self.findings(check, input) {
            Err(error) if error.kind == ErrorKind::Other => {
                Ok(CheckResult::unverified(check, &error.cause))
            }
            other => other,
        }
    }

    fn findings(&self, check: &Check, input: &GuardInput) -> Result<CheckResult> {
        let found = self.run(check, &input.net)?;
        let agent_trips_it = !found.findings.is_empty()
            && (input.agents == input.net || !self.run(check, &input.agents)?.findings.is_empty());
        let mut result = self.context.blame(check, input, found.findings, agent_trips_it);
        result.notes.extend(found.notes);
        Ok(result)
    }

    /// What the guard makes of changes that the agent does not answer for.
    pub fn remark_on_others(&self, check: &Check, input: &GuardInput) -> Option<Notice> {
        if input.others.is_empty() {
            return None;
        }
        let findings = match self.run(check, &input.others) {
            Ok(found) => text::list(
                found.findings.iter().map(|finding| finding.text.trim_end_matches('.')),
                3,
            ),
            Err(_) => text::list(
                input.others.iter().map(|change| format!("{} was {}", change.path, change.verb())),
                3,
            ),
        };
        (!findings.is_empty())
            .then(|| Notice::PersonsGuardedEdits { check: check.name.clone(), findings })
    }

    fn run(&self, check: &Check, changes: &[Change]) -> Result<check::Guarded> {
        check::guard(check, self.tree, &changes.iter().collect::<Vec<_>>())
    }
}

/// The files that the agent has put back as they were before an open finding of any guard.
fn undone_files(
    tree: &Tree,
    inherited: &BTreeMap<String, Vec<Finding>>,
    changes: &Attribution,
) -> BTreeSet<RelPath> {
    let since_clean = |finding: &Finding| {
        let edit = changes.own_edit_to(finding.path.as_ref()?)?;
        Some(Change { before: finding.before, ..edit.change.clone() })
    };
    let since_clean: Vec<Change> = inherited.values().flatten().filter_map(since_clean).collect();
    let mut undone: BTreeSet<RelPath> =
        since_clean.iter().map(|change| change.path.clone()).collect();
    for still_changed in tree.without_false_changes(since_clean) {
        undone.remove(&still_changed.path);
    }
    undone
}
