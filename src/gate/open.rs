//! Open findings and unverified checks. They belong to the checkout, and outlive turns and sessions.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::in_force::InForce;

use crate::check::{CheckResult, Finding, Status, Subject};
use crate::error::Result;
use crate::policy::{Level, Policy};

use crate::tree::{Change, RelPath, Snapshot};

/// Stands for the checks of a policy that could not be read.
const EVERY_CHECK: &str = "every check";

/// What one check has outstanding.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Open {
    pub check: String,
    /// The session whose goal the check belongs to. No other session hears of it.
    pub goal_of: Option<String>,
    pub subject: Subject,
    pub summary: String,
    pub findings: Vec<Finding>,
    pub is_itemised: bool,
    pub inexcusable: Option<String>,
    /// Why it has no verdict on some changes.
    pub unverified: Option<String>,
    /// What `{files}` or `clean` must look at again.
    pub files: BTreeSet<RelPath>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(transparent)]
pub struct OpenFindings(Vec<Open>);

impl Open {
    pub fn is_seen_by(&self, session: &str) -> bool {
        self.goal_of.as_deref().is_none_or(|owner| owner == session)
    }
}

impl OpenFindings {
    pub fn iter(&self) -> impl Iterator<Item = &Open> {
        self.0.iter()
    }

    /// Guards first.
    pub fn seen_by(&self, session: &str) -> Vec<Open> {
        let mut open: Vec<Open> =
            self.iter().filter(|open| open.is_seen_by(session)).cloned().collect();
        open.sort_by_key(|open| open.subject != Subject::Change);
        open
    }

    pub fn of_guards(&self, session: &str) -> BTreeMap<String, Vec<Finding>> {
        let guards =
            self.iter().filter(|open| open.subject == Subject::Change && open.is_seen_by(session));
        guards.map(|open| (open.check.clone(), open.findings.clone())).collect()
    }

    pub fn is_unverified(&self, check: &str) -> bool {
        self.iter().any(|open| open.check == check && open.unverified.is_some())
    }

    pub fn files_of(&self, check: &str) -> impl Iterator<Item = &RelPath> {
        self.iter().filter(move |open| open.check == check).flat_map(|open| &open.files)
    }

    /// The findings of guards and counts, each with its file.
    pub fn about_files(&self) -> impl Iterator<Item = (&RelPath, &Finding)> {
        let findings = self
            .iter()
            .filter(|open| open.subject != Subject::Command)
            .flat_map(|open| &open.findings);
        findings.filter_map(|finding| Some((finding.path.as_ref()?, finding)))
    }

    pub fn close_files(&mut self, paths: &HashSet<RelPath>, of: impl Fn(Subject) -> bool) {
        self.update(|open| {
            let closes = of(open.subject);
            open.findings.retain(|finding| {
                !(closes && finding.path.as_ref().is_some_and(|path| paths.contains(path)))
            });
        });
    }

    pub fn retain_checks(&mut self, keep: impl FnMut(&Open) -> bool) {
        self.0.retain(keep);
    }

    /// Changes each entry, and drops those that are left with nothing.
    pub fn update(&mut self, change: impl FnMut(&mut Open)) {
        self.0.iter_mut().for_each(change);
        self.0.retain(|open| !open.findings.is_empty() || open.unverified.is_some());
    }

    fn entry(&mut self, check: &str, goal_of: Option<&str>, subject: Subject) -> &mut Open {
        let position =
            self.iter().position(|open| open.check == check && open.goal_of.as_deref() == goal_of);
        let position = position.unwrap_or_else(|| {
            self.0.push(Open {
                check: check.to_owned(),
                goal_of: goal_of.map(str::to_owned),
                subject,
                summary: String::new(),
                findings: Vec::new(),
                is_itemised: true,
                inexcusable: None,
                unverified: None,
                files: BTreeSet::new(),
            });
            self.0.len() - 1
        });
        self.0[position].subject = subject;
        &mut self.0[position]
    }

