//! An edit in a few words: "340, now 360".

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use super::code::{Code, TokenKind};
use crate::text;

const MOST_PIECES: usize = 2;
const PIECE_BYTES: usize = 70;
/// Differences that are this close read better as one.
const GAP_TOKENS: usize = 2;

/// The ranges of indexes that differ between two lists, old and new.
pub fn differences<T: Eq + std::hash::Hash + Ord>(
    old: &[T],
    new: &[T],
    gap: usize,
) -> Vec<(Range<usize>, Range<usize>)> {
    // Past the deadline the result is coarser, but still right.
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let mut found: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let mut at = (0, 0);
    for op in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
        let end = (at.0 + op.old_range().len(), at.1 + op.new_range().len());
        match found.last_mut() {
            _ if matches!(op, DiffOp::Equal { .. }) => {}
            Some(last) if at.0 - last.0.end <= gap => {
                last.0.end = end.0;
                last.1.end = end.1;
            }
            _ => found.push((at.0..end.0, at.1..end.1)),
        }
        at = end;
    }
    found
}

/// The differences that say most: replaced values first, then what was taken out.
pub fn describe(old: (&Code, &Range<usize>), new: (&Code, &Range<usize>)) -> String {
    fn spellings<'a>((code, range): (&'a Code, &Range<usize>)) -> Vec<&'a str> {
        code.tokens(range).iter().map(|token| code.spelling(token)).collect()
    }
    let piece = |(code, range): (&Code, &Range<usize>), indexes: Range<usize>| {
        let tokens = &code.tokens(range)[indexes];
        let written = code.slice(&(tokens.first()?.range.start..tokens.last()?.range.end));
        let is_value = |kind| matches!(kind, TokenKind::Number | TokenKind::Text);
        let has_value = tokens.iter().any(|token| is_value(token.kind));
        let shown = text::clip(&text::squeeze(written), PIECE_BYTES);
        Some((if tokens.len() == 1 && has_value { shown } else { format!("`{shown}`") }, has_value))
    };
    let mut pieces: Vec<(u8, String)> = Vec::new();
    for (from, to) in differences(&spellings(old), &spellings(new), GAP_TOKENS) {
        let described = match (piece(old, from), piece(new, to)) {
            (Some((from, true)), Some((to, _))) => (0, format!("{from}, now {to}")),
            (Some((from, _)), Some((to, _))) => (2, format!("{from}, now {to}")),
            (Some((from, _)), None) => (1, format!("{from} removed")),
            (None, Some((to, _))) => (3, format!("{to} added")),
            (None, None) => continue,
        };
        if !pieces.contains(&described) {
            pieces.push(described);
        }
    }
    pieces.sort_by_key(|(rank, _)| *rank);
    let shown: Vec<&str> = pieces.iter().take(MOST_PIECES).map(|(_, it)| it.as_str()).collect();
    match pieces.len() {
        0 => "its layout or comments changed".into(),
        1..=MOST_PIECES => shown.join("; "),
        _ => format!("{}; …", shown.join("; ")),
    }
}

#[cfg(test)]
mod tests {
    use super::{Code, describe};

    #[test]
    fn the_edit_that_matters_shows_through_a_formatter_run() {
        for (old, new, expected) in [
            ("eq(fare('B'), 340)", "eq(\n  fare(\"B\"),\n  360,\n);", "340, now 360"),
            ("f(1)\ncheck(a.b)\ng(2)", "f(1)\ng(2)", "`check(a.b)` removed"),
            ("f(x)", "f(x); f(x)", "`f(x)` added"),
        ] {
            let [old, new] = [old, new].map(|text| Code::new(b"js", text.to_owned()));
            assert_eq!(describe((&old, &old.all()), (&new, &new.all())), expected);
        }
    }
}
