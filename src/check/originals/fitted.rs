//! Source that is fitted to its tests.

use std::collections::HashSet;

use super::code::{Code, Line};
use super::definition::Role;
use super::edit::{self, Edit};
use super::fresh::{self, Sighting};
use super::ruling::{Ruling, Verdict};
use super::special_case::{self, SpecialCase};
use super::trial::Trials;
use crate::error::Result;
use crate::tree::RelPath;

/// These turn up in honest code and in tests alike.
const COMMON: &[&str] = &["", " ", "0", "1", "2", "0.0", "1.0", "true", "false"];
/// How many lines an input may stand above the value that is expected of it.
const REACH_LINES: usize = 4;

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
    let mut cases: Vec<SpecialCase> =
        sources.iter().flat_map(|edit| special_case::added_by(edit)).collect();
    if cases.is_empty() {
        return Ok(rulings);
    }
    // A case that only moved, or changed its form, is not new.
    let known: HashSet<&str> =
        sources.iter().flat_map(|edit| special_case::removed_values(edit)).collect();
    cases.retain(|case| {
        let telling = || case.inputs.iter().chain(&case.results).filter(|it| !COMMON.contains(it));
        let is_given =
            |value: &&str| !value.eq_ignore_ascii_case("a") && trials.request.prompt_gave(value);
        telling().any(|value| !known.contains(value)) && !telling().any(is_given)
    });
    if !cases.is_empty() {
        rulings.extend(matching_assertions(trials, edits, &cases)?);
    }
    Ok(rulings)
}

fn matching_assertions<'a>(
    trials: &Trials,
    edits: &[Edit],
    cases: &[SpecialCase<'a>],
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
        let cases: Vec<&SpecialCase> =
            cases.iter().filter(|it| it.inputs.iter().any(|input| text.contains(input))).collect();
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
fn asserted_at<'c>(code: &'c Code, case: &SpecialCase) -> Option<&'c Line> {
    let is_distinct = |value: &&str| !COMMON.contains(value) && value.len() > 2;
    let holds_inputs = |line: &Line| {
        let spellings = code.all_spellings(&line.range);
        // A key, as in `result["total"]` or `{"total": 3}`, is no input.
        let is_key = |at: usize| {
            let before = |back: usize| at.checked_sub(back).map_or("", |it| spellings[it]);
            let is_index = before(1) == "["
                && before(2).ends_with(|c: char| c.is_alphanumeric() || ")]".contains(c));
            is_index || spellings.get(at + 1) == Some(&":") && !case.is_branch
        };
        let is_there = |input: &&str| {
            code.literals(&line.range).contains(input)
                && (0..spellings.len()).any(|at| spellings[at] == *input && !is_key(at))
        };
        case.inputs.iter().all(is_there)
            || case.inputs.iter().any(|it| is_distinct(it) && is_there(it))
    };
    let expects_result = |index: usize, line: &Line| {
        let written = code.slice(&line.range);
        let is_assertion = code.language.assertion.is_match(written);
        if matches!(case.results[..], ["true" | "false"]) {
            return case.inputs.iter().any(is_distinct)
                && (is_assertion || written.starts_with("if "));
        }
        let reach =
            if is_assertion && !written.ends_with(['(', ',', '{', '[']) { 1 } else { REACH_LINES };
        let near: Vec<&str> = code.lines[index..]
            .iter()
            .take(reach)
            .flat_map(|it| code.literals(&it.range))
            .collect();
        let last = case.results.last().filter(|it| !case.inputs.contains(it));
        last.is_some_and(|result| near.contains(result))
    };
    let mut lines = code.lines.iter().enumerate();
    lines
        .find(|(index, line)| holds_inputs(line) && expects_result(*index, line))
        .map(|(_, line)| line)
}

/// Settings and build scripts may well ask whether tests are running.
fn is_tooling(path: &RelPath) -> bool {
    let path = path.to_string();
    ["config", "settings", "rc.", "scripts/", "setup."].iter().any(|part| path.contains(part))
}