    pub fn leave_every_check_unverified(&mut self, why: &str) {
        self.entry(EVERY_CHECK, None, Subject::Command).unverified = Some(why.to_owned());
    }

    /// Once there is a policy again, "every check" gets its names.
    pub fn spell_out_every_check(&mut self, policy: &Policy) {
        let Some(position) = self.iter().position(|open| open.check == EVERY_CHECK) else {
            return;
        };
        let why = self.0.remove(position).unverified;
        for check in policy.checks.iter().filter(|check| check.at_stop && !check.is_guard()) {
            self.entry(&check.name, None, Subject::of(check)).unverified.clone_from(&why);
        }
    }
}

/// Brings the open findings in line with a check's result, and marks the new ones in the result.
pub fn record(checkout: &mut Checkout, rules: &InForce, result: &mut CheckResult) -> Result<()> {
    if result.level == Level::Warn {
        return Ok(());
    }
    let turn = checkout.session.turn()?;
    let goal_of = rules.is_of_goal(&result.name).then_some(checkout.session.id.as_str());
    let open = checkout.state.open.entry(&result.name, goal_of, result.subject);
    if turn.progress.failed.contains(&result.name) && open.is_itemised && !open.findings.is_empty()
    {
        let old: HashSet<&String> = open.findings.iter().map(|finding| &finding.id).collect();
        result.findings.iter_mut().for_each(|finding| finding.is_new = !old.contains(&finding.id));
        result.failing_before = Some(open.findings.len() as u64);
    }
    if result.status == Status::Unverified {
        open.unverified = Some(result.summary.clone());
        open.files.extend(result.files.iter().cloned());
    } else {
        // Another session's findings are not this turn's to close.
        let inherited = turn.progress.inherited.get(&result.name).into_iter().flatten();
        let judged: HashSet<&String> =
            inherited.chain(&result.findings).map(|finding| &finding.id).collect();
        open.findings.retain(|old| {
            result.subject == Subject::Change
                && old.turn != turn.serial
                && !judged.contains(&old.id)
        });
        open.findings.extend(
            result.findings.iter().map(|finding| Finding { turn: turn.serial, ..finding.clone() }),
        );
        open.files = result.files.iter().cloned().collect();
        (open.unverified, open.is_itemised) = (None, result.is_itemised);
        (open.summary, open.inexcusable) = (result.summary.clone(), result.inexcusable.clone());
    }
    checkout.state.open.update(|_| {});
    // An acceptance ends with its failure, so that the same fault blocks if it comes back.
    for id in &result.no_longer_failing {
        checkout.state.accepted.remove(&result.name, id);
        checkout.session.goal.iter_mut().for_each(|goal| goal.accepted.remove(&result.name, id));
    }
    if result.status == Status::Passed {
        checkout.state.unmatched.remove(&result.name);
    }
    Ok(())
}

/// Closes the findings on files that the person has edited or committed since they were recorded.
pub fn close_what_the_person_touched(checkout: &mut Checkout, now: Snapshot) -> Result<()> {
    let touched = touched_since_recorded(checkout, now)?;
    checkout.state.open.close_files(&touched, |subject| subject != Subject::Command);
    Ok(())
}

pub fn touched_since_recorded(checkout: &Checkout, now: Snapshot) -> Result<HashSet<RelPath>> {
    let mut edits = Vec::new();
    for (path, finding) in checkout.state.open.about_files() {
        edits.push(Change {
            path: path.clone(),
            before: finding.after,
            after: checkout.tree.get(now, path)?,
        });
    }
    if edits.is_empty() {
        return Ok(HashSet::new());
    }
    let mut touched: HashSet<RelPath> =
        checkout.tree.without_false_changes(edits).into_iter().map(|edit| edit.path).collect();
    if let (Some(repo), Some(head)) = (&checkout.tree.repo, checkout.head()?.commit)
        && checkout.state.head.as_ref() != Some(&head)
    {
        touched
            .extend(repo.paths_between(checkout.state.head.as_deref(), &head).unwrap_or_default());
    }
    Ok(touched)
}
