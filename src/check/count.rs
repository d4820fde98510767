//! `grep` with numeric bounds, and `max_lines`: totals kept up to date from changed files only.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{CheckResult, Finding, lines};
use crate::error::Result;
use crate::policy::{Accepted, Bound, Check, Grep, Kind};
use crate::tree::{Change, RelPath, Snapshot, Tree, Version};
use crate::{store, text};

/// More matching lines than this are counted, but cannot be listed or accepted.
const MAX_LISTED: u64 = 20_000;
/// An older cache is only a longer diff, so it is not rewritten for a few quiet changes.
const MAX_UNSAVED_CHANGES: usize = 8;
const PARALLEL_FILES: usize = 100;
const BATCH: usize = 4096;

/// A cache: the counts in one snapshot.
#[derive(Deserialize, Serialize)]
struct Tally {
    snapshot: Snapshot,
    covered: u64,
    /// Matching lines, or the length of a file that is too long. Other files are left out.
    counts: BTreeMap<RelPath, u64>,
}

pub struct Counter<'a> {
    pub tree: &'a Tree,
    pub snapshot: Snapshot,
    pub cache_dir: &'a Path,
    pub accepted: &'a Accepted,
}

impl Counter<'_> {
    /// `None` if `paths` match no file, and the check would pass for that reason alone.
    pub fn judge(&self, check: &Check) -> Result<Option<CheckResult>> {
        let tally = self.tally(check)?;
        let result = match &check.kind {
            Kind::Grep(grep) => self.grep(check, grep, &tally)?,
            Kind::MaxLines(limit) => self.max_lines(check, *limit, &tally)?,
            _ => CheckResult::passed(check),
        };
        Ok((tally.covered > 0 || !result.findings.is_empty()).then_some(result))
    }

    fn tally(&self, check: &Check) -> Result<Tally> {
        let (rule, code_only) = match &check.kind {
            Kind::Grep(grep) => (format!("grep {}", grep.regex), grep.code_only),
            other => (format!("{other:?}"), false),
        };
        let version = format!("{} {code_only}", env!("CARGO_PKG_VERSION"));
        let key = [rule, version].into_iter().chain(check.paths.iter().map(ToString::to_string));
        let path = self.cache_dir.join(text::digest(key));
        let cached =
            store::read(&path).ok().flatten().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        // A cache whose snapshot has been collected is started again.
        let cached = cached.and_then(|tally: Tally| {
            Some((self.tree.diff(tally.snapshot, self.snapshot).ok()?, tally))
        });
        let (mut tally, must_save) = match cached {
            Some((mut changes, mut tally)) => {
                let is_far_behind = changes.len() > MAX_UNSAVED_CHANGES;
                changes.retain(|change| check.covers(&change.path));
                let has_changed = self.apply(check, &mut tally, changes)?;
                (tally, has_changed || is_far_behind)
            }
            None => (self.count_all(check)?, true),
        };
        tally.snapshot = self.snapshot;
        if must_save && let Ok(bytes) = serde_json::to_vec(&tally) {
            store::write_private(&path, &bytes)?;
        }
        Ok(tally)
    }

    fn count_all(&self, check: &Check) -> Result<Tally> {
        let mut tally = Tally { snapshot: self.snapshot, covered: 0, counts: BTreeMap::new() };
        let (mut batch, mut failure) = (Vec::new(), None);
        self.tree.for_each_file(self.snapshot, |path, version| {
            if check.covers(&path) && failure.is_none() {
                batch.push(Change { path, before: None, after: Some(version) });
            }
            if batch.len() == BATCH {
                failure = self.apply(check, &mut tally, std::mem::take(&mut batch)).err();
            }
        })?;
        failure.map_or_else(|| self.apply(check, &mut tally, batch), Err)?;
        Ok(tally)
    }

    /// Whether any count changed.
    fn apply(&self, check: &Check, tally: &mut Tally, changes: Vec<Change>) -> Result<bool> {
        let count = |change: &Change| {
            change.after.map_or(Ok(0), |after| self.count(check, &change.path, after))
        };
        let counts: Vec<u64> = match changes.len() > PARALLEL_FILES {
            true => changes.par_iter().map(count).collect::<Result<_>>()?,
            false => changes.iter().map(count).collect::<Result<_>>()?,
        };
        let mut has_changed = false;
        for (change, count) in changes.into_iter().zip(counts) {
            tally.covered = (tally.covered + u64::from(change.after.is_some()))
                .saturating_sub(change.before.is_some().into());
            let old = match count {
                0 => tally.counts.remove(&change.path),
                _ => tally.counts.insert(change.path, count),
            };
            has_changed |= old.unwrap_or(0) != count;
        }
        Ok(has_changed)
    }

    fn count(&self, check: &Check, path: &RelPath, version: Version) -> Result<u64> {
        let open = || self.tree.open_on_disk(path, version.kind);
        match &check.kind {
            _ if version.is_hidden_directory() => Ok(0),
            Kind::Grep(grep) => {
                let mut count = 0;
                lines::matching(grep, open()?, path, |_, _| count += 1)?;
                Ok(count)
            }
            Kind::MaxLines(limit) if version.size > Some(*limit) => {
                Ok(Some(lines::count(open()?, path)?).filter(|lines| lines > limit).unwrap_or(0))
            }
            _ => Ok(0),
        }
    }

    fn grep(&self, check: &Check, grep: &Grep, tally: &Tally) -> Result<CheckResult> {
        let total: u64 = tally.counts.values().sum();
        let pattern = text::clip(&grep.regex.to_string(), 100);
        let summary = |count: u64, bound: String| {
            let verb = if count == 1 { "matches" } else { "match" };
            format!("{} {verb} `{pattern}`; {bound}", text::counted(count as usize, "line"))
        };
        if let Some(Bound::Number(min)) = grep.min
            && total < min
        {
            let summary = summary(total, format!("at least {min} must"));
            return Ok(CheckResult::broken(
                check,
                &summary,
                "missing lines cannot be excused; lower `min`",
            ));
        }
        let Some(Bound::Number(max)) = grep.max else {
            return Ok(CheckResult::passed(check));
        };
        let has_accepted = self.accepted.ids(&check.name).next().is_some();
        let found = if total > max || has_accepted {
            self.matching_lines(grep, tally)?
        } else {
            Vec::new()
        };
        let mut result = self.excuse(check, found, |finding, excused| finding.count.min(excused));
        let left = total.saturating_sub(result.excused);
        if left > max {
            let bound = if max == 0 { "none may".to_owned() } else { format!("at most {max} may") };
            result.summary = text::printable(&summary(left, bound));
        } else {
            result = CheckResult {
                excused: result.excused,
                no_longer_failing: result.no_longer_failing,
                ..CheckResult::passed(check)
            };
        }
        if total > MAX_LISTED {
            let why = format!("over {MAX_LISTED} lines match; raise `max`, or use \"start\"");
            result.no_longer_failing.clear();
            result.inexcusable = Some(why.clone());
            if left > max && result.findings.is_empty() {
                result = CheckResult::broken(check, &result.summary, &why);
            }
        }
        Ok(result)
    }

    fn matching_lines(&self, grep: &Grep, tally: &Tally) -> Result<Vec<Finding>> {
        let (mut findings, mut listed) = (Vec::<Finding>::new(), 0);
        for path in tally.counts.keys() {
            let Some(version) = self.tree.get(self.snapshot, path)?.filter(|_| listed < MAX_LISTED)
            else {
                break;
            };
            let mut positions = BTreeMap::new();
            lines::matching(
                grep,
                self.tree.open_on_disk(path, version.kind)?,
                path,
                |number, line| {
                    listed += 1;
                    if listed > MAX_LISTED {
                        return;
                    }
                    let line = lines::identity(line);
                    let position = *positions.entry(line.clone()).or_insert(findings.len());
                    match findings.get_mut(position) {
                        Some(repeated) => {
                            repeated.count += 1;
                            if repeated.count <= 4 {
                                let lead = if repeated.count == 2 { "  also line" } else { "," };
                                repeated.text += &format!("{lead} {number}");
                            }
                        }
                        None => findings.push(Finding {
                            path: Some(path.clone()),
                            line: Some(number),
                            after: Some(version),
                            ..Finding::new(
                                format!("{path}: {line}"),
                                &format!("{path}:{number} {line}"),
                            )
                        }),
                    }
                },
            )?;
        }
        Ok(findings)
    }

    fn max_lines(&self, check: &Check, limit: u64, tally: &Tally) -> Result<CheckResult> {
        let mut found = Vec::new();
        for (path, lines) in &tally.counts {
            let finding = Finding::new(path.to_string(), &format!("{path} has {lines} lines"));
            let after = self.tree.get(self.snapshot, path)?;
            found.push(Finding { count: *lines, path: Some(path.clone()), after, ..finding });
        }
        // An accepted file may stay as long as it was, but not grow.
        let mut result =
            self.excuse(check, found, |finding, excused| u64::from(excused >= finding.count));
        if !result.findings.is_empty() {
            result.summary = format!(
                "{} over the limit of {limit} lines",
                text::counted(result.findings.len(), "file")
            );
        }
        Ok(result)
    }

    /// `weight` says how much of a finding its acceptance takes off the total.
    fn excuse(
        &self,
        check: &Check,
        mut found: Vec<Finding>,
        weight: impl Fn(&Finding, u64) -> u64,
    ) -> CheckResult {
        let allowance = |finding: &Finding| self.accepted.count(&check.name, &finding.id);
        let excused = found.iter().map(|finding| weight(finding, allowance(finding))).sum();
        let no_longer_failing = super::evidence::no_longer_failing(self.accepted, check, &found);
        found.retain(|finding| finding.count > allowance(finding));
        CheckResult { excused, no_longer_failing, ..CheckResult::of(check, "", found) }
    }
}
