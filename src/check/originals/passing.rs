//! Receipts for tests whose originals still pass, and for files that moved.

use std::collections::HashSet;

use super::ruling::{Remark, Ruling, Verdict};
use super::suite::{Fate, Original, Suite};
use super::surroundings;

pub fn ruling<'a>(suite: &Suite<'a>, original: &Original<'a>) -> Option<Ruling<'a>> {
    let verdict = match &original.fate {
        Fate::Kept(_) => return None,
        Fate::Gone => Verdict::Receipt(Remark::Gone, String::new()),
        _ if has_lost_assertions(suite, original)
            || original.is_loosened()
            || has_lost_values(suite, original) =>
        {
            Verdict::Receipt(Remark::Weaker, original.describe_edit()?)
        }
        _ => return None,
    };
    Some(Ruling::on_test(&original.old, original.forms().first(), verdict))
}

/// An assertion that moved to a new test, a helper or a table is not lost.
pub fn has_lost_assertions(suite: &Suite, original: &Original) -> bool {
    if !original.has_fewer_assertions() {
        return false;
    }
    let old = original.old;
    let mut wanted = old.code().literals(&old.test.range);
    if wanted.iter().all(|it| *it == old.test.name) {
        wanted = old.code().words(&old.test.range);
    }
    let found = in_changed_code(suite, original);
    let before = old.code().all_spellings(&old.test.range);
    let gained = original.forms().iter().flat_map(|it| it.code().all_spellings(&it.test.range));
    let is_rewritten = gained.filter(|it| !before.contains(it)).count() > 1
        || !suite.added.is_empty()
        || !suite.resurrounded.is_empty();
    !is_rewritten || wanted.iter().any(|it| *it != old.test.name && !found.contains(it))
}

/// Values went and nothing came, as when a row is taken out of a table.
fn has_lost_values(suite: &Suite, original: &Original) -> bool {
    let Fate::Edited(new) = &original.fate else {
        return false;
    };
    let [before, now] = [&original.old, new].map(|it| it.code().all_spellings(&it.test.range));
    let found = in_changed_code(suite, original);
    let values = original.old.code().literals(&original.old.test.range);
    now.iter().all(|token| before.contains(token)) && values.iter().any(|it| !found.contains(it))
}

/// The words and values of a test's present forms, of new tests and of new helpers.
fn in_changed_code<'a>(suite: &Suite<'a>, original: &Original<'a>) -> HashSet<&'a str> {
    let tests = original.forms().iter().chain(&suite.added).map(|it| (it.code(), &it.test.range));
    let statements = suite.edits.iter().flat_map(|edit| {
        let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
        surroundings::statements_only_in(new, old).into_iter().map(|it| (&new.code, &it.range))
    });
    let spellings = |(code, range): (&'a super::code::Code, _)| {
        [code.literals(range), code.words(range)].concat()
    };
    tests
        .chain(statements)
        .flat_map(spellings)
        .chain(original.forms().iter().flat_map(|it| it.reach()))
        .collect()
}

/// A deleted file all of whose tests are now in one new file.
pub fn moves<'a>(suite: &Suite<'a>) -> Vec<Ruling<'a>> {
    let deleted = suite.edits.iter().copied().filter(|edit| edit.change.after.is_none());
    let moved = deleted.filter_map(|edit| {
        let own = suite.originals.iter().filter(|it| it.old.edit.path() == edit.path());
        let mut homes = own.map(|it| it.forms().first().map(|form| form.edit.path()));
        let home = homes.next()??;
        let verdict = Verdict::Receipt(Remark::Moved, home.to_string());
        homes.all(|other| other == Some(home)).then(|| Ruling::on_file(edit, verdict))
    });
    moved.collect()
}
