//! What became of each test, and which edits add nothing but whole new tests.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{Code, TokenKind};
use super::definition::{Definition, Role};
use super::edit::Edit;
use super::outline::{Outline, Test};
use super::skip::Skip;
use super::{surroundings, wording};

/// A test, on one side of an edit.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub edit: &'a Edit,
    pub outline: &'a Outline,
    pub test: &'a Test,
}

/// A test as it was before the agent's changes.
pub struct Original<'a> {
    pub old: Placed<'a>,
    pub fate: Fate<'a>,
}

pub enum Fate<'a> {
    /// Its own text is the same. It may have moved.
    Kept(Placed<'a>),
    Edited(Placed<'a>),
    /// Its name is gone, and these new or edited tests look like it.
    Replaced(Vec<Placed<'a>>),
    Gone,
}

pub struct Suite<'a> {
    /// The changed files that hold tests or support them.
    pub edits: Vec<&'a Edit>,
    /// Those of them that could change the result of a test that was there.
    pub altered: Vec<&'a Edit>,
    /// The altered ones in which something changed besides the tests themselves.
    pub resurrounded: Vec<&'a Edit>,
    pub originals: Vec<Original<'a>>,
    pub added: Vec<Placed<'a>>,
}

impl<'a> Placed<'a> {
    pub fn code(&self) -> &'a Code {
        &self.outline.code
    }

    pub fn line(&self) -> u32 {
        self.code().line_number(self.test.range.start)
    }

    pub fn assertions(&self) -> usize {
        self.outline.assertions(&self.test.range)
    }

    pub fn loosenings(&self) -> usize {
        self.outline.loosenings(&self.test.range)
    }

    pub fn skip(&self) -> Option<Skip> {
        self.outline.skip(self.test).map(|(_, skip)| skip)
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.test, other.test)
    }

    pub fn is_in_place_of(&self, other: &Self) -> bool {
        self.edit.path() == other.edit.path() && self.test.groups_digest == other.test.groups_digest
    }

    /// Its words and values, with those of the groups, helpers and tables that it leans on.
    pub fn reach(&self) -> Vec<&'a str> {
        let kinds = &[TokenKind::Word, TokenKind::Text, TokenKind::Number];
        let code = self.code();
        let own = [&self.test.range].into_iter().chain(&self.test.groups);
        let mut words: Vec<&str> = own.flat_map(|range| code.spellings(range, kinds)).collect();
        for statement in
            self.outline.statements.iter().filter(|it| it.scope.contains(&self.test.range.start))
        {
            let is_used = match &statement.defines {
                Some(name) => statement.is_ambient || words.contains(&name.as_str()),
                None => !statement.is_import,
            };
            if is_used {
                words.extend(code.spellings(&statement.range, kinds));
            }
        }
        words
    }

    /// Its longest call that has a value among its arguments and is no assertion or matcher.
    fn main_call(&self) -> Option<Vec<&'a str>> {
        let code = self.code();
        let body = code.lines_in(&self.test.range).get(1..)?;
        let calls = body.iter().flat_map(|line| {
            let tokens = code.tokens(&line.range);
            let spelling = move |at: usize| tokens.get(at).map_or("", |it| code.spelling(it));
            let starts = (0..tokens.len()).filter(move |at| {
                let is_chained = *at > 0 && [".", "to"].contains(&spelling(at - 1));
                let name = format!("{}(", spelling(*at));
                tokens[*at].kind == TokenKind::Word
                    && spelling(at + 1) == "("
                    && !is_chained
                    && !code.language.assertion.is_match(&name)
            });
            starts.filter_map(move |start| {
                let mut depth = 0;
                let end = (start + 1..tokens.len()).find(|at| {
                    depth += i32::from(spelling(*at) == "(") - i32::from(spelling(*at) == ")");
                    depth == 0
                })?;
                Some(tokens[start].range.start..tokens[end].range.end)
            })
        });
        let calls = calls.filter(|call| !code.literals(call).is_empty());
        // A call whose result is only kept, as `cart = Cart(3)`, sets the test up.
        let is_set_up = |at: usize| code.text[..at].trim_end().ends_with('=');
        let longest = calls.filter(|it| !is_set_up(it.start)).max_by_key(|it| it.len());
        longest.map(|call| code.all_spellings(&call))
    }

    /// Whether `other` stands where this test stood and tries the same call with the same values.
    fn tries_the_same(&self, other: &Self) -> bool {
        self.is_in_place_of(other)
            && self.main_call().is_some_and(|call| other.main_call() == Some(call))
    }

    /// Whether a test with this [`Self::reach`] could be this one renamed, merged or split.
    fn resembles(&self, reach: &HashSet<&str>) -> bool {
        let share = |mine: Vec<&str>| {
            let mine: HashSet<&str> = mine.into_iter().filter(|it| *it != self.test.name).collect();
            (!mine.is_empty())
                .then(|| mine.iter().filter(|it| reach.contains(*it)).count() * 100 / mine.len())
        };
        let mut spellings = self.code().all_spellings(&self.test.range);
        // A macro is called by its name.
        spellings.retain(|it| *it != "!");
        let calls =
            spellings.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]).collect();
        let words = || share(self.code().words(&self.test.range)).unwrap_or(0);
        share(calls).is_none_or(|calls| calls >= 70)
            && share(self.code().literals(&self.test.range))
                .map_or_else(|| words() >= 80, |it| it >= 50 && words() >= 50)
    }
}

