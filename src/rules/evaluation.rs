//! What the checks found, before anyone is blamed for it.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::{CheckResult, Seen};
use crate::model::{Attribution, Notice};
use crate::tree::{RelPath, Snapshot};

/// Why a check is in play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// `notyet check` names it, or runs every check.
    Asked,
    AgentChanged,
    /// It has failed in this turn.
    Held,
    Goal,
    /// Earlier changes have no verdict from it.
    Owed,
    Always,
    /// A check's command wrote to its files.
    CheckWrote,
    /// Only other people's commits touched its files, so a failure is told and does not block.
    OthersChanged,
}

/// One check that was in play.
pub struct Evaluated {
    pub result: CheckResult,
    pub why: Why,
    /// What other people changed between the check's last run and this one.
    pub changed_by_others: Vec<RelPath>,
    /// The ids of the failing tests that this turn added.
    pub added_tests: BTreeSet<String>,
}

impl Evaluated {
    pub fn new(result: CheckResult, why: Why) -> Self {
        Self { result, why, changed_by_others: Vec::new(), added_tests: BTreeSet::new() }
    }
}

pub struct Evaluation {
    /// In policy order.
    pub in_play: Vec<Evaluated>,
    /// Results that are not reported, and only keep the ledger current.
    pub unreported: Vec<CheckResult>,
    /// By command: what its runs in this turn have shown.
    pub seen: BTreeMap<String, Seen>,
    /// A digest of the environment in which commands ran.
    pub environment: String,
    /// What the person is told once a turn.
    pub remarks: Vec<Notice>,
    /// The files as the commands left them.
    pub now: Snapshot,
    pub changes: Attribution,
}

impl Evaluation {
    /// With no check evaluated.
    pub fn empty(now: Snapshot, changes: Attribution) -> Self {
        Self {
            in_play: Vec::new(),
            unreported: Vec::new(),
            seen: BTreeMap::new(),
            environment: String::new(),
            remarks: Vec::new(),
            now,
            changes,
        }
    }
}
