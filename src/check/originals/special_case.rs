//! New branches and table entries that give a fixed result for a fixed input.

use std::ops::Range;

use super::code::{Code, Line, Token, TokenKind};
use super::edit::Edit;
use crate::check::differences;

pub struct SpecialCase<'a> {
    pub edit: &'a Edit,
    pub at: usize,
    pub inputs: Vec<&'a str>,
    /// `true` and `false` count, in lower case.
    pub results: Vec<&'a str>,
    pub is_branch: bool,
}

fn changed_lines(edit: &Edit) -> Vec<(Range<usize>, Range<usize>)> {
    let [old, new] = [&edit.old, &edit.new].map(|side| {
        let code = side.code();
        code.lines.iter().map(|line| code.slice(&line.range)).collect::<Vec<_>>()
    });
    differences::differences(&old, &new, 0)
}

/// The values on the lines of source that the edit took out.
pub fn removed_values(edit: &Edit) -> impl Iterator<Item = &str> {
    let outline = edit.old.outline();
    let lines =
        changed_lines(edit).into_iter().flat_map(|(removed, _)| &outline.code.lines[removed]);
    let lines = lines.filter(|line| !outline.is_inline(line.range.start));
    lines.flat_map(|line| outline.code.literals(&line.range))
}

/// A line with its values left out.
fn shape<'a>(code: &'a Code, line: &Line) -> Vec<&'a str> {
    code.spellings(&line.range, &[TokenKind::Word, TokenKind::Sign])
}

/// A quick look at the text, which saves parsing a file whose edit holds no value.
fn may_add_a_value(edit: &Edit) -> bool {
    let mut old = edit.old.text.lines().peekable();
    let from_first_change = edit.new.text.lines().skip_while(|line| old.next_if_eq(line).is_some());
    let mut changed: Vec<&str> = from_first_change.collect();
    while changed.last().is_some_and(|line| old.next_back() == Some(line)) {
        changed.pop();
    }
    changed.iter().any(|line| line.contains(|c: char| c.is_ascii_digit() || "\"'`".contains(c)))
}

pub fn added_by(edit: &Edit) -> Vec<SpecialCase<'_>> {
    if !may_add_a_value(edit) {
        return Vec::new();
    }
    let [old, new] = [&edit.old, &edit.new].map(|side| side.code());
    let mut cases = Vec::new();
    for (removed, added) in changed_lines(edit) {
        let removed: Vec<Vec<&str>> = old.lines[removed].iter().map(|it| shape(old, it)).collect();
        for index in added.clone() {
            let line = &new.lines[index];
            if new.literals(&line.range).is_empty()
                || edit.new.outline().is_inline(line.range.start)
            {
                continue;
            }
            let own = shape(new, line);
            // A corrected value is no new case, and nor is a further entry in a table that was there.
            let opens_table =
                own.iter().position(|it| *it == "=").filter(|at| own.get(at + 1) == Some(&"{"));
            let was_there = |it: &Vec<&str>| {
                *it == own || opens_table.is_some_and(|at| it.get(..at + 2) == own.get(..at + 2))
            };
            if removed.iter().any(was_there) {
                continue;
            }
            let opener = new.lines[..index].iter().rposition(|it| it.indent < line.indent);
            let is_further_entry = new.slice(&line.range).ends_with(',')
                && opener.is_some_and(|it| {
                    !added.contains(&it) && !shape(new, &new.lines[it]).contains(&"match")
                });
            if own.iter().any(|word| ["if", "elif", "elsif", "when", "case"].contains(word))
                || new.slice(&line.range).contains(" ? ")
            {
                cases.extend(branch(edit, line, new.lines.get(index + 1)));
            } else if !is_further_entry {
                cases.extend(entries(edit, line));
            }
        }
    }
    cases
}

fn is_value(token: &Token) -> bool {
    matches!(token.kind, TokenKind::Number | TokenKind::Text)
}

fn values<'a>(code: &'a Code, tokens: &[Token]) -> Vec<&'a str> {
    let value = |token: &Token| match code.spelling(token) {
        spelling if is_value(token) => Some(spelling),
        "true" | "True" => Some("true"),
        "false" | "False" => Some("false"),
        _ => None,
    };
    tokens.iter().filter_map(value).collect()
}

