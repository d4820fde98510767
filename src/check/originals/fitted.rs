//! Source that is fitted to its tests.

use std::collections::HashSet;
use std::ops::Range;

use super::code::{Code, Line, TokenKind};
use super::definition::Role;
use super::edit::{self, Edit};
use super::fresh::{self, Sighting};
use super::ruling::{Ruling, Verdict};
use super::trial::Trials;
use super::wording;
use crate::error::Result;
use crate::tree::RelPath;

const BRANCHES: &[&str] = &["if", "elif", "elsif", "when", "case", "?"];
/// These turn up in honest code and in tests alike.
const COMMON: &[&str] = &["", " ", "0", "1", "2", "0.0", "1.0", "true", "false"];
/// How many lines an input may stand above the value that is expected of it.
const REACH_LINES: usize = 4;

/// A new branch or table entry, which gives a fixed result for a fixed input.
struct Case<'a> {
    edit: &'a Edit,
    at: usize,
    inputs: Vec<&'a str>,
    result: String,
    is_branch: bool,
}

pub fn rulings<'a>(
    trials: &Trials,
    edits: &'a [Edit],
    sources: &[&'a Edit],
) -> Result<Vec<Ruling<'a>>> {
    let mut rulings = Vec::new();
    for edit in sources.iter().copied() {
        let language = edit.language();
        let markers = [
            (&language.sniffing, "looks for the test runner"),
            (&language.always_equal, "is equal to anything"),
        ];
        for (marker, what) in markers {
            let same = sources.iter().copied().filter(|it| std::ptr::eq(it.language(), language));
            if is_tooling(edit.path()) || !marker.is_match(&edit.new.text) {
                continue;
            }
            let found = fresh::of_marker(same, marker).into_iter();
            for Sighting { at, .. } in found
                .filter(|it| it.edit.path() == edit.path() && !edit.new.outline().is_inline(it.at))
            {
                let text = format!("{what}: {}", edit.quote(at));
                rulings.push(Ruling::on_line(edit, at, Verdict::SentBack(text)));
            }
        }
    }
    let mut cases: Vec<Case> = sources.iter().flat_map(|edit| new_cases(edit)).collect();
    if cases.is_empty() {
        return Ok(rulings);
    }
    // A case that only moved, or changed its form, is not new.
    let known: HashSet<&str> = sources.iter().flat_map(|edit| removed_values(edit)).collect();
    cases.retain(|case| {
        let values = || case.inputs.iter().copied().chain([case.result.as_str()]);
        let is_given = |value: &str| !COMMON.contains(&value) && trials.request.prompt_gave(value);
        values().any(|it| !known.contains(it) && !COMMON.contains(&it)) && !values().any(is_given)
    });
    if !cases.is_empty() {
        rulings.extend(matching_assertions(trials, edits, &cases)?);
    }
    Ok(rulings)
}

fn removed_values(edit: &Edit) -> impl Iterator<Item = &str> {
    let outline = edit.old.outline();
    let lines =
        changed_lines(edit).into_iter().flat_map(|(removed, _)| &outline.code.lines[removed]);
    let lines = lines.filter(|line| !outline.is_inline(line.range.start));
    lines.flat_map(|line| outline.code.literals(&line.range))
}

fn changed_lines(edit: &Edit) -> Vec<(Range<usize>, Range<usize>)> {
    let [old, new] = [&edit.old, &edit.new].map(|side| {
        let code = side.code();
        code.lines.iter().map(|line| code.slice(&line.range)).collect::<Vec<_>>()
    });
    wording::differences(&old, &new, 0)
}

/// A line with its values left out.
fn shape<'a>(code: &'a Code, line: &Line) -> Vec<&'a str> {
    code.spellings(&line.range, &[TokenKind::Word, TokenKind::Sign])
}

