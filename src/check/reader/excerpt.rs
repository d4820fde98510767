//! The most telling lines of output that no reader understands.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::fingerprint::steady;
use crate::text::clip;

const MAX_LINES: usize = 25;
const MAX_LINE_BYTES: usize = 200;
const TAIL: usize = 4;
const LINES_AFTER_ERROR: usize = 3;

static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x-u)
        ^npm\ (ERR!|error)\ *($|code\ |errno\ |path\ |command\ |workspace\ |location\ |Lifecycle\ |A\ complete\ log)
        | ^npm\ (notice|warn|WARN) | ^>\ [!-~]+@[!-~]*\  | ELIFECYCLE
        | ^yarn\ run\ v | ^info\ Visit\ https://yarnpkg | ^error\ Command\ failed\ with\ exit\ code
        | ^g?make(\[\d+\])?:\ (\*\*\*\ \[|Entering\ |Leaving\ )
        | ^\ +(Compiling|Checking|Downloading|Downloaded)\ [!-~]+\ v\d
        | ^\ +at\ [\ -~]*node:internal",
    )
    .expect("a fixed pattern")
});

static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u:error\b|exception\b|\b(fail(ed|ure|s)?|fatal|panic(ked)?|assert(ion)?|expected|not ok|not found|no such|cannot|denied|undefined|segmentation)\b)|[✖✗✘×]",
    )
    .expect("a fixed pattern")
});

/// A passing test may well have "error" in its name.
static PASSING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u:^[ \t\[-]*(ok|pass|passed)\b|\b(ok|pass|passed)\]?$)|[✓✔]")
        .expect("a fixed pattern")
});

/// The first lines that look like errors, with some context, and the last few. Without any
/// such line, the tail. A line that repeats, if only with another time or port, appears once.
pub fn excerpt(output: &str) -> Vec<String> {
    let all = distinct_lines(output);
    let telling: Vec<_> =
        all.iter().copied().filter(|(line, _)| !BOILERPLATE.is_match(line)).collect();
    let (lines, counts): (Vec<&str>, Vec<usize>) =
        if telling.is_empty() { all } else { telling }.into_iter().unzip();
    let shown = choose(&lines).into_iter().map(|index| match counts[index] {
        1 => clip(lines[index], MAX_LINE_BYTES),
        count => {
            let times = format!(" ({count} times)");
            clip(lines[index], MAX_LINE_BYTES - times.len()) + &times
        }
    });
    shown.collect()
}

/// Each line where it first occurs, with how often it does.
fn distinct_lines(output: &str) -> Vec<(&str, usize)> {
    let steady = steady(output);
    let mut positions: HashMap<&str, usize> = HashMap::new();
    let mut lines: Vec<(&str, usize)> = Vec::new();
    for (line, key) in output.lines().zip(steady.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let position = *positions.entry(key.trim_end()).or_insert(lines.len());
        match lines.get_mut(position) {
            Some((_, count)) => *count += 1,
            None => lines.push((line.trim_end(), 1)),
        }
    }
    lines
}

fn choose(lines: &[&str]) -> BTreeSet<usize> {
    let tail = |count: usize| (lines.len().saturating_sub(count)..lines.len()).collect();
    let telling = |&index: &usize| lines.get(index).is_some_and(|line| !PASSING.is_match(line));
    let errors: Vec<usize> = (0..lines.len())
        .filter(|&index| ERROR.is_match(lines[index]))
        .filter(telling)
        .take(MAX_LINES / 3)
        .collect();
    if errors.is_empty() || lines.len() <= MAX_LINES {
        return tail(MAX_LINES);
    }
    let after = (0..=LINES_AFTER_ERROR)
        .flat_map(|distance| errors.iter().map(move |index| index + distance));
    let before = errors.iter().map(|index| index.saturating_sub(1));
    let mut chosen: BTreeSet<usize> = tail(TAIL);
    for index in after.chain(before).filter(telling) {
        if chosen.len() < MAX_LINES {
            chosen.insert(index);
        }
    }
    chosen
}
