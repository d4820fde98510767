//! What the gate concluded at a stop.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::event::Deferral;
use super::notice::Notice;
use super::open::Open;
use crate::check::CheckResult;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Unchanged,
    Deferred,
    Paused,
    Passed,
    NoWorse,
    Blocked,
    HandedOver,
    Review,
    Stuck,
    Exhausted,
    Unverified,
    Error,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A limit that has run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Attempts(u32),
    Time(Duration),
    /// The host allows this many blocks in a turn.
    HostCap(u32),
    /// This many blocks in a row changed no file, and the host would end the turn at the next.
    IdleBlocks(usize),
}

/// An outcome, with what it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Unchanged,
    Deferred {
        why: Deferral,
        files: usize,
    },
    Paused,
    Passed,
    /// All that fails is carried, or is other people's.
    NoWorse,
    Blocked,
    /// With the agent's reason.
    HandedOver(String),
    /// The agent has said why it changed the tests.
    Review(String),
    Stuck,
    Exhausted(Limit),
    Unverified,
    /// There are findings, but no prompt began the turn, so there is no work to send back.
    NotPrompted,
    Error(String),
}

impl Ending {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Unchanged => Outcome::Unchanged,
            Self::Deferred { .. } => Outcome::Deferred,
            Self::Paused => Outcome::Paused,
            Self::Passed => Outcome::Passed,
            Self::NoWorse => Outcome::NoWorse,
            Self::Blocked => Outcome::Blocked,
            Self::HandedOver(_) => Outcome::HandedOver,
            Self::Review(_) => Outcome::Review,
            Self::Stuck => Outcome::Stuck,
            Self::Exhausted(_) => Outcome::Exhausted,
            Self::Unverified | Self::NotPrompted => Outcome::Unverified,
            Self::Error(_) => Outcome::Error,
        }
    }
}

pub struct Verdict {
    pub ending: Ending,
    /// The checks in play, in policy order.
    pub results: Vec<CheckResult>,
    /// Blocks so far: in this turn, or over the goal.
    pub attempts: u32,
    /// The most blocks that there may be, unless the policy could not be read.
    pub limit: Option<u32>,
    pub offers_hand_over: bool,
    /// Another session was at work in the checkout too.
    pub is_shared: bool,
    /// The checks that a person has paused.
    pub paused: Vec<String>,
    /// All that is open or unverified now.
    pub open: Vec<Open>,
    /// This session has not been told of `open` yet.
    pub must_recall: bool,
    /// Things that happened since the person was last told anything.
    pub notices: Vec<Notice>,
    pub goal: Option<GoalNews>,
}

impl Verdict {
    pub fn new(ending: Ending) -> Self {
        Self {
            ending,
            results: Vec::new(),
            attempts: 0,
            limit: None,
            offers_hand_over: false,
            is_shared: false,
            paused: Vec::new(),
            open: Vec::new(),
            must_recall: false,
            notices: Vec::new(),
            goal: None,
        }
    }

    pub fn is_block(&self) -> bool {
        self.ending == Ending::Blocked
    }
}

pub struct GoalNews {
    pub name: String,
    pub task: String,
    pub state: GoalState,
    /// Its checks that no stop runs.
    pub not_run: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoalState {
    Active,
    Met,
    MetWithNoChange,
    Exhausted,
}
