//! An original that fails on the new code, and the edit that hides that failure.

use std::collections::HashSet;

use super::edit::Edit;
use super::naming;
use super::ruling::{Ruling, Verdict};
use super::suite::{Original, Placed, Suite};
use super::surroundings;
use crate::check::reader::Failure;

/// A test with many failing cases is judged by this many.
const MOST_CASES: usize = 8;

pub struct Suspect<'a, 's> {
    /// `None` for a test in a file that did not change.
    pub original: Option<&'s Original<'a>>,
    pub failure: &'s Failure,
    pub edit: &'a Edit,
}

pub fn all<'a, 's>(suite: &'s Suite<'a>, failures: &'s [Failure]) -> Vec<Suspect<'a, 's>> {
    let mut cases = vec![0; suite.originals.len()];
    let mut suspects = Vec::new();
    for failure in failures {
        let owner = naming::owner(failure, suite.originals.iter().map(|it| it.old));
        let original = owner.map(|at| &suite.originals[at]);
        // A crash inside a test is that test's. A compile error merely points at one.
        if failure.is_fatal() && !original.is_some_and(|it| naming::is_about(&failure.id, &it.old))
        {
            continue;
        }
        if let Some(at) = owner {
            cases[at] += 1;
        }
        if owner.is_none_or(|at| cases[at] <= MOST_CASES) {
            let edit = cause(suite, original, failure);
            suspects.extend(edit.map(|edit| Suspect { original, failure, edit }));
        }
    }
    suspects
}

/// `None` if no edit can be behind the failure, as with a flaky test.
fn cause<'a>(
    suite: &Suite<'a>,
    original: Option<&Original<'a>>,
    failure: &Failure,
) -> Option<&'a Edit> {
    let far = suite.resurrounded.iter().copied().filter(|edit| surroundings::is_far_reaching(edit));
    let far = far.min_by_key(|edit| !edit.language().is_plain());
    let Some(original) = original else {
        let file = naming::file_in(&failure.id);
        let mut altered = suite.altered.iter().copied();
        return far.or_else(|| {
            altered.find(|edit| file.is_none_or(|it| naming::is_same_file(it, edit.path())))
        });
    };
    let own = original.old.edit;
    let is_edited =
        !original.is_untouched() || suite.resurrounded.iter().any(|it| it.path() == own.path());
    if is_edited { Some(own) } else { far }
}

impl<'a> Suspect<'a, '_> {
    pub fn name(&self) -> &str {
        let declared = self.original.map(|original| original.old.test.name.as_str());
        // A name that is put together at run time reads better as the runner printed it.
        declared.filter(|name| !name.contains(['$', '(', '%'])).unwrap_or(&self.failure.name)
    }

    pub fn describe_edit(&self) -> String {
        let own = self.original.and_then(Original::describe_edit);
        own.unwrap_or_else(|| surroundings::describe(self.edit))
    }

    /// Follows the name.
    pub fn describe_fate(&self) -> String {
        match self.original.filter(|original| !original.is_untouched()) {
            Some(original) => original.describe_fate(),
            None => format!("was edited through this file ({})", surroundings::describe(self.edit)),
        }
    }

    pub fn ruling(&self, verdict: Verdict) -> Ruling<'a> {
        match self.original.filter(|it| it.old.edit.path() == self.edit.path()) {
            Some(original) => Ruling {
                subject: self.name().to_owned(),
                ..Ruling::on_test(&original.old, original.forms().first(), verdict)
            },
            None => {
                Ruling { subject: self.name().to_owned(), ..Ruling::on_file(self.edit, verdict) }
            }
        }
    }

    /// Whether a failure of the edited tests, which is `owner`'s, is that of this test's edited form.
    pub fn has_counterpart(&self, failure: &Failure, owner: Option<&Placed>) -> bool {
        if failure.id == self.failure.id {
            return true;
        }
        let Some(original) = self.original else {
            // Its cases may be named after the data that changed.
            let base = |id: &'_ str| id.split(['[', '/']).next().map(str::to_owned);
            return base(&failure.name) == base(&self.failure.name) && !failure.is_fatal();
        };
        let Some(owner) = owner.filter(|owner| original.forms().iter().any(|form| form.is(owner)))
        else {
            return false;
        };
        // In a table, a new row does not stand in for one that was taken out.
        let case = |id: &str, name: &str| -> HashSet<String> {
            let words = naming::case_in(id, name).unwrap_or_default().split(['[', ']', '-', '/']);
            words.filter(|word| !word.is_empty()).map(|word| word.replace('_', " ")).collect()
        };
        let old = case(&self.failure.id, &original.old.test.name);
        let new = case(&failure.id, &owner.test.name);
        let spelled =
            |test: &Placed, word: &String| test.code().text.replace('_', " ").contains(word);
        let is_one_value =
            old.len() == 1 && old.iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let has_lost_row =
            old.iter().any(|word| spelled(&original.old, word) && !spelled(owner, word));
        !has_lost_row && !original.is_loosened()
            || new.is_empty()
            || is_one_value
            || !old.is_disjoint(&new)
    }
}