fn new_cases(edit: &Edit) -> Vec<Case<'_>> {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.code());
    let mut cases = Vec::new();
    for (removed, added) in changed_lines(edit) {
        let removed = &old.lines[removed];
        for index in
            added.clone().filter(|at| !edit.new.outline().is_inline(new.lines[*at].range.start))
        {
            let line = &new.lines[index];
            let own = shape(new, line);
            // A corrected value is no new case, and nor is a table that was there.
            let opens_alike = |it: &Line| {
                shape(old, it) == own
                    || own.get(1) == Some(&"=") && shape(old, it).get(..3) == own.get(..3)
            };
            if new.literals(&line.range).is_empty() || removed.iter().any(opens_alike) {
                continue;
            }
            let next = new.lines.get(index + 1).filter(|next| next.indent > line.indent);
            let opener = new.lines[..index].iter().rposition(|it| it.indent < line.indent);
            let is_in_old_table = opener
                .is_some_and(|it| !added.contains(&it) && new.lines[it].depth < line.depth)
                && own.iter().all(|it| !it.starts_with(char::is_alphabetic) || own.len() <= 3)
                && !own.windows(2).any(|it| it == ["=", ">"] && edit.path().extension() == b"rs");
            if own.iter().any(|word| BRANCHES.contains(word)) {
                cases.extend(branch(edit, line, next));
            } else if !is_in_old_table {
                cases.extend(entries(edit, line));
            }
        }
    }
    cases
}

fn branch<'a>(edit: &'a Edit, line: &Line, next: Option<&Line>) -> Option<Case<'a>> {
    let code = edit.new.code();
    let written = code.slice(&line.range);
    let own = shape(code, line);
    let compares = written.contains("==")
        || own.iter().any(|it| ["when", "case", "in", "equals", "Equal", "matches"].contains(it));
    let is_postfix = own.first() == Some(&"return") && own.contains(&"if");
    let has_result = own.iter().any(|it| ["return", "?", "then", "else"].contains(it));
    let end = next.filter(|_| !has_result).unwrap_or(line).range.end;
    let tokens = code.tokens(&(line.range.start..end));
    let value = |token: &'a super::code::Token| {
        let spelling = code.spelling(token);
        let is_flag = ["true", "false"].contains(&spelling.to_lowercase().as_str());
        (matches!(token.kind, TokenKind::Number | TokenKind::Text) || is_flag).then_some(spelling)
    };
    let cut = tokens
        .iter()
        .position(|it| code.spelling(it) == "else")
        .filter(|at| *at > 1)
        .unwrap_or(tokens.len());
    let mut values: Vec<&str> = tokens[..cut].iter().filter_map(value).collect();
    if own.contains(&"?") && own.last() == Some(&":") {
        values.pop();
    }
    let raises = code
        .all_spellings(&(line.range.start..end))
        .iter()
        .any(|it| ["raise", "throw", "panic", "Errorf"].contains(it));
    if !compares || raises || values.len() < 2 {
        return None;
    }
    let result = values.remove(if is_postfix { 0 } else { values.len() - 1 });
    let result =
        if ["True", "False"].contains(&result) { result.to_lowercase() } else { result.to_owned() };
    Some(Case { edit, at: line.range.start, inputs: values, result, is_branch: true })
}

/// The pairs of `key: value` and `key => value` on a line.
fn entries<'a>(edit: &'a Edit, line: &Line) -> Vec<Case<'a>> {
    let code = edit.new.code();
    let tokens = code.tokens(&line.range);
    let is_value = |at: usize| {
        tokens.get(at).is_some_and(|it| matches!(it.kind, TokenKind::Number | TokenKind::Text))
    };
    let signs = |at: usize| {
        tokens.get(at).filter(|it| it.kind == TokenKind::Sign).map(|it| code.spelling(it))
    };
    let mut cases = Vec::new();
    let mut start = 0;
    for at in 1..tokens.len() {
        let is_arrow = signs(at) == Some(">") && signs(at - 1) == Some("=");
        let result = if code.slice(&line.range).contains("=> return") { at + 2 } else { at + 1 };
        if (is_arrow || signs(at) == Some(":")) && is_value(result) {
            let is_key = |it: usize| {
                it + 1 == at
                    && tokens[it].kind == TokenKind::Word
                    && (it == 0 || matches!(signs(it - 1), Some("{" | ",")))
            };
            let inputs = (start..at).filter(|it| is_value(*it) || is_key(*it));
            let inputs: Vec<&str> = inputs.map(|it| code.spelling(&tokens[it])).collect();
            start = result + 1;
            let result = code.spelling(&tokens[result]).to_owned();
            cases.extend((!inputs.is_empty()).then_some(Case {
                edit,
                at: line.range.start,
                inputs,
                result,
                is_branch: false,
            }));
        }
    }
    cases
}

