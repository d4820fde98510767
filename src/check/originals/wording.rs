//! An edit in a few words: "340, now 360".

use std::ops::Range;

use super::code::{Code, TokenKind};
use crate::check::differences::differences;
use crate::process::secrets;
use crate::text;

const MOST_PIECES: usize = 2;
const PIECE_BYTES: usize = 70;
/// Differences that are this close read better as one.
const GAP_TOKENS: usize = 2;

type Piece<'a> = (&'a Code, &'a Range<usize>);

/// The differences that say most: replaced values first, then what was taken out.
pub fn describe(old: Piece, new: Piece) -> String {
    let [before, now] = [old, new].map(|(code, range)| code.all_spellings(range));
    let mut found = differences(&before, &now, GAP_TOKENS);
    if found.is_empty() && !old.0.language.is_plain() {
        // Only comments differ, as when the output that an example expects is edited.
        let [old, new] =
            [old, new].map(|(code, range)| Code::new(b"", code.slice(range).to_owned()));
        return describe((&old, &old.all()), (&new, &new.all()));
    }
    let only_brackets = |tokens: &[&str]| tokens.iter().all(|it| ["(", ")", "\\"].contains(it));
    if found.len() > 1 {
        found.retain(|(from, to)| {
            !only_brackets(&before[from.clone()]) || !only_brackets(&now[to.clone()])
        });
    }
    let mut pieces: Vec<(u8, String)> = Vec::new();
    for (from, to) in found {
        let (from, to) = with_whole_operator(&before, &now, from, to);
        let from = if to.is_empty() { at_line_start(old, &before, from) } else { from };
        let to = if from.is_empty() { at_line_start(new, &now, to) } else { to };
        // A test's title, or its docstring.
        let is_title = from.len() == 1
            && before[from.start].contains(' ')
            && (from.start <= 4 || before[..from.start].ends_with(&[")", ":"]));
        // Of two long texts, the parts that differ.
        if let ([was], [is]) = (&before[from.clone()], &now[to.clone()])
            && was.len() > PIECE_BYTES / 2
            && is.len() > PIECE_BYTES / 2
            && !is_title
            && !old.0.language.is_plain()
        {
            let [was, is] = [was, is].map(|it| Code::new(b"", (*it).to_owned()));
            pieces.push((0, describe((&was, &was.all()), (&is, &is.all()))));
            continue;
        }
        let described = match (quote(old, from), quote(new, to)) {
            (Some((from, _)), Some((to, _))) if is_title => (4, format!("{from}, now {to}")),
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
    if pieces.len() > 1 {
        if let Some(line) = as_one_line(old, new).filter(|_| pieces.iter().any(|it| it.0 > 0)) {
            return line;
        }
        pieces.retain(|(rank, _)| *rank < 4);
    }
    pieces.sort_by_key(|(rank, _)| *rank);
    let shown: Vec<&str> = pieces.iter().take(MOST_PIECES).map(|(_, it)| it.as_str()).collect();
    match pieces.len() {
        0 => "its layout changed".into(),
        1..=MOST_PIECES => shown.join("; "),
        _ => format!("{}; …", shown.join("; ")),
    }
}

/// Each sign is a token, but "`==`, now `>=`" must not read "`=`, now `>`".
fn with_whole_operator(
    before: &[&str],
    now: &[&str],
    from: Range<usize>,
    to: Range<usize>,
) -> (Range<usize>, Range<usize>) {
    let is_sign = |token: &&str| ["=", "!", "<", ">"].contains(token);
    if !before[from.clone()].iter().chain(&now[to.clone()]).all(is_sign) {
        return (from, to);
    }
    let is_shared_sign = |(old, new): &(&&str, &&str)| old == new && is_sign(old);
    let earlier = before[..from.start].iter().rev().zip(now[..to.start].iter().rev());
    let earlier = earlier.take_while(is_shared_sign).count();
    let later = before[from.end..].iter().zip(&now[to.end..]).take_while(is_shared_sign).count();
    (from.start - earlier..from.end + later, to.start - earlier..to.end + later)
}

/// The tokens as written, and whether they hold a value.
fn quote((code, range): Piece, indexes: Range<usize>) -> Option<(String, bool)> {
    let tokens = &code.tokens(range)[indexes];
    let start = tokens.first()?.range.start;
    let has_value = tokens.iter().any(|it| matches!(it.kind, TokenKind::Number | TokenKind::Text));
    if secrets::is_secret_line(code.line_at(start)) {
        return Some(("a value".into(), has_value));
    }
    let shown =
        text::clip(&text::squeeze(code.slice(&(start..tokens.last()?.range.end))), PIECE_BYTES);
    Some((if tokens.len() == 1 && has_value { shown } else { format!("`{shown}`") }, has_value))
}

/// An added or removed run can slide over the tokens that it repeats. Whole lines read best.
fn at_line_start((code, range): Piece, spellings: &[&str], run: Range<usize>) -> Range<usize> {
    let starts_line = |run: &Range<usize>| {
        let token = &code.tokens(range)[run.start].range;
        code.lines_in(token).first().is_some_and(|line| line.range.start == token.start)
    };
    let earlier = |run: &Range<usize>| {
        let start =
            run.start.checked_sub(1).filter(|start| spellings[*start] == spellings[run.end - 1])?;
        Some(start..run.end - 1)
    };
    std::iter::successors(Some(run.clone()), earlier).find(starts_line).unwrap_or(run)
}

/// Both versions of the only line that differs, if they are short.
fn as_one_line(old: Piece, new: Piece) -> Option<String> {
    let [before, now] = [old, new].map(|(code, range)| {
        code.lines_in(range).iter().map(|line| code.slice(&line.range)).collect::<Vec<_>>()
    });
    let [(from, to)] = &differences(&before, &now, 0)[..] else {
        return None;
    };
    let ([from], [to]) = (&before[from.clone()], &now[to.clone()]) else {
        return None;
    };
    let is_shown = |line: &str| line.len() <= 2 * PIECE_BYTES && !secrets::is_secret_line(line);
    (is_shown(from) && is_shown(to)).then(|| format!("`{from}`, now `{to}`"))
}

#[cfg(test)]
mod tests {
    use super::{Code, describe};

    #[test]
    fn the_edit_that_matters_shows_through_a_formatter_run() {
        for (old, new, expected) in [
            ("eq(fare('B'), 340)", "eq(\n  fare(\"B\"),\n  360,\n);", "340, now 360"),
            ("f(1)\ncheck(a.b)\ng(2)", "f(1)\ng(2)", "`check(a.b)` removed"),
            ("is(a[1], 2)\nis(a[3], 4)", "is(a[3], 4)", "`is(a[1], 2)` removed"),
            ("equal(f(1), 2)", "ok(f(1))", "`equal(f(1), 2)`, now `ok(f(1))`"),
            ("ok(f(1) == 2)", "ok(f(1) >= 2)", "`==`, now `>=`"),
            ("ok(f(1) < 2)", "ok(f(1) <= 2)", "`<`, now `<=`"),
            ("ok(f(1) === 2)", "ok(f(1) !== 2)", "`===`, now `!==`"),
            ("f(x)", "f(x); f(x)", "`f(x)` added"),
        ] {
            let [old, new] = [old, new].map(|text| Code::new(b"js", text.to_owned()));
            assert_eq!(describe((&old, &old.all()), (&new, &new.all())), expected);
        }
    }
}
