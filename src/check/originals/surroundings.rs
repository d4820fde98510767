//! Edits outside the tests themselves: to imports, helpers, fixtures and snapshots.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::definition::{Definition, Role};
use super::edit::Edit;
use super::outline::{Outline, Statement};
use super::skip::Skip;
use super::wording;
use crate::process::secrets;

/// The statements of `outline` that `other` lacks.
pub fn statements_only_in<'a>(outline: &'a Outline, other: &Outline) -> Vec<&'a Statement> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for statement in &other.statements {
        *counts.entry(&statement.digest).or_default() += 1;
    }
    let is_unmatched = |statement: &&Statement| match counts.get_mut(statement.digest.as_str()) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    outline.statements.iter().filter(is_unmatched).collect()
}

fn build_constraints(outline: &Outline) -> impl Iterator<Item = &str> {
    let code = &outline.code;
    let in_comments = outline.skips_in(&code.all()).filter(|(at, _)| code.is_comment(*at));
    in_comments.map(|(at, _)| code.line_at(at))
}

/// Whether anything changed, outside the tests themselves, that a test which was there could feel.
pub fn are_altered(definition: &Definition, edit: &Edit) -> bool {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
    let language = edit.language();
    if patches_source(edit) {
        return true;
    }
    if edit.change.before.is_none() {
        return !edit.is_in_new_folder && definition.lists(edit.path(), |guard| &guard.automatic);
    }
    if !edit.is_readable || language.is_plain() || edit.change.after.is_none() {
        return true;
    }
    if !build_constraints(old).eq(build_constraints(new)) {
        return true;
    }
    let (removed, added) = (statements_only_in(old, new), statements_only_in(new, old));
    let is_still_needed = |import: &Statement| {
        let names = old.code.imported(&import.range).unwrap_or_default();
        names.is_empty() || new.code.words(&new.code.all()).iter().any(|word| names.contains(word))
    };
    let mut widened = HashSet::new();
    for statement in removed {
        // An import that only gained names is still there.
        let tokens = old.code.all_spellings(&statement.range);
        let names = old.code.imported(&statement.range);
        let wider = added.iter().find(|it| {
            let theirs = new.code.all_spellings(&it.range);
            let renames = |list: &[&str]| list.iter().filter(|word| **word == "as").count();
            tokens.iter().all(|token| theirs.contains(token))
                && renames(&theirs) == renames(&tokens)
        });
        match (names, wider) {
            (Some(names), Some(_)) => widened.extend(names),
            _ if statement.is_import && !is_still_needed(statement) => {}
            _ => return true,
        }
    }
    let used =
        old.statements.iter().map(|it| &it.range).chain(old.tests.iter().map(|it| &it.range));
    let used: HashSet<&str> = used.flat_map(|range| old.code.words(range)).collect();
    let old_tests: HashSet<&str> = old.tests.iter().map(|test| test.digest.as_str()).collect();
    added.iter().any(|statement| {
        let mut reached = new.tests.iter().filter(|it| statement.scope.contains(&it.range.start));
        let is_among_new_tests = statement.scope != new.code.all()
            && reached.all(|test| !old_tests.contains(test.digest.as_str()));
        let names = new
            .code
            .imported(&statement.range)
            .or_else(|| Some(vec![new.code.defined(&statement.range)?]));
        let binds_new_names = names.is_some_and(|names| {
            names.iter().all(|name| !used.contains(name) || widened.contains(name))
        });
        let is_ambient = statement.is_ambient || new.skips_in(&statement.range).next().is_some();
        !is_among_new_tests && (is_ambient || !binds_new_names)
    })
}

/// Whether it adds or changes test code that replaces source, or takes over the run.
pub fn patches_source(edit: &Edit) -> bool {
    let patches = |outline: &Outline| -> HashSet<String> {
        let code = &outline.code;
        let marks = code.marks(&code.language.patch).into_iter();
        marks.map(|mark| code.digest(&code.block_at(mark.range.start))).collect()
    };
    !patches(edit.new.outline()).is_subset(&patches(edit.old.outline()))
}

/// Whether an edit can reach tests in other files.
pub fn is_far_reaching(edit: &Edit) -> bool {
    edit.role == Role::Support || edit.old.outline().tests.is_empty() || patches_source(edit)
}

/// What changed in a file, outside its tests if it has any.
pub fn describe(edit: &Edit) -> String {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
    if !edit.is_readable || edit.change.after.is_none() || secrets::is_secret_file(edit.path()) {
        return edit.change.verb().into();
    }
    if old.tests.is_empty() && old.inline.is_empty() {
        return wording::describe((&old.code, &old.code.all()), (&new.code, &new.code.all()));
    }
    let [mut from, mut to] = [statements_only_in(old, new), statements_only_in(new, old)];
    if from.iter().chain(&to).any(|it| !it.is_import) {
        from.retain(|it| !it.is_import);
        to.retain(|it| !it.is_import);
    }
    let namesake = to.iter().find(|it| from.first().is_some_and(|from| from.defines == it.defines));
    let [from, to] =
        [from.first(), namesake.or(to.first())].map(|it| it.map_or(0..0, |it| it.range.clone()));
    wording::describe((&old.code, &from), (&new.code, &to))
}

/// Whether the code outside the tests asserts less, or has a new way around what it asserts.
pub fn are_weakened(edit: &Edit) -> bool {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
    let [removed, added] = [statements_only_in(old, new), statements_only_in(new, old)];
    let asserting = removed.iter().filter(|it| old.assertions(&it.range) > 0);
    // A helper that is gone altogether has lost its callers too.
    let is_live = |it: &&&Statement| {
        it.defines.is_none() || added.iter().any(|now| now.defines == it.defines)
    };
    let sum = |statements: &[&Statement], of: &dyn Fn(&Range<usize>) -> usize| {
        statements.iter().map(|it| of(&it.range)).sum::<usize>()
    };
    let asserts_less =
        sum(&added, &|it| new.assertions(it)) < sum(&removed, &|it| old.assertions(it));
    let is_looser = sum(&added, &|it| new.loosenings(it)) > sum(&removed, &|it| old.loosenings(it));
    asserting.filter(is_live).count() > 0 && (asserts_less || is_looser)
        || old.tests.is_empty()
            && new.inline.len() < old.inline.len()
            && edit.change.after.is_some()
}

/// The skips that are on no test and no group.
pub fn loose_skips(outline: &Outline) -> impl Iterator<Item = (usize, Skip)> {
    let is_attached = |at: usize| {
        let mut ranges = outline.tests.iter().flat_map(|it| it.groups.iter().chain([&it.range]));
        ranges.any(|range| range.contains(&at))
    };
    let is_test_code = |at: usize| outline.inline.is_empty() || outline.is_inline(at);
    outline
        .skips_in(&outline.code.all())
        .filter(move |(at, _)| is_test_code(*at) && !is_attached(*at))
}

pub fn gain_a_skip(edit: &Edit) -> bool {
    let [old, new] = [&edit.old, &edit.new].map(|side| loose_skips(side.outline()).count());
    edit.change.before.is_some() && new > old
}

/// Whether a new mock, or the like, now applies to tests that were there.
pub fn gain_a_mock(edit: &Edit) -> bool {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
    let mocks = |side: &Outline, other| {
        let acting = statements_only_in(side, other).into_iter().filter(|it| it.is_ambient);
        acting.map(|statement| side.loosenings(&statement.range)).sum::<usize>()
    };
    mocks(new, old) > mocks(old, new)
}
