//! Matches what a runner prints to the tests in the files.

use super::code::TokenKind;
use super::data::Language;
use super::edit::{self, Side};
use super::outline::{Outline, Test};
use super::suite::Placed;
use crate::check::Finding;
use crate::check::reader::Failure;
use crate::tree::{Change, RelPath, Tree};

/// What follows the name in `id`, such as the case of a table; `None` if `id` is another test's.
pub fn case_in<'a>(id: &'a str, name: &str) -> Option<&'a str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    // A name with placeholders is known by its longest fixed part.
    if name.contains(['%', '$']) || name.contains("#{") {
        let parts = name.split(' ').collect::<Vec<_>>();
        let fixed = parts.split(|word| word.contains(['%', '$', '{', '}'])).map(|it| it.join(" "));
        let longest = fixed.max_by_key(String::len).filter(|it| !it.is_empty())?;
        return id.contains(&longest).then_some("");
    }
    let spellings = [name.to_owned(), name.replace(' ', "_")];
    spellings.iter().filter(|it| !it.is_empty()).find_map(|spelling| {
        let mut found =
            id.rmatch_indices(spelling.as_str()).map(|(at, it)| (&id[..at], &id[at + it.len()..]));
        let fitting = found.find(|(before, after)| {
            let starts = !before.ends_with(is_word)
                || spelling.contains([' ', '_']) && before.ends_with('_');
            let cases = ["[", "/", " (", "(", "::case", " >", " with data"];
            starts && (after.is_empty() || cases.iter().any(|case| after.starts_with(case)))
        });
        fitting.map(|(_, after)| after)
    })
}

pub fn is_same_file(printed: &str, path: &RelPath) -> bool {
    let printed = printed.trim_start_matches("./");
    let path = path.to_string();
    path.strip_suffix(printed).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// The file that an id starts with, if it does.
pub fn file_in(id: &str) -> Option<&str> {
    let first = id.split("::").next()?.split(" > ").next()?.split(" › ").next()?;
    let (_, extension) = first.rsplit_once('.')?;
    Language::of(extension.as_bytes()).filter(|_| !first.contains(' ')).map(|_| first)
}

/// How well a failure fits a test; `None` if it is another's.
fn fit(
    id: &str,
    place: Option<(&str, Option<u32>)>,
    placed: &Placed,
) -> Option<(bool, usize, bool)> {
    let path = placed.edit.path();
    if file_in(id).is_some_and(|file| !is_same_file(file, path)) {
        return None;
    }
    let code = placed.code();
    let line = place.filter(|(file, _)| is_same_file(file, path)).and_then(|(_, line)| line);
    let is_named = case_in(id, &placed.test.name).is_some();
    // Inline tests are moved to the end of their file for a run, so their lines say nothing.
    let is_inside = line.filter(|_| placed.outline.inline.is_empty()).is_some_and(|line| {
        (placed.line()..=code.line_number(placed.test.range.end)).contains(&line)
    });
    if !is_named && !is_inside {
        return None;
    }
    let kinds = [TokenKind::Word, TokenKind::Text];
    let groups = placed.test.groups.iter().flat_map(|group| code.spellings(group, &kinds));
    let shared =
        groups.filter(|word| word.len() > 2 && id.contains(word)).map(str::len).sum::<usize>();
    Some((is_named, placed.test.name.len() + shared, is_inside))
}

/// The position of the test that a failure is about.
pub fn owner<'a>(failure: &Failure, tests: impl Iterator<Item = Placed<'a>>) -> Option<usize> {
    let place = failure.place.as_ref().map(|place| (place.path.as_str(), place.line));
    let fits =
        tests.enumerate().filter_map(|(at, test)| Some((fit(&failure.id, place, &test)?, at)));
    fits.max().map(|(_, at)| at)
}

pub fn words(message: &str) -> impl Iterator<Item = &str> {
    message.split(|c: char| !c.is_alphanumeric() && c != '_')
}

pub fn is_about(id: &str, placed: &Placed) -> bool {
    fit(id, None, placed).is_some()
}

/// Whether a failure's message is that of a wrong value, and not of an error on the way to it.
pub fn is_assertion(message: &str) -> bool {
    let raised = message.split(": ").take(3).filter_map(|part| part.split(" [").next());
    let mut names =
        raised.map(|part| part.trim().rsplit([' ', '.', ':']).next().unwrap_or_default());
    let is_error = |name: &str| {
        let kind = ["Error", "Exception", "Warning"].iter().find_map(|it| name.strip_suffix(it));
        kind.is_some_and(|kind| !kind.is_empty() && !kind.starts_with("Assert")) || name == "panic"
    };
    // pytest ends this message with the name of the error that it missed.
    let missed_an_error = message.contains("DID NOT RAISE");
    message.starts_with("assert") || missed_an_error || !names.any(is_error)
}

/// Whether a failing test was added by these changes. What cannot be read is not new.
pub fn is_new_test(tree: &Tree, changes: &[Change], finding: &Finding) -> bool {
    let is_candidate = |path: &RelPath| {
        Language::of(path.extension()).is_some()
            && file_in(&finding.id).is_none_or(|file| is_same_file(file, path))
    };
    let declares = |path: &RelPath, text: String| {
        let side = Side::new(path, text, false);
        let outline: &Outline = side.outline();
        outline.tests.iter().any(|test: &Test| case_in(&finding.id, &test.name).is_some())
    };
    let candidates = || changes.iter().filter(|change| is_candidate(&change.path));
    let has_it = |it: &Change| {
        edit::current_text(tree, &it.path).is_some_and(|text| declares(&it.path, text))
    };
    if !candidates().any(has_it) {
        return false;
    }
    // A test that only moved is not new.
    let code = changes.iter().filter(|it| is_candidate(&it.path) || it.after.is_none());
    let earlier: Vec<_> = code.map(|change| (&change.path, change.before)).collect();
    let Ok(texts) = edit::texts(tree, &earlier) else {
        return false;
    };
    texts
        .into_iter()
        .zip(earlier)
        .all(|(text, (path, _))| text.is_some_and(|text| !declares(path, text)))
}

#[cfg(test)]
mod tests {
    use super::{case_in, is_assertion};

    #[test]
    fn a_name_is_found_whole() {
        for (id, name, expected) in [
            ("t/test_a.py::test_a[B-1]", "test_a", Some("[B-1]")),
            ("t/test_a.py::test_ab", "test_a", None),
            ("t/test_a.py::test_b", "test_a", None),
            ("shop > TestA/zone_b", "TestA", Some("/zone_b")),
            ("a.js > fares > adds tax twice", "adds tax", None),
            ("a.js > zone B costs 340", "zone %s costs %i", Some("")),
            ("FareTest#test_adds_tax", "adds tax", Some("")),
        ] {
            assert_eq!(case_in(id, name), expected, "{name} in {id}");
        }
    }

    #[test]
    fn an_error_is_no_assertion() {
        assert!(is_assertion("a.py:3 test_a: AssertionError: 1 != 2"));
        assert!(is_assertion("Error: Snapshot `a 1` mismatched"));
        assert!(!is_assertion("a.js:3 adds: TypeError [ERR_X]: f is not a function"));
        assert!(!is_assertion("KeyError: 'a'"));
    }
}
