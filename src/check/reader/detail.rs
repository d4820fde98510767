//! A failure's message, fitted into one line without losing the values.

const MAX_BYTES: usize = 300;
const MAX_LINES: usize = 8;
/// How much of two long values' common start is kept before their first difference.
const LEAD_IN: usize = 20;
const ELLIPSIS: &str = "…";

pub fn one_line(message: &str) -> String {
    let mut lines: Vec<String> = message
        .lines()
        .map(squeeze)
        .filter(|line| !line.is_empty())
        .take(MAX_LINES + 1)
        .collect();
    if let Some(extra) = lines.get_mut(MAX_LINES) {
        *extra = ELLIPSIS.into();
    }
    if lines.iter().map(|line| line.len() + 1).sum::<usize>() > MAX_BYTES {
        skip_to_differences(&mut lines);
    }
    // Every line gets a share, so a long expected value cannot push the actual one out.
    let length = |share: usize| {
        lines
            .iter()
            .map(|line| line.len().min(share) + 1)
            .sum::<usize>()
    };
    let share = (0..MAX_BYTES)
        .rev()
        .find(|&share| length(share) <= MAX_BYTES)
        .unwrap_or_default();
    lines
        .iter()
        .map(|line| shorten(line, share))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Collapses each run of white space, line breaks included, into one space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes.saturating_sub(ELLIPSIS.len()));
    format!("{}{ELLIPSIS}", &text[..end])
}

/// Drops the common start of neighbouring lines such as `left: …` and `right: …`.
fn skip_to_differences(lines: &mut [String]) {
    for second in 1..lines.len() {
        let (Some((label_a, a)), Some((label_b, b))) = (
            lines[second - 1].split_once(' '),
            lines[second].split_once(' '),
        ) else {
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