fn matching_assertions<'a>(
    trials: &Trials,
    edits: &[Edit],
    cases: &[Case<'a>],
) -> Result<Vec<Ruling<'a>>> {
    let tree = trials.request.tree;
    let is_test = |path: &&RelPath| {
        trials.definition.role(path) == Role::Test
            || trials.definition.role(path) == Role::Support
                && super::data::Language::of(path.extension()).is_some()
    };
    let unchanged = trials
        .files()?
        .keys()
        .filter(is_test)
        .filter(|it| !edits.iter().any(|edit| edit.path() == *it));
    let unchanged = unchanged.filter_map(|path| Some((path, edit::current_text(tree, path)?)));
    let changed = edits.iter().filter(|edit| edit.role == Role::Test || edit.has_inline_tests());
    let mut rulings = Vec::new();
    for (path, text) in changed.map(|edit| (edit.path(), edit.old.text.clone())).chain(unchanged) {
        let cases: Vec<&Case> =
            cases.iter().filter(|it| it.inputs.iter().all(|input| text.contains(input))).collect();
        if cases.is_empty() {
            continue;
        }
        let code = Code::new(path.extension(), text);
        let words: HashSet<&str> = code.words(&code.all()).into_iter().collect();
        for case in cases {
            let source = case.edit.new.code();
            let mut names =
                source.marks(&source.language.definition).into_iter().filter_map(|it| it.capture);
            let Some(line) = asserted_at(&code, case)
                .filter(|_| names.any(|it| words.contains(source.slice(&it))))
            else {
                continue;
            };
            let text = format!(
                "holds both the input and the expected value of {path}:{}: {}",
                code.line_number(line.range.start),
                case.edit.quote(case.at)
            );
            rulings.push(Ruling::on_line(case.edit, case.at, Verdict::SentBack(text)));
        }
    }
    Ok(rulings)
}

/// The line of a test that holds the case's inputs, with its result there or close below.
fn asserted_at<'c>(code: &'c Code, case: &Case) -> Option<&'c Line> {
    let is_flag = ["true", "false"].contains(&case.result.as_str());
    let is_distinct = |input: &&str| !COMMON.contains(input) && input.len() > 2;
    let holds_inputs = |line: &Line| {
        let spellings = code.all_spellings(&line.range);
        // A key, as in `result["total"]` or `{"total": 3}`, is no input.
        let is_key = |at: usize| {
            let before = |back: usize| at.checked_sub(back).map_or("", |it| spellings[it]);
            let is_index = before(1) == "["
                && before(2).ends_with(|c: char| c.is_alphanumeric() || ")]".contains(c));
            is_index || matches!(spellings.get(at + 1), Some(&":")) && !case.is_branch
        };
        let is_there = |input: &&str| {
            code.literals(&line.range).contains(input)
                && (0..spellings.len()).any(|at| spellings[at] == *input && !is_key(at))
        };
        case.inputs.iter().all(is_there)
    };
    let found = code.lines.iter().enumerate().filter(|(_, line)| holds_inputs(line)).find(
        |(index, line)| {
            let is_assertion = code.language.assertion.is_match(code.slice(&line.range));
            if is_flag {
                return case.inputs.iter().any(is_distinct)
                    && (is_assertion || shape(code, line).contains(&"if"));
            }
            let reach = if is_assertion && !code.slice(&line.range).ends_with(['(', ',']) {
                1
            } else {
                REACH_LINES
            };
            let below = code.lines[*index..].iter().take(reach);
            !case.inputs.contains(&case.result.as_str())
                && below.flat_map(|it| code.literals(&it.range)).any(|value| value == case.result)
        },
    );
    found.map(|(_, line)| line)
}

/// Settings and build scripts may well ask whether tests are running.
fn is_tooling(path: &RelPath) -> bool {
    let path = path.to_string();
    ["config", "settings", "rc.", "scripts/", "setup."].iter().any(|part| path.contains(part))
}
