//! `grep` with numeric bounds, and `max_lines`: totals kept up to date from changed files only.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{CheckResult, Finding, lines};
use crate::error::{Error, Result};
use crate::policy::{Accepted, Bound, Check, Grep, Kind};
use crate::tree::{Change, FileKind, RelPath, Snapshot, Tree, Version};
use crate::{store, text};

/// More matching lines than this are counted, but cannot be listed or accepted.
const MAX_LISTED: u64 = 20_000;
/// An older cache is only a longer diff, so it is not rewritten for a few quiet changes.
const MAX_UNSAVED_CHANGES: usize = 8;
/// A first count holds this many paths in memory at a time.
const BATCH: usize = 16_384;

/// A cache: the counts in one snapshot.
#[derive(Deserialize, Serialize)]
struct Tally {
    snapshot: Snapshot,
    covered: u64,
    /// Matching lines, or the length of a file that is too long. Other files are left out.
    counts: BTreeMap<RelPath, u64>,
    unreadable: BTreeSet<RelPath>,
}

pub struct Counter<'a> {
    pub tree: &'a Tree,
    pub snapshot: Snapshot,
    pub cache_dir: &'a Path,
    pub accepted: &'a Accepted,
}

impl Counter<'_> {
    /// `None` if `paths` match no file, and the check would pass for that reason alone.
    pub fn evaluate(&self, check: &Check) -> Result<Option<CheckResult>> {
        let tally = self.tally(check)?;
        let result = match &check.kind {
            Kind::Grep(grep) => self.grep(check, grep, &tally)?,
            Kind::MaxLines(limit) => self.max_lines(check, *limit, &tally)?,
            _ => CheckResult::passed(check),
        };
        // An unreadable file hides no finding in another, and leaves the check unverified.
        if !tally.unreadable.is_empty() && result.findings().is_empty() {
            return Err(Error::new(format!("cannot read {}", text::list(&tally.unreadable, 3))));
        }
        Ok((tally.covered > 0 || !result.findings().is_empty()).then_some(result))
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
        let mut tally = Tally {
            snapshot: self.snapshot,
            covered: 0,
            counts: BTreeMap::new(),
            unreadable: BTreeSet::new(),
        };
        let mut batch = Vec::new();
        let mut failure = None;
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
        let mut has_changed = false;
        let mut earlier = BTreeMap::new();
        let mut files = Vec::new();
        for Change { path, before, after } in changes {
            tally.covered = (tally.covered + u64::from(after.is_some()))
                .saturating_sub(before.is_some().into());
            has_changed |= tally.unreadable.remove(&path);
            earlier.extend(tally.counts.remove_entry(&path));
            let Some(after) = after.filter(|after| may_count(check, after)) else { continue };
            if after.kind == FileKind::Opaque {
                has_changed |= tally.unreadable.insert(path);
            } else {
                files.push((path, after));
            }
        }
        let counts = self.tree.read_each(&files, |path, file| count(check, path, file));
        for ((path, _), count) in files.into_iter().zip(counts) {
            let count = count?;
            has_changed |= earlier.remove(&path).unwrap_or(0) != count;
            if count > 0 {
                tally.counts.insert(path, count);
            }
        }
        Ok(has_changed || !earlier.is_empty())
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
            && tally.unreadable.is_empty()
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
            self.matching_lines(check, grep, tally)?
        } else {
            Vec::new()
        };
        let mut result = self.excuse(check, found, |finding, excused| finding.count.min(excused));
        let left = total.saturating_sub(result.excused);
        if left > max {
            let bound = if max == 0 { "none may".to_owned() } else { format!("at most {max} may") };
            result = result.with_summary(&summary(left, bound));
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
            result = result.inexcusable(&why);
            if left > max && result.findings().is_empty() {
                result =
                    CheckResult::broken(check, &summary(left, format!("at most {max} may")), &why);
            }
        }
        Ok(result)
    }

    fn matching_lines(&self, check: &Check, grep: &Grep, tally: &Tally) -> Result<Vec<Finding>> {
        let mut findings = Vec::<Finding>::new();
        let mut listed = 0;
        let versions = self.tree.get_all(self.snapshot, tally.counts.keys())?;
        for (path, version) in tally.counts.keys().zip(versions) {
            let Some(version) = version.filter(|_| listed < MAX_LISTED) else {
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
                    let mut line = lines::identity(line);
                    // A line that stands in the saved acceptances is no secret.
                    if self.accepted.count(&check.name, &format!("{path}: {line}")) == 0 {
                        line = lines::without_secret(path, line);
                    }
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
        let versions = self.tree.get_all(self.snapshot, tally.counts.keys())?;
        for ((path, lines), after) in tally.counts.iter().zip(versions) {
            let finding = Finding::new(path.to_string(), &format!("{path} has {lines} lines"));
            found.push(Finding { count: *lines, path: Some(path.clone()), after, ..finding });
        }
        // An accepted file may stay as long as it was, but not grow.
        let mut result =
            self.excuse(check, found, |finding, excused| u64::from(excused >= finding.count));
        if !result.findings().is_empty() {
            let summary = format!(
                "{} over the limit of {limit} lines",
                text::counted(result.findings().len(), "file")
            );
            result = result.with_summary(&summary);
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
        let accepted =
            &*super::accepted_after_renames(self.accepted, check, &self.tree.root, &found);
        let allowance = |finding: &Finding| accepted.count(&check.name, &finding.id);
        let excused = found.iter().map(|finding| weight(finding, allowance(finding))).sum();
        let no_longer_failing = super::evidence::no_longer_failing(accepted, check, &found);
        found.retain(|finding| finding.count > allowance(finding));
        CheckResult { excused, no_longer_failing, ..CheckResult::of(check, "", found) }
    }
}

/// A file cannot have more lines than bytes, so a short one need not be read for `max_lines`.
fn may_count(check: &Check, file: &Version) -> bool {
    match check.kind {
        _ if file.kind == FileKind::Opaque => !file.is_hidden_directory(),
        Kind::MaxLines(limit) => file.size > Some(limit),
        _ => true,
    }
}

fn count(check: &Check, path: &RelPath, file: &mut dyn Read) -> Result<u64> {
    match &check.kind {
        Kind::Grep(grep) => {
            let mut count = 0;
            lines::matching(grep, file, path, |_, _| count += 1)?;
            Ok(count)
        }
        Kind::MaxLines(limit) => {
            Ok(Some(lines::count(file, path)?).filter(|lines| lines > limit).unwrap_or(0))
        }
        _ => Ok(0),
    }
}