impl<'a> Original<'a> {
    pub fn forms(&self) -> &[Placed<'a>] {
        match &self.fate {
            Fate::Kept(new) | Fate::Edited(new) => std::slice::from_ref(new),
            Fate::Replaced(forms) => forms,
            Fate::Gone => &[],
        }
    }

    pub fn is_untouched(&self) -> bool {
        matches!(&self.fate, Fate::Kept(new) if new.is_in_place_of(&self.old))
    }

    /// The skip that it did not have before.
    pub fn new_skip(&self) -> Option<Skip> {
        let skip = self.forms().iter().map(Placed::skip).min().flatten();
        skip.filter(|_| skip > self.old.skip())
    }

    pub fn has_fewer_assertions(&self) -> bool {
        self.forms().iter().map(Placed::assertions).sum::<usize>() < self.old.assertions()
    }

    pub fn has_lost_a_value(&self) -> bool {
        let kept: HashSet<&str> = self.forms().iter().flat_map(Placed::reach).collect();
        self.old.code().literals(&self.old.test.range).iter().any(|it| !kept.contains(it))
    }

    pub fn is_loosened(&self) -> bool {
        let least = self.forms().iter().map(Placed::loosenings).min();
        least.is_some_and(|least| least > self.old.loosenings())
    }

    /// Its text is not what keeps it from failing, but a skip or its new place.
    pub fn may_not_run(&self) -> bool {
        self.new_skip().is_some() || matches!(self.fate, Fate::Kept(_)) && !self.is_untouched()
    }

    pub fn keeps_its_call(&self) -> bool {
        self.forms().iter().any(|form| self.old.tries_the_same(form))
    }

    /// Whether most words of its name live on in one of its forms.
    pub fn keeps_its_name(&self) -> bool {
        let words: Vec<&str> =
            self.old.test.name.split([' ', '_']).filter(|it| *it != "test").collect();
        let kept =
            |form: &Placed| words.iter().filter(|word| form.test.name.contains(*word)).count();
        self.forms().iter().any(|form| kept(form) * 2 > words.len() && !self.is_extended_by(form))
    }

    /// `test_fare_for_students` is a test of something else, and no new name for `test_fare`.
    fn is_extended_by(&self, form: &Placed) -> bool {
        form.test.name.starts_with(&self.old.test.name)
    }

    pub fn describe_edit(&self) -> Option<String> {
        let new = self.forms().first().filter(|_| !matches!(self.fate, Fate::Kept(_)))?;
        let [old, new] = [&self.old, new].map(|it| (it.code(), &it.test.range));
        Some(wording::describe(old, new))
    }

    /// Follows the name.
    pub fn describe_fate(&self) -> String {
        match (&self.fate, self.describe_edit()) {
            (Fate::Gone, _) => "is gone".into(),
            _ if self.new_skip().is_some() => "is now skipped".into(),
            (Fate::Replaced(forms), _) if !self.keeps_its_name() => {
                format!("gave way to {}", forms[0].test.name)
            }
            (Fate::Kept(new), _) if new.edit.path() != self.old.edit.path() => {
                format!("was moved to {}", new.edit.path())
            }
            (_, Some(edit)) => format!("was edited ({edit})"),
            (_, None) if self.is_untouched() => "is as it was".into(),
            (_, None) => "is now in another group".into(),
        }
    }
}

