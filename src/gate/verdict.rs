//! What the gate concluded at a stop.

use serde::{Deserialize, Serialize};

use super::{Open, Outcome};
use crate::check::CheckResult;

pub struct Verdict {
    pub outcome: Outcome,
    /// The checks in play, in policy order.
    pub results: Vec<CheckResult>,
    /// Blocks so far, and the most there may be: in this turn, or over the goal.
    pub attempts: u32,
    pub limit: u32,
    pub offers_hand_over: bool,
    /// Another session was at work in the checkout too.
    pub is_shared: bool,
    /// What the outcome rests on: the agent's reason, the limit that ran out, the error.
    pub detail: Option<String>,
    /// All that is open or unverified now.
    pub open: Vec<Open>,
    /// This session has not been told of `open` yet.
    pub must_recall: bool,
    /// Things that happened since the person was last told anything.
    pub notices: Vec<String>,
    pub goal: Option<GoalNews>,
}

impl Verdict {
    pub fn new(outcome: Outcome, detail: Option<String>) -> Self {
        Self {
            outcome,
            results: Vec::new(),
            attempts: 0,
            limit: 0,
            offers_hand_over: false,
            is_shared: false,
            detail,
            open: Vec::new(),
            must_recall: false,
            notices: Vec::new(),
            goal: None,
        }
    }
}

pub struct GoalNews {
    pub name: String,
    pub task: String,
    pub state: GoalState,
    /// Its checks that no stop runs.
    pub not_run: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GoalState {
    Active,
    Met,
    MetWithNoChange,
    Exhausted,
}

/// A verdict in words.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Answer {
    /// For the agent. Present exactly when the stop is blocked.
    pub reason: Option<String>,
    /// For the person.
    pub message: Option<String>,
}
