//! The most telling lines of output that no reader understands.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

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
/// such line, the tail.
pub fn excerpt(output: &str) -> Vec<String> {
    let mut all: Vec<&str> =
        output.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    all.dedup();
    let telling: Vec<&str> =
        all.iter().copied().filter(|line| !BOILERPLATE.is_match(line)).collect();
    let lines = if telling.is_empty() { all } else { telling };
    choose(&lines).into_iter().map(|index| clip(lines[index], MAX_LINE_BYTES)).collect()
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
