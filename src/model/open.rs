//! What one check has outstanding.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::check::{Blame, Detail, Failure, Finding, Subject};
use crate::tree::RelPath;

/// The session whose goal a check belongs to, or `None` for a check of the policy.
pub type Owner<'a> = Option<&'a str>;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Open {
    pub check: String,
    /// The session whose goal the check belongs to. No other session hears of it.
    pub goal_of: Option<String>,
    pub subject: Subject,
    pub summary: String,
    pub findings: Vec<Finding>,
    /// The findings are failures that the output names.
    pub is_itemised: bool,
    /// Why accepting the findings would not make the check pass.
    pub inexcusable: Option<String>,
    /// Why the check is owed: some changes have no verdict from it.
    pub unverified: Option<String>,
    /// What `{files}` or `clean` must look at again.
    pub files: BTreeSet<RelPath>,
    /// The agent has said why, so the person's next prompt closes the findings.
    #[serde(default)]
    pub is_under_review: bool,
    #[serde(default)]
    pub cause: Cause,
}

/// What kind of failure it is, as far as that changes the advice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[default]
    Other,
    NotStarted,
    TimedOut,
    AddedTest,
}

impl Cause {
    pub fn of(failure: &Failure) -> Self {
        match failure.detail {
            Detail::NotStarted(_) => Self::NotStarted,
            Detail::TimedOut(_) => Self::TimedOut,
            _ if failure.findings.iter().any(|finding| finding.blame == Blame::AddedTest) => {
                Self::AddedTest
            }
            _ => Self::Other,
        }
    }
}

impl Open {
    pub fn new(check: &str, owner: Owner, subject: Subject) -> Self {
        Self {
            check: check.to_owned(),
            goal_of: owner.map(str::to_owned),
            subject,
            summary: String::new(),
            findings: Vec::new(),
            is_itemised: true,
            inexcusable: None,
            unverified: None,
            files: BTreeSet::new(),
            is_under_review: false,
            cause: Cause::Other,
        }
    }

    pub fn is_seen_by(&self, session: Option<&str>) -> bool {
        self.goal_of.is_none() || self.goal_of.as_deref() == session
    }

    pub fn can_be_accepted(&self) -> bool {
        !self.findings.is_empty() && self.inexcusable.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.unverified.is_none()
    }
}
