//! What running one check gives.

use serde::{Deserialize, Serialize};

use crate::policy::{Check, Kind, Level};
use crate::text;
use crate::tree::{Change, RelPath, Version};

const MAX_TEXT_BYTES: usize = 500;

/// One thing that is wrong.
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
    /// For a command: a digest of how it fails, which moved lines, times and the like leave alone.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub manner: String,
    /// For a command: the project's files that the failure names, with the test's own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<RelPath>,
    /// For a guard, the file before the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Version>,
    /// The file as it was judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Version>,
    /// The turn that last saw it.
    pub turn: u64,
    #[serde(skip)]
    pub blame: Blame,
    /// It was not there at the last attempt.
    #[serde(skip)]
    pub is_new: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Blame {
    /// Only these block.
    #[default]
    Agent,
    /// It may be someone else's, so the person is told and it stays open.
    Unknown,
    /// It was already open when the turn began.
    Earlier,
}

impl Finding {
    pub fn new(id: impl Into<String>, text: &str) -> Self {
        let text = text::clip(&text::printable(text), MAX_TEXT_BYTES);
        Self { id: id.into(), count: 1, text, ..Self::default() }
    }

    pub fn of_change(change: &Change, id: String, text: &str) -> Self {
        let path = Some(change.path.clone());
        Self { path, before: change.before, after: change.after, ..Self::new(id, text) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// It could not be judged, through no fault of the agent's.
    Unverified,
    /// It takes `{files}`, and none changed.
    Skipped,
}

/// What a check's findings are about, which decides how they close.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// A guard's.
    Change,
    /// A count's, or `clean`'s.
    File,
    Command,
}

impl Subject {
    pub fn of(check: &Check) -> Self {
        match check.kind {
            Kind::Run(_) => Self::Command,
            _ if check.is_guard() => Self::Change,
            _ => Self::File,
        }
    }
}

#[derive(Clone, Debug)]
pub struct CheckResult {
    pub name: String,
    pub subject: Subject,
    pub level: Level,
    pub hint: Option<String>,
    pub status: Status,
    /// Why it did not pass, in one printable line. Empty if the findings say it all.
    pub summary: String,
    /// At least one if it failed. Accepted ones are left out.
    pub findings: Vec<Finding>,
    /// The findings are failures that the output names, and so worth counting and listing.
    pub is_itemised: bool,
    /// Output to show when no reader understood it.
    pub excerpt: Vec<String>,
    /// For the person.
    pub notes: Vec<String>,
    /// Why accepting the findings would not make it pass.
    pub inexcusable: Option<String>,
    /// Findings that an acceptance covered.
    pub excused: u64,
    /// Accepted findings that no longer occur.
    pub no_longer_failing: Vec<String>,
    /// What `{files}` stood for, or what `clean` looked at.
    pub files: Vec<RelPath>,
    pub timed_out: bool,
    pub is_reused: bool,
    /// How many failed at the last attempt.
    pub failing_before: Option<u64>,
}

impl CheckResult {
    pub fn passed(check: &Check) -> Self {
        Self {
            name: check.name.clone(),
            subject: Subject::of(check),
            level: check.level,
            hint: check.hint.clone(),
            status: Status::Passed,
            summary: String::new(),
            findings: Vec::new(),
            is_itemised: true,
            excerpt: Vec::new(),
            notes: Vec::new(),
            inexcusable: None,
            excused: 0,
            no_longer_failing: Vec::new(),
            files: Vec::new(),
            timed_out: false,
            is_reused: false,
            failing_before: None,
        }
    }

    pub fn unverified(check: &Check, why: &str) -> Self {
        Self { status: Status::Unverified, summary: one_line(why), ..Self::passed(check) }
    }

    /// Passed if there is no finding.
    pub fn of(check: &Check, summary: &str, findings: Vec<Finding>) -> Self {
        match findings.is_empty() {
            true => Self::passed(check),
            false => Self {
                status: Status::Failed,
                summary: one_line(summary),
                findings,
                ..Self::passed(check)
            },
        }
    }

    /// A failure that has no parts, and that no acceptance can excuse.
    pub fn broken(check: &Check, summary: &str, why_inexcusable: &str) -> Self {
        Self {
            is_itemised: false,
            inexcusable: Some(why_inexcusable.to_owned()),
            ..Self::of(check, summary, vec![Finding::new(one_line(summary), summary)])
        }
    }

    /// Failed, and not a mere warning.
    pub fn is_open(&self) -> bool {
        self.status == Status::Failed && self.level == Level::Block
    }

    pub fn blocks(&self) -> bool {
        self.is_open() && self.findings.iter().any(|finding| finding.blame == Blame::Agent)
    }

    pub fn is_unverified(&self) -> bool {
        self.status == Status::Unverified && self.level == Level::Block
    }

    pub fn failing(&self) -> u64 {
        self.findings.len() as u64
    }
}

fn one_line(summary: &str) -> String {
    text::clip(&text::printable(summary), MAX_TEXT_BYTES)
}