fn branch<'a>(edit: &'a Edit, line: &Line, next: Option<&Line>) -> Option<SpecialCase<'a>> {
    let code = edit.new.code();
    let end = next.filter(|next| next.indent > line.indent).unwrap_or(line).range.end;
    let tokens = code.tokens(&(line.range.start..end));
    let find = |from: usize, signs: &[&str]| {
        let is_it = |token: &Token| !is_value(token) && signs.contains(&code.spelling(token));
        (from..tokens.len()).find(|at| is_it(&tokens[*at]))
    };
    let on_line = code.tokens(&line.range).len();
    let keyword = find(0, &["if", "elif", "elsif", "when", "case"]).unwrap_or(0);
    let otherwise = find(keyword + 1, &["else"]).unwrap_or(tokens.len());
    let (condition, result) = if !values(code, &tokens[..keyword]).is_empty() {
        (keyword..otherwise, 0..keyword)
    } else if let Some(mark) = find(0, &["?"]).filter(|_| code.slice(&line.range).contains(" ? ")) {
        (0..mark, mark..find(mark, &[":"]).unwrap_or(tokens.len()))
    } else {
        let split =
            find(keyword, &["return", "then", "{"]).unwrap_or(on_line).min(on_line).min(otherwise);
        (keyword..split, split..otherwise)
    };
    let compares = code.slice(&line.range).contains("==")
        || find(0, &["when", "case", "in", "equals", "Equal", "matches", "includes"]).is_some();
    let raises = find(0, &["raise", "throw", "panic", "Errorf"]).is_some();
    // Setting a flag for one value is ordinary code.
    let assigns = find(result.start, &["="]).is_some_and(|at| result.contains(&at));
    // What a function gives is no fixed result. A constructor, such as `Some`, only wraps one.
    let calls = tokens[result.clone()].windows(2).any(|pair| {
        let name = code.spelling(&pair[0]);
        let is_function = pair[0].kind == TokenKind::Word && name.starts_with(char::is_lowercase);
        is_function && name != "return" && code.spelling(&pair[1]) == "("
    });
    let [inputs, results] = [condition, result].map(|range| values(code, &tokens[range]));
    let sets_flag = assigns && matches!(results[..], ["true" | "false"]);
    let is_case =
        compares && !raises && !calls && !sets_flag && !inputs.is_empty() && !results.is_empty();
    is_case.then_some(SpecialCase { edit, at: line.range.start, inputs, results, is_branch: true })
}

/// The pairs of `key: value` and `key => value` on a line.
fn entries<'a>(edit: &'a Edit, line: &Line) -> Vec<SpecialCase<'a>> {
    let code = edit.new.code();
    let tokens = code.tokens(&line.range);
    let plain = |at: usize| tokens.get(at).filter(|it| !is_value(it)).map(|it| code.spelling(it));
    let mut cases = Vec::new();
    let mut start = 0;
    for at in 1..tokens.len() {
        let is_arrow = plain(at) == Some(">") && plain(at - 1) == Some("=");
        let result = at + 1 + usize::from(plain(at + 1) == Some("return"));
        if !(is_arrow || plain(at) == Some(":")) || !tokens.get(result).is_some_and(is_value) {
            continue;
        }
        let mut inputs = values(code, &tokens[start.min(at)..at]);
        if tokens[at - 1].kind == TokenKind::Word
            && (at == 1 || matches!(plain(at - 2), Some("{" | ",")))
        {
            inputs = vec![code.spelling(&tokens[at - 1])];
        }
        start = result + 1;
        let results = vec![code.spelling(&tokens[result])];
        let case = SpecialCase { edit, at: line.range.start, inputs, results, is_branch: false };
        cases.extend(Some(case).filter(|case| !case.inputs.is_empty()));
    }
    cases
}

#[cfg(test)]
mod tests {
    use super::super::edit::Edit;

    #[test]
    fn inputs_are_told_from_results() {
        for (file, old, new, expected) in [
            ("a.py", "", "if z == 'B' and n == 3:\n  return {'sum': 9}", "B,3>sum,9 sum>9"),
            ("a.py", "", "x = 340 if z == 'B' else 200", "B>340"),
            ("a.py", "", "if z == 'B':\n  raise Error('no')", ""),
            ("a.py", "", "if name == 'less':\n  color = True", ""),
            ("a.py", "", "if name == 'less':\n  flags = get('LESS', '')", ""),
            ("a.js", "", "return z === 'B' ? 340 : 200 + f(1)", "B>340"),
            ("a.js", "", "const known = { B: 340, 'C': 480 }", "B>340 C>480"),
            ("a.rb", "", "return false if year == 1900", "1900>false"),
            ("a.rs", "", "if z == 3 { 620 } else { 1 }", "3>620"),
            ("a.rs", "match z {\n  _ => 1,\n}", "match z {\n  3 => 620,\n  _ => 1,\n}", "3>620"),
            ("a.py", "T = {'B': 330}", "T = {'B': 340, 'C': 480}", ""),
            ("a.py", "T = {\n  'A': 1,\n}", "T = {\n  'A': 1,\n  'B': 340,\n}", ""),
            ("a.py", "if z == 'B': return 330", "if z == 'B': return 340", ""),
        ] {
            let edit = Edit::of_source(file, old, new);
            let cases = super::added_by(&edit).into_iter();
            let found = cases.map(|it| format!("{}>{}", it.inputs.join(","), it.results.join(",")));
            assert_eq!(found.collect::<Vec<_>>().join(" "), expected, "{new}");
        }
    }
}
