//! One thing that a check found wrong.

use serde::{Deserialize, Serialize};

use crate::text;
use crate::tree::{Change, RelPath, Version};

const MAX_TEXT_BYTES: usize = 500;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Finding {
    /// Stays the same while the fault does.
    pub id: String,
    /// How often it occurs. An acceptance excuses up to its own count.
    pub count: u64,
    /// One printable line.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<RelPath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// A digest of how it fails, which moved lines and timings leave as it is.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub manner: String,
    /// The project's files that the failure names, the test's own included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<RelPath>,
    /// For a guard, the file before the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Version>,
    /// The file as it was judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Version>,
    /// The change may well be someone else's, so `restore` leaves it alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_foreign: bool,
    /// The turn that last saw it.
    pub turn: u64,
    #[serde(skip)]
    pub blame: Blame,
    /// It was not there at the last attempt.
    #[serde(skip)]
    pub is_new: bool,
}

/// What a guard makes of some changes.
#[derive(Default)]
pub struct Guarded {
    pub findings: Vec<Finding>,
    /// For the person: files that could not be compared.
    pub notes: Vec<String>,
}

/// One plain line for the person, which follows "passed".
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub text: String,
    pub path: Option<RelPath>,
    pub line: Option<u32>,
}

/// Who is to answer for a finding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Blame {
    /// This turn brought it about.
    #[default]
    Agent,
    /// It is a test that this turn added.
    AddedTest,
    /// This turn changed a test or a setting, and the original fails.
    Weakened,
    /// This turn made a change that could let the command pass whatever the code does.
    Bypassed,
    /// It was on record before this turn. The task may be to fix it.
    Old,
    /// It is new, and other people's changes also lie between the last run and this one.
    MaybeOthers,
    /// There is no earlier run to compare with.
    NoRecord,
    /// It is old, and the agent has handed over on it in this session.
    Carried,
    /// It is new, and the agent did not cause it.
    Others,
    /// A guard found it in a change that may be someone else's.
    Unknown,
    /// It was known when the turn began, and the turn has not touched it.
    Earlier,
}

impl Blame {
    pub fn blocks(self) -> bool {
        self == Self::Agent || self.could_be_known()
    }

    /// Whether the agent could know of it before its first stop, and so may hand over at once.
    pub fn could_be_known(self) -> bool {
        matches!(
            self,
            Self::AddedTest
                | Self::Weakened
                | Self::Bypassed
                | Self::Old
                | Self::MaybeOthers
                | Self::NoRecord
        )
    }

    /// Whether the person has heard of it before.
    pub fn is_known(self) -> bool {
        matches!(self, Self::Carried | Self::Earlier)
    }
}

impl Finding {
    pub fn new(id: impl Into<String>, text: &str) -> Self {
        Self { id: id.into(), count: 1, text: one_line(text), ..Self::default() }
    }

    pub fn of_change(change: &Change, id: String, text: &str) -> Self {
        let path = Some(change.path.clone());
        Self { path, before: change.before, after: change.after, ..Self::new(id, text) }
    }

    /// Every file that it names.
    pub fn named_files(&self) -> impl Iterator<Item = &RelPath> {
        self.path.iter().chain(&self.files)
    }
}

pub(super) fn one_line(text: &str) -> String {
    text::clip(&text::printable(text), MAX_TEXT_BYTES)
}