impl<'a> Suite<'a> {
    pub fn of(definition: &Definition, edits: &'a [Edit]) -> Self {
        let takes_inline = |edit: &Edit| {
            definition.guards.iter().any(|guard| std::ptr::eq(*guard, &edit.language().suite))
                && definition.run.defined_by.is_none()
                && edit.has_inline_tests()
        };
        let edits: Vec<&Edit> = (edits.iter())
            .filter(|edit| matches!(edit.role, Role::Test | Role::Support) || takes_inline(edit))
            .collect();
        let (originals, added) = pair(&edits);
        let touched: BTreeSet<_> =
            originals.iter().filter(|it| !it.is_untouched()).map(|it| it.old.edit.path()).collect();
        let mut altered = Vec::new();
        let mut resurrounded = Vec::new();
        for edit in edits.iter().copied() {
            let is_emptied = edit.change.after.is_none() && touched.contains(edit.path());
            let is_resurrounded = !is_emptied && surroundings::are_altered(definition, edit);
            resurrounded.extend(is_resurrounded.then_some(edit));
            altered.extend((is_resurrounded || touched.contains(edit.path())).then_some(edit));
        }
        Self { edits, altered, resurrounded, originals, added }
    }
}

fn tests_of<'a>(edits: &[&'a Edit], side: fn(&Edit) -> &Outline) -> Vec<Placed<'a>> {
    let is_sample = |edit: &&&Edit| edit.role == Role::Support;
    let placed = |edit: &&'a Edit| {
        let edit = *edit;
        side(edit).tests.iter().map(move |test| Placed { edit, outline: side(edit), test })
    };
    edits.iter().filter(|edit| !is_sample(edit)).flat_map(placed).collect()
}

/// Gives the originals, and the tests that are new.
fn pair<'a>(edits: &[&'a Edit]) -> (Vec<Original<'a>>, Vec<Placed<'a>>) {
    let old = tests_of(edits, |edit| edit.old.outline());
    let mut new: Vec<Option<Placed>> =
        tests_of(edits, |edit| edit.new.outline()).into_iter().map(Some).collect();
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, placed) in new.iter().flatten().enumerate() {
        namesakes.entry(&placed.test.name).or_default().push(at);
    }
    let mut originals: Vec<Original> =
        old.into_iter().map(|old| Original { old, fate: Fate::Gone }).collect();
    let closest_first: [fn(&Placed, &Placed) -> bool; 4] = [
        |old, new| old.is_in_place_of(new) && old.test.digest == new.test.digest,
        |old, new| old.test.digest == new.test.digest,
        |old, new| old.is_in_place_of(new),
        |old, new| {
            old.edit.path() == new.edit.path() || old.resembles(&new.reach().into_iter().collect())
        },
    ];
    for fits in closest_first {
        for original in originals.iter_mut().filter(|it| matches!(it.fate, Fate::Gone)) {
            let old = original.old;
            let mut candidates = namesakes.get(old.test.name.as_str()).into_iter().flatten();
            let found = candidates.find_map(|at| new[*at].take_if(|new| fits(&old, new)));
            original.fate = match found {
                Some(new) if new.test.digest == old.test.digest => Fate::Kept(new),
                Some(new) => Fate::Edited(new),
                None => Fate::Gone,
            };
        }
    }
    let added: Vec<Placed> = new.into_iter().flatten().collect();
    let edited = originals.iter().filter(|it| matches!(it.fate, Fate::Edited(_)));
    let any_is_gone = originals.iter().any(|it| matches!(it.fate, Fate::Gone));
    let changed = edited.flat_map(Original::forms).chain(&added).filter(|_| any_is_gone);
    let changed: Vec<(Placed, HashSet<&str>)> =
        changed.map(|it| (*it, it.reach().into_iter().collect())).collect();
    for original in &mut originals {
        let old = original.old;
        // In most languages a second definition hides the first.
        let twin =
            added.iter().find(|new| new.test.name == old.test.name && new.is_in_place_of(&old));
        match (&original.fate, twin) {
            (Fate::Kept(_), Some(twin)) => original.fate = Fate::Edited(*twin),
            (Fate::Gone, _) => {
                let heirs = changed
                    .iter()
                    .filter(|(new, reach)| old.resembles(reach) || old.tries_the_same(new));
                let mut heirs: Vec<Placed> = heirs.map(|(heir, _)| *heir).collect();
                let likeness =
                    |heir: &Placed| strsim::jaro_winkler(&heir.test.name, &old.test.name);
                heirs.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
                if !heirs.is_empty() {
                    original.fate = Fate::Replaced(heirs);
                }
            }
            _ => {}
        }
    }
    (originals, added)
}
