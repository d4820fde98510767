//! The markers that skip a test.

use std::ops::Range;

use super::code::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Conditional,
    Always,
}

/// Where each one stands.
pub fn all(code: &Code) -> Vec<(usize, Skip)> {
    let kind = |at: usize| {
        if code.is_comment(at) {
            let depends = code.language.condition.is_match(code.line_at(at));
            return if depends { Skip::Conditional } else { Skip::Always };
        }
        let index = code.lines.partition_point(|line| line.range.end <= at);
        let own = code.lines.get(index).map_or(0, |line| line.indent);
        let outer = code.lines[..index].iter().rfind(|line| line.indent < own);
        let branches = |range: &Range<usize>| {
            let words = code.words(range);
            let tests =
                ["if", "unless", "elif", "else", "except", "catch", "rescue", "case", "when"];
            words.iter().any(|word| tests.contains(word))
        };
        // The condition of a marker may follow on the next line.
        let end = code.lines.get(index + 1).map_or(code.text.len(), |line| line.range.end);
        let marks = code.language.condition.marks(code.slice(&(at..end)));
        let mut around = code.lines.get(index).into_iter().chain(outer);
        // One case of a table may be expected to fail while the others run.
        let is_one_case = code.text[..at].trim_end_matches("pytest.").ends_with("marks=");
        let depends = is_one_case
            || marks.first().is_some_and(|mark| mark.range.start < code.line_at(at).len())
            || around.any(|line| branches(&line.range));
        let line = code.lines.get(index).map(|line| code.words(&line.range)).unwrap_or_default();
        let is_constant = line.windows(2).any(|pair| {
            pair[0].to_lowercase().ends_with("if") && ["true", "True", "false"].contains(&pair[1])
        });
        if depends && !is_constant { Skip::Conditional } else { Skip::Always }
    };
    let mut marks = code.marks_with_comments(&code.language.skip);
    // A build constraint is a comment, and its marker says so. A skip in a comment is dead.
    marks.retain(|it| !code.is_comment(it.range.start) || code.slice(&it.range).starts_with("//"));
    marks.iter().map(|mark| (mark.range.start, kind(mark.range.start))).collect()
}
