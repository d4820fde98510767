//! What a turn's stops have found, and what they have cost.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::check::{Finding, Seen};
use crate::tree::Snapshot;

/// Of a longer list, a block shows only a small part anyway.
const MAX_FAILURES_KEPT: usize = 200;
const MAX_BLOCKS_KEPT: usize = 4;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Spent {
    pub blocks: u32,
    pub first_block_at: Option<u64>,
}

impl Spent {
    pub fn add_block(&mut self, now: u64) {
        self.blocks += 1;
        self.first_block_at.get_or_insert(now);
    }
}

/// A stop that had findings, as digests.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct StopDigest {
    pub files: String,
    pub findings: String,
}

/// What one block showed the agent of one check.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct BlockedFailures {
    /// The files at that block, unless snapshots were lost since.
    pub snapshot: Option<Snapshot>,
    /// A command's failures. Other checks list none.
    pub findings: Vec<Finding>,
    /// There were more failures than are listed.
    pub is_cut: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Attempts {
    spent: Spent,
    stops: Vec<StopDigest>,
    /// The checks that stay in play until the turn ends, mostly because they have failed.
    held: BTreeSet<String>,
    timed_out: BTreeSet<String>,
    /// The checks of which this turn has fixed a carried failure.
    worked_on: BTreeSet<String>,
    /// By check: what its runs in this turn showed.
    seen: BTreeMap<String, Seen>,
    blocked: BTreeMap<String, Vec<BlockedFailures>>,
    /// The length of a cumulative last message at the previous stop.
    spoken_bytes: usize,
}

impl Attempts {
    /// For a turn that goes on in another worktree, with the budget that it has left.
    pub fn set_spent(&mut self, spent: Spent) {
        self.spent = spent;
    }

    pub fn spent(&self) -> Spent {
        self.spent
    }

    pub fn add_block(&mut self, now: u64) {
        self.spent.add_block(now);
    }

    pub fn stops(&self) -> &[StopDigest] {
        &self.stops
    }

    pub fn add_stop(&mut self, stop: StopDigest) {
        self.stops.push(stop);
    }

    pub fn last_stop_had(&self, files: &str) -> bool {
        self.stops.last().is_some_and(|stop| stop.files == files)
    }

    pub fn held(&self) -> &BTreeSet<String> {
        &self.held
    }

    pub fn hold(&mut self, check: &str) {
        self.held.insert(check.to_owned());
    }

    /// Gives whether the check had already timed out in this turn.
    pub fn add_timeout(&mut self, check: &str) -> bool {
        !self.timed_out.insert(check.to_owned())
    }

    pub fn has_worked_on(&self, check: &str) -> bool {
        self.worked_on.contains(check)
    }

    pub fn note_work_on(&mut self, check: &str) {
        self.worked_on.insert(check.to_owned());
    }

    pub fn seen(&self, check: &str) -> Seen {
        self.seen.get(check).cloned().unwrap_or_default()
    }

    pub fn set_seen(&mut self, check: &str, seen: Seen) {
        if seen == Seen::default() {
            self.seen.remove(check);
        } else {
            self.seen.insert(check.to_owned(), seen);
        }
    }

    /// The turn's first block that showed the check, and its latest few.
    pub fn blocked(&self, check: &str) -> &[BlockedFailures] {
        self.blocked.get(check).map_or(&[], Vec::as_slice)
    }

    pub fn add_blocked(&mut self, check: &str, failures: &[Finding], files: Snapshot) {
        let findings = failures.iter().take(MAX_FAILURES_KEPT).cloned().collect();
        let blocks = self.blocked.entry(check.to_owned()).or_default();
        blocks.push(BlockedFailures {
            snapshot: Some(files),
            findings,
            is_cut: failures.len() > MAX_FAILURES_KEPT,
        });
        if blocks.len() > MAX_BLOCKS_KEPT {
            blocks.remove(1);
        }
    }

    pub fn snapshots_mut(&mut self) -> impl Iterator<Item = &mut Option<Snapshot>> {
        self.blocked.values_mut().flatten().map(|blocked| &mut blocked.snapshot)
    }

    /// The part of a cumulative message that no earlier stop had.
    pub fn unheard<'a>(&self, message: &'a str) -> &'a str {
        message.get(self.spoken_bytes..).unwrap_or(message)
    }

    pub fn hear(&mut self, message: &str) {
        self.spoken_bytes = message.len();
    }
}
