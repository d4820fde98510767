//! `grep` with a bound of "start": the total may not rise, or may not fall.

use std::collections::BTreeMap;
use std::io::Read;

use super::{Finding, Guarded, lines};
use crate::error::{Error, Result};
use crate::policy::{Bound, Grep};
use crate::text;
use crate::tree::{Change, Tree};

/// Distinct lines kept for one file. Any further ones are counted together.
const MAX_DISTINCT: usize = 10_000;

/// How one file's matching lines differ.
#[derive(Default)]
struct Balance {
    /// By line: occurrences after minus before, occurrences after, and the last line number after.
    lines: BTreeMap<String, (i64, u64, u32)>,
    is_comparable: bool,
}

impl Balance {
    fn add(&mut self, grep: &Grep, file: impl Read, change: &Change, sign: i64) -> Result<()> {
        lines::matching(grep, file, &change.path, |number, line| {
            let mut line = lines::without_secret(&change.path, lines::identity(line));
            if self.lines.len() >= MAX_DISTINCT && !self.lines.contains_key(&line) {
                line = "…".to_owned();
            }
            let (net, after, last) = self.lines.entry(line).or_default();
            *net += sign;
            if sign > 0 {
                *after += 1;
                *last = number;
            }
        })
    }

    fn net(&self) -> i64 {
        self.lines.values().map(|line| line.0).sum()
    }
}

pub fn findings(grep: &Grep, tree: &Tree, changes: &[&Change]) -> Result<Guarded> {
    let mut balances = Vec::new();
    let mut problems = Vec::new();
    for change in changes {
        let mut balance = Balance { is_comparable: true, ..Balance::default() };
        if let Some(after) = change.after.filter(|after| !after.is_hidden_directory()) {
            let file = tree.open_current(&change.path, after);
            if let Err(error) = file.and_then(|file| balance.add(grep, file, change, 1)) {
                balance.is_comparable = false;
                problems.push(error.cause);
            }
        }
        balances.push(balance);
    }
    // With no `min`, files that have no matching line cannot break the bound. That is the usual
    // case for a skip marker, and it needs no earlier content.
    if grep.min.is_none() && balances.iter().all(|balance| balance.lines.is_empty()) {
        return conclude(Vec::new(), problems);
    }
    let existed = changes
        .iter()
        .enumerate()
        .filter(|(at, _)| balances[*at].is_comparable)
        .filter_map(|(at, change)| Some((at, (&change.path, change.before?))));
    let (positions, wanted): (Vec<usize>, Vec<_>) = existed.unzip();
    tree.read_versions(&wanted, None, &mut |asked, before| {
        let balance = &mut balances[positions[asked]];
        if before.is_none() && (grep.min.is_some() || !balance.lines.is_empty()) {
            let path = wanted[asked].0;
            problems
                .push(format!("{path} could not be compared: its earlier content was not saved"));
        }
        balance.is_comparable = before.is_some();
        balance.add(grep, &before.unwrap_or_default()[..], changes[positions[asked]], -1)?;
        balance.lines.retain(|_, line| line.0 != 0);
        Ok(())
    })?;

    let files = changes.iter().copied().zip(balances);
    let files: Vec<_> = files.filter(|(_, balance)| balance.is_comparable).collect();
    let findings = match files.iter().map(|(_, balance)| balance.net()).sum() {
        1.. if grep.max == Some(Bound::Start) => culprits(&files, 1).flat_map(gained).collect(),
        ..=-1 if grep.min == Some(Bound::Start) => culprits(&files, -1).map(lost).collect(),
        _ => Vec::new(),
    };
    conclude(findings, problems)
}

/// A file that could not be read hides no finding in another, and leaves the guard unverified.
fn conclude(findings: Vec<Finding>, problems: Vec<String>) -> Result<Guarded> {
    if findings.is_empty() && !problems.is_empty() {
        return Err(Error::new(text::list(problems, 3)));
    }
    Ok(Guarded { findings, notes: problems })
}

type Culprit<'a> = (&'a Change, &'a Balance, Vec<&'a String>);

/// The files that pushed the total towards `sign`, with their lines, less those that only moved.
fn culprits<'a>(
    files: &'a [(&'a Change, Balance)],
    sign: i64,
) -> impl Iterator<Item = Culprit<'a>> {
    let mut overall: BTreeMap<&String, i64> = BTreeMap::new();
    for (line, (net, ..)) in files.iter().flat_map(|(_, balance)| &balance.lines) {
        *overall.entry(line).or_default() += net;
    }
    let with_lines = |spare_moved: bool| -> Vec<Culprit> {
        let pushed = files.iter().filter(|(_, balance)| balance.net() * sign > 0).map(
            |(change, balance)| {
                let lines = balance.lines.iter().filter(|(line, own)| {
                    own.0 * sign > 0 && (!spare_moved || overall[line] * sign > 0)
                });
                (*change, balance, lines.map(|(line, _)| line).collect::<Vec<_>>())
            },
        );
        pushed.filter(|(.., lines)| !lines.is_empty()).collect()
    };
    let unmoved = with_lines(true);
    if unmoved.is_empty() { with_lines(false) } else { unmoved }.into_iter()
}

fn gained((change, balance, lines): Culprit) -> Vec<Finding> {
    let finding = |line: &String| {
        let (_, occurrences, number) = balance.lines[line];
        let id = format!("{} has {occurrences} of: {line}", change.path);
        let text = format!("{}:{number} adds `{line}`", change.path);
        Finding { line: Some(number), ..Finding::of_change(change, id, &text) }
    };
    lines.into_iter().map(finding).collect()
}

fn lost((change, balance, lines): Culprit) -> Finding {
    let count = text::counted(balance.net().unsigned_abs() as usize, "counted line");
    let what = if change.after.is_none() { "is gone, and with it" } else { "lost" };
    let shown = text::list(lines.iter().map(|line| format!("`{}`", text::clip(line, 90))), 3);
    let id = format!("{} lost {count} {}", change.path, text::digest(&lines));
    Finding::of_change(change, id, &format!("{} {what} {count}: {shown}", change.path))
}
