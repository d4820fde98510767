//! What one sweep leaves for the next. It is part of the checkout's state.

use serde::{Deserialize, Serialize};

use super::git::Settings;
use super::pack::Snapshot;
use super::version::Id;
use super::watched::Watched;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Memory {
    pub(super) generation: u64,
    pub(super) latest: Option<Snapshot>,
    pub watched: Watched,
    /// Ignore rules have changed that the last sweep did not apply.
    pub has_new_rules: bool,
    pub(super) held_outer_rules: Vec<Id>,
    #[serde(default)]
    pub(super) git_settings: Settings,
    /// The pack's size after its first sweep or last collection.
    pub(super) kept_bytes: u64,
    pub(super) contents_bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) notice: Option<String>,
}

impl Memory {
    pub fn is_new(&self) -> bool {
        self.latest.is_none()
    }

    /// Whether git, at the last sweep, took names that differ only in case for the same file.
    pub fn ignores_case(&self) -> bool {
        self.git_settings.ignores_case
    }

    /// What a sweep has to tell the person.
    pub fn take_notice(&mut self) -> Option<String> {
        self.notice.take()
    }

    /// Starts a new pack, after damage to the old one.
    pub fn forget_snapshots(&mut self) {
        *self = Self {
            generation: self.generation + 1,
            watched: self.watched.clone(),
            ..Self::default()
        };
    }
}
