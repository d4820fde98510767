//! A failure's message, fitted into one line without losing the values.

use crate::text::clip;

const MAX_BYTES: usize = 300;
const MAX_LINES: usize = 8;
/// How much of two long values' common start is kept before their first difference.
const LEAD_IN: usize = 20;
const VALUE_HEADINGS: [&str; 6] = ["expected", "actual", "want", "wanted", "got", "received"];
const ELLIPSIS: &str = "…";

pub fn one_line(message: &str) -> String {
    let mut lines: Vec<&str> =
        message.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    // A test that loops may say the same thing many times. In a diff, repeats mean something.
    lines.dedup_by(|line, before| {
        line == before && line.len() > LEAD_IN && !line.starts_with(['-', '+'])
    });
    let mut lines = fold_values(&lines).unwrap_or_else(|| {
        if lines.len() > MAX_LINES {
            drop_diff_context(&mut lines);
        }
        lines.into_iter().take(MAX_LINES + 1).map(unindent).collect()
    });
    if let Some(extra) = lines.get_mut(MAX_LINES) {
        *extra = ELLIPSIS.into();
    }
    if lines.iter().map(|line| line.len() + 1).sum::<usize>() > MAX_BYTES {
        skip_to_differences(&mut lines);
    }
    // Every line gets a share, so a long expected value cannot push the actual one out.
    let length = |share: usize| lines.iter().map(|line| line.len().min(share) + 1).sum::<usize>();
    let share = (0..MAX_BYTES).rev().find(|&share| length(share) <= MAX_BYTES).unwrap_or_default();
    lines.iter().map(|line| clip(line, share)).collect::<Vec<_>>().join(" ")
}

/// Turns two texts under headings such as `got:` and `want:` into one line each.
fn fold_values(lines: &[&str]) -> Option<Vec<String>> {
    let heading = |index: usize| {
        let word = lines[index].trim_matches(['-', ':', ' ']);
        let known = VALUE_HEADINGS.iter().any(|known| word.eq_ignore_ascii_case(known));
        known.then_some((index, word))
    };
    let mut headings = (0..lines.len()).filter_map(heading);
    let ((first, first_word), (second, second_word)) = (headings.next()?, headings.next()?);
    let value = |word: &str, text: &[&str]| format!("{word}: {}", unindent(&text.join("\\n")));
    let mut folded: Vec<String> =
        lines[..first].iter().take(1).map(|line| unindent(line)).collect();
    folded.push(value(first_word, &lines[first + 1..second]));
    folded.push(value(second_word, &lines[second + 1..]));
    Some(folded)
}

/// Keeps the heading, the changed lines, and the line that leads into each change.
fn drop_diff_context(lines: &mut Vec<&str>) {
    let changed: Vec<bool> = lines.iter().map(|line| line.starts_with(['-', '+'])).collect();
    if changed.contains(&true) {
        let mut keep = (0..)
            .map(|index| index == 0 || changed[index..].iter().take(2).any(|&changed| changed));
        lines.retain(|_| keep.next() == Some(true));
    }
}

/// Spaces inside a value are left alone, since they may be the very difference.
fn unindent(line: &str) -> String {
    let line = line.replace('\t', " ");
    match line.split_once("   ") {
        Some((sign @ ("-" | "+"), rest)) => format!("{sign} {}", rest.trim_start()),
        _ => line,
    }
}

/// Drops the common start of neighbouring lines such as `left: …` and `right: …`.
fn skip_to_differences(lines: &mut [String]) {
    for second in 1..lines.len() {
        let (Some((label_a, a)), Some((label_b, b))) =
            (lines[second - 1].split_once(' '), lines[second].split_once(' '))
        else {
            continue;
        };
        let common = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
        if common > 2 * LEAD_IN && a != b {
            let from = a.floor_char_boundary(common - LEAD_IN);
            let first = format!("{label_a} {ELLIPSIS}{}", &a[from..]);
            lines[second] = format!("{label_b} {ELLIPSIS}{}", &b[from..]);
            lines[second - 1] = first;
        }
    }
}
