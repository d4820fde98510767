//! What became of each test, and which edits add nothing but whole new tests.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::code::Code;
use super::definition::{Definition, Role};
use super::edit::Edit;
use super::outline::{Outline, Skip, Statement, Test};
use super::wording;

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

    /// Whether `other` could be this test renamed, merged into a table or split.
    fn resembles(&self, other: &Self) -> bool {
        let share = |mine: Vec<&str>, theirs: Vec<&str>| {
            let mine: HashSet<&str> = mine.into_iter().filter(|it| *it != self.test.name).collect();
            let theirs: HashSet<&str> = theirs.into_iter().collect();
            (!mine.is_empty()).then(|| mine.intersection(&theirs).count() * 100 / mine.len())
        };
        let [mine, theirs] = [self, other].map(|it| (it.code(), &it.test.range));
        let words = share(mine.0.words(mine.1), theirs.0.words(theirs.1)).unwrap_or(0);
        match share(mine.0.literals(mine.1), theirs.0.literals(theirs.1)) {
            Some(literals) => literals >= 50 && words >= 50,
            None => words >= 80,
        }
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

    pub fn is_loosened(&self) -> bool {
        let least = self.forms().iter().map(Placed::loosenings).min();
        least.is_some_and(|least| least > self.old.loosenings())
    }

    pub fn describe_edit(&self) -> Option<String> {
        let new = self.forms().first().filter(|_| !matches!(self.fate, Fate::Kept(_)))?;
        Some(wording::describe(
            (self.old.code(), &self.old.test.range),
            (new.code(), &new.test.range),
        ))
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
        let is_altered =
            |edit: &&Edit| touched.contains(edit.path()) || alters_surroundings(definition, edit);
        let altered = edits.iter().copied().filter(is_altered).collect();
        Self { edits, altered, originals, added }
    }
}

fn tests_of<'a>(edits: &[&'a Edit], side: fn(&Edit) -> &Outline) -> Vec<Placed<'a>> {
    let placed = |edit: &&'a Edit| {
        let edit = *edit;
        side(edit).tests.iter().map(move |test| Placed { edit, outline: side(edit), test })
    };
    edits.iter().flat_map(placed).collect()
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
        |old, new| old.edit.path() == new.edit.path() || old.resembles(new),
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
    let changed: Vec<Placed> = edited.flat_map(Original::forms).chain(&added).copied().collect();
    for original in &mut originals {
        let old = original.old;
        // In most languages a second definition hides the first.
        let twin =
            added.iter().find(|new| new.test.name == old.test.name && new.is_in_place_of(&old));
        match (&original.fate, twin) {
            (Fate::Kept(_), Some(twin)) => original.fate = Fate::Edited(*twin),
            (Fate::Gone, _) => {
                let heirs: Vec<Placed> =
                    changed.iter().filter(|it| old.resembles(it)).copied().collect();
                if !heirs.is_empty() {
                    original.fate = Fate::Replaced(heirs);
                }
            }
            _ => {}
        }
    }
    (originals, added)
}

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

/// The names that a statement binds, if it is an import.
pub fn imported<'a>(code: &'a Code, range: &Range<usize>) -> Option<Vec<&'a str>> {
    let mark = code.language.import.marks(code.slice(range)).into_iter().next()?;
    let names = mark.capture.filter(|_| mark.range.start == 0)?;
    let mut words = code.words(&(range.start + names.start..range.start + names.end));
    words.retain(|word| !["as", "type", "self"].contains(word));
    Some(words)
}

pub fn defined<'a>(code: &'a Code, range: &Range<usize>) -> Option<&'a str> {
    let written = code.slice(range);
    let mark = code.language.definition.marks(written).into_iter().next()?;
    // A definition further in is only a part of the statement.
    let before = written.get(..mark.range.start)?;
    let is_decorated = code.language.decorator.as_ref().is_some_and(|it| before.starts_with(it));
    written.get(mark.capture?).filter(|_| is_decorated || !before.contains(['\n', '(']))
}

fn build_constraints(outline: &Outline) -> impl Iterator<Item = &str> {
    let code = &outline.code;
    let in_comments = outline.skips_in(&code.all()).filter(|(at, _)| code.is_comment(*at));
    in_comments.map(|(at, _)| code.line_at(at))
}

/// Whether anything changed, outside the tests themselves, that a test which was there could feel.
pub fn alters_surroundings(definition: &Definition, edit: &Edit) -> bool {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
    let language = edit.language();
    if new.code.marks(&language.patch).len() > old.code.marks(&language.patch).len() {
        return true;
    }
    if edit.change.before.is_none() {
        return definition.lists(edit.path(), |guard| &guard.automatic);
    }
    if !edit.is_readable || language.is_plain() || edit.change.after.is_none() {
        return true;
    }
    if !build_constraints(old).eq(build_constraints(new)) {
        return true;
    }
    let (removed, added) = (statements_only_in(old, new), statements_only_in(new, old));
    let mut widened = HashSet::new();
    for statement in removed {
        // An import that only gained names is still there.
        let tokens = old.code.tokens(&statement.range).iter().map(|it| old.code.spelling(it));
        let tokens: Vec<&str> = tokens.collect();
        let names = imported(&old.code, &statement.range);
        let wider = added.iter().find(|it| {
            let theirs = new.code.tokens(&it.range).iter().map(|it| new.code.spelling(it));
            let theirs: HashSet<&str> = theirs.collect();
            tokens.iter().all(|token| theirs.contains(token)) && !theirs.contains("as")
        });
        match (names, wider) {
            (Some(names), Some(_)) => widened.extend(names),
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
        let names = imported(&new.code, &statement.range)
            .or_else(|| Some(vec![defined(&new.code, &statement.range)?]));
        let binds_new_names = names.is_some_and(|names| {
            names.iter().all(|name| !used.contains(name) || widened.contains(name))
        });
        let is_ambient = language.ambient.is_match(new.code.slice(&statement.range))
            || new.skips_in(&statement.range).next().is_some();
        !is_among_new_tests && (is_ambient || !binds_new_names)
    })
}
