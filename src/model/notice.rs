//! Something that the person should hear of. `report/notice.rs` has the words.

use serde::{Deserialize, Serialize};

use crate::tree::RelPath;

/// Why some changes got no verdict.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unjudged {
    Interrupted,
    OtherSession,
    BetweenStops,
    Paused,
    BadPolicy,
    LeftWorktree(RelPath),
}

impl Unjudged {
    /// Completes "files changed, and".
    pub fn because(&self) -> String {
        match self {
            Self::Interrupted => "the last turn got no verdict".into(),
            Self::OtherSession => "another session's turn has no verdict".into(),
            Self::BetweenStops => "a background task or you may have done it".into(),
            Self::Paused => "the gate was paused".into(),
            Self::BadPolicy => "the policy could not be read".into(),
            Self::LeftWorktree(root) => format!("the agent left {root}"),
        }
    }
}

/// A field that lists things holds them as one short, printable line.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// An error, or a notice that format version 1 stored in words.
    Text(String),
    StateLost,
    SnapshotsLost,
    StartNotSeen,
    PolicyInForce {
        checks: String,
        is_first: bool,
    },
    AcceptancesInForce,
    PolicyGone,
    PolicyUnreadable(String),
    /// `notyet check` used the earlier policy, since the change to it is an open finding.
    EarlierPolicyUsed,
    NothingRecorded(String),
    StillOpen {
        check: String,
    },
    Unjudged {
        files: usize,
        why: Unjudged,
        owed: String,
        findings: String,
        holds_policy: bool,
    },
    /// Files that changed while no tool ran, and that no check was run for.
    PersonsEdits {
        files: String,
    },
    /// What a guard found in changes that are not the agent's.
    PersonsGuardedEdits {
        check: String,
        findings: String,
    },
    Discarded {
        files: Vec<RelPath>,
        total: usize,
    },
    DiscardsUnknown(String),
    /// Programs that the checks left running.
    StraysEnded {
        programs: String,
    },
    SettingsChangeRefused,
    GoalSet {
        name: String,
        session: String,
    },
    GoalSetByEnvironment {
        name: String,
    },
    GoalNotSet(String),
    GoalCleared {
        session: String,
    },
    GoalUndefined,
    GoalProtectsNothing {
        path: String,
    },
    Paused {
        checks: String,
        session: String,
    },
    Resumed {
        checks: String,
        session: String,
    },
    Accepted {
        check: String,
        count: usize,
        findings: String,
    },
    Saved {
        count: usize,
    },
    Restored {
        files: String,
        kept_in: RelPath,
    },
}

impl Notice {
    /// A notice names no more files than this.
    pub const MAX_FILES: usize = 6;
}
