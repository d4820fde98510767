//! A goal that a person has set for one session. Its limits are counted over all its turns.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::attempts::Spent;
use crate::policy::{Accepted, GoalWords};

const TREND_LENGTH: usize = 50;

/// How far the work on a goal has got.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct GoalProgress {
    pub spent: Spent,
    /// The id of the turn in which all its checks are in play.
    pub first_turn: Option<String>,
    pub is_briefed: bool,
    pub has_changed_files: bool,
    /// How many findings each of its stops had.
    pub trend: Vec<u64>,
    /// The project's checks that have failed under it, and so must pass before it is met.
    pub failed: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct ActiveGoal {
    words: GoalWords,
    set_at: u64,
    progress: GoalProgress,
    /// What was accepted of its own checks, which no later goal inherits.
    accepted: Accepted,
}

impl ActiveGoal {
    pub fn new(words: GoalWords, now: u64) -> Self {
        Self::from_parts(words, now, GoalProgress::default(), Accepted::default())
    }

    pub fn from_parts(
        words: GoalWords,
        set_at: u64,
        progress: GoalProgress,
        accepted: Accepted,
    ) -> Self {
        Self { words, set_at, progress, accepted }
    }

    pub fn words(&self) -> &GoalWords {
        &self.words
    }

    pub fn set_at(&self) -> u64 {
        self.set_at
    }

    pub fn progress(&self) -> &GoalProgress {
        &self.progress
    }

    pub fn accepted(&self) -> &Accepted {
        &self.accepted
    }

    pub fn accepted_mut(&mut self) -> &mut Accepted {
        &mut self.accepted
    }

    /// Makes this turn the goal's first, unless it has had one.
    pub fn enter_turn(&mut self, turn_id: &str) {
        self.progress.first_turn.get_or_insert_with(|| turn_id.to_owned());
    }

    /// Gives whether the agent had still to be told of the goal.
    pub fn take_briefing(&mut self) -> bool {
        !std::mem::replace(&mut self.progress.is_briefed, true)
    }

    pub fn add_block(&mut self, now: u64) {
        self.progress.spent.add_block(now);
    }

    pub fn note_changed_files(&mut self) {
        self.progress.has_changed_files = true;
    }

    pub fn note_failed(&mut self, check: &str) {
        self.progress.failed.insert(check.to_owned());
    }

    pub fn add_to_trend(&mut self, failing: u64) {
        let trend = &mut self.progress.trend;
        trend.push(failing);
        trend.drain(..trend.len().saturating_sub(TREND_LENGTH));
    }
}
