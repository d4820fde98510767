//! What evaluating one check gives.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Receipt, one_line};
use crate::policy::{Check, Kind, Level};
use crate::tree::RelPath;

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
pub enum Status {
    Passed,
    /// It passed earlier, and nothing that it could read has changed since.
    Reused,
    Failed(Failure),
    /// It could not be judged, for this reason and through no fault of the agent's.
    Unverified(String),
    /// It takes `{files}`, and none changed.
    Skipped,
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// Why it did not pass, in one printable line. Empty if the findings say it all.
    pub summary: String,
    /// At least one. Accepted ones are left out.
    pub findings: Vec<Finding>,
    pub detail: Detail,
    /// Why accepting the findings would not make it pass.
    pub inexcusable: Option<String>,
    /// Equal for outputs that differ only in times and the like. Empty for other than commands.
    pub fingerprint: String,
    /// How many failed at the last attempt.
    pub failing_before: Option<u64>,
    /// What other people changed between the last run and this one.
    pub changed_by_others: Vec<RelPath>,
}

/// How much is known of a failure. The lines are an excerpt of the output.
#[derive(Clone, Debug)]
pub enum Detail {
    /// The findings are the things that fail, and so are worth counting and listing.
    Itemised,
    Excerpt(Vec<String>),
    TimedOut(Vec<String>),
    /// The program is missing, or cannot be run.
    NotStarted(Vec<String>),
}

impl Failure {
    pub fn is_itemised(&self) -> bool {
        matches!(self.detail, Detail::Itemised)
    }

    pub fn has_timed_out(&self) -> bool {
        matches!(self.detail, Detail::TimedOut(_))
    }

    pub fn excerpt(&self) -> &[String] {
        match &self.detail {
            Detail::Itemised => &[],
            Detail::Excerpt(lines) | Detail::TimedOut(lines) | Detail::NotStarted(lines) => lines,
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
    /// Warnings for the person.
    pub notes: Vec<String>,
    /// What the turn did to its tests and settings, where that holds nothing up.
    pub receipts: Vec<Receipt>,
    /// Findings that an acceptance covered.
    pub excused: u64,
    /// Accepted findings that no longer occur.
    pub no_longer_failing: Vec<String>,
    /// What `{files}` stood for, or what `clean` looked at.
    pub files: Vec<RelPath>,
    /// Tests that failed and then passed with nothing changed.
    pub flaky: Vec<String>,
    /// How long its command ran.
    pub took: Option<Duration>,
}

impl CheckResult {
    pub fn new(check: &Check, status: Status) -> Self {
        Self {
            name: check.name.clone(),
            subject: Subject::of(check),
            level: check.level,
            hint: check.hint.clone(),
            status,
            notes: Vec::new(),
            receipts: Vec::new(),
            excused: 0,
            no_longer_failing: Vec::new(),
            files: Vec::new(),
            flaky: Vec::new(),
            took: None,
        }
    }

    pub fn passed(check: &Check) -> Self {
        Self::new(check, Status::Passed)
    }

    pub fn unverified(check: &Check, why: &str) -> Self {
        Self::new(check, Status::Unverified(one_line(why)))
    }

    /// Passed if there is no finding.
    pub fn of(check: &Check, summary: &str, findings: Vec<Finding>) -> Self {
        if findings.is_empty() {
            return Self::passed(check);
        }
        let failure = Failure {
            summary: one_line(summary),
            findings,
            detail: Detail::Itemised,
            inexcusable: None,
            fingerprint: String::new(),
            failing_before: None,
            changed_by_others: Vec::new(),
        };
        Self::new(check, Status::Failed(failure))
    }

    /// A failure that has no parts, and that no acceptance can excuse.
    pub fn broken(check: &Check, summary: &str, why_inexcusable: &str) -> Self {
        Self::of(check, summary, vec![Finding::new(one_line(summary), summary)])
            .with_detail(Detail::Excerpt(Vec::new()))
            .inexcusable(why_inexcusable)
    }

    #[must_use]
    pub fn with_detail(self, detail: Detail) -> Self {
        self.with_failure(|failure| failure.detail = detail)
    }

    #[must_use]
    pub fn with_summary(self, summary: &str) -> Self {
        self.with_failure(|failure| failure.summary = one_line(summary))
    }

    #[must_use]
    pub fn inexcusable(self, why: &str) -> Self {
        self.with_failure(|failure| failure.inexcusable = Some(why.to_owned()))
    }

    fn with_failure(mut self, change: impl FnOnce(&mut Failure)) -> Self {
        if let Some(failure) = self.failure_mut() {
            change(failure);
        }
        self
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.status {
            Status::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn failure_mut(&mut self) -> Option<&mut Failure> {
        match &mut self.status {
            Status::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn findings(&self) -> &[Finding] {
        self.failure().map_or(&[], |failure| &failure.findings)
    }

    /// Why it did not pass. Empty if it did, or if the findings say it all.
    pub fn summary(&self) -> &str {
        match &self.status {
            Status::Failed(failure) => &failure.summary,
            Status::Unverified(why) => why,
            Status::Passed | Status::Reused | Status::Skipped => "",
        }
    }

    pub fn has_passed(&self) -> bool {
        matches!(self.status, Status::Passed | Status::Reused)
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self.status, Status::Skipped)
    }

    pub fn has_timed_out(&self) -> bool {
        self.failure().is_some_and(Failure::has_timed_out)
    }

    /// Failed, and not a mere warning.
    pub fn is_open(&self) -> bool {
        self.failure().is_some() && self.level == Level::Block
    }

    pub fn blocks(&self) -> bool {
        self.is_open() && self.findings().iter().any(|finding| finding.blame.blocks())
    }

    pub fn is_unverified(&self) -> bool {
        matches!(self.status, Status::Unverified(_)) && self.level == Level::Block
    }

    /// It did not pass, and that holds nothing up.
    pub fn is_warning(&self) -> bool {
        self.level == Level::Warn
            && matches!(self.status, Status::Failed(_) | Status::Unverified(_))
    }
}
