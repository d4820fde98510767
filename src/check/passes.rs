//! The pass cache. A pass holds while nothing that the command could read has changed.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::tree::{RelPath, Snapshot, Tree};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Pass {
    /// A digest of the check, its `{files}`, its acceptances and its environment.
    pub key: String,
    pub snapshot: Snapshot,
    /// The turn in which it ran. A service or the machine may have changed by the next.
    pub turn: u64,
    pub excused: u64,
}

/// Which passes are recent enough to be reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Never,
    OfTurn(u64),
    /// With no prompts to mark them, turns cannot be told apart.
    OfAnyTurn,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PassCache {
    passes: BTreeMap<String, Pass>,
    /// When commands last ended. What they wrote to ignored files counts against no pass.
    last_run: Option<(Snapshot, SystemTime)>,
}

impl PassCache {
    /// Drops the passes that no longer hold. `is_input` says whether a check depends on a file.
    pub fn expire(
        &mut self,
        tree: &Tree,
        now: Snapshot,
        reuse: Reuse,
        is_input: impl Fn(&str, &RelPath) -> bool,
    ) -> Result<()> {
        for (check, pass) in std::mem::take(&mut self.passes) {
            let is_recent = reuse == Reuse::OfAnyTurn || reuse == Reuse::OfTurn(pass.turn);
            if is_recent
                && !tree
                    .diff(pass.snapshot, now)?
                    .iter()
                    .any(|change| is_input(&check, &change.path))
            {
                self.passes.insert(check, pass);
            }
        }
        // Last, since this walks every ignored file.
        let ignored_files_held_still = match self.last_run {
            Some((then, ended)) if !self.passes.is_empty() && ended <= SystemTime::now() => {
                tree.ignored_change_since(then, now, ended)?.is_none()
            }
            _ => false,
        };
        if !ignored_files_held_still {
            self.passes.clear();
        }
        Ok(())
    }

    /// Call [`Self::expire`] first.
    pub fn get(&self, check: &str, key: &str) -> Option<&Pass> {
        self.passes.get(check).filter(|pass| pass.key == key)
    }

    pub fn insert(&mut self, check: &str, pass: Pass) {
        self.passes.insert(check.to_owned(), pass);
    }

    pub fn remove(&mut self, check: &str) {
        self.passes.remove(check);
    }

    pub fn note_run(&mut self, files: Snapshot, ended: SystemTime) {
        self.last_run = Some((files, ended));
    }

    pub fn snapshots_mut(&mut self) -> impl Iterator<Item = &mut Snapshot> {
        let of_passes = self.passes.values_mut().map(|pass| &mut pass.snapshot);
        of_passes.chain(self.last_run.iter_mut().map(|(snapshot, _)| snapshot))
    }
}
