//! The names that a turn removed from the source, or declared anew.

use std::collections::{HashMap, HashSet};

use super::code::{Code, TokenKind};
use super::data::Language;
use super::edit::{Edit, Side};
use super::naming;
use super::scripts::file_name;
use super::suite::{self, Placed};

#[derive(Default)]
pub struct Names {
    changes: HashMap<String, NameChange>,
    /// Words and values that the changed source had, and has no longer.
    vanished: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NameChange {
    Removed,
    /// Its callers must change: another parameter, or `async`.
    Redeclared,
    /// Callers may be as they were: a default, or a type.
    Extended,
}

impl Names {
    pub fn of<'a>(edits: impl Iterator<Item = &'a Edit>) -> Self {
        let mut names = Self::default();
        let edits: Vec<&Edit> = edits.filter(|edit| edit.is_source_code()).collect();
        for edit in &edits {
            let [old, new] = [&edit.old, &edit.new].map(declarations);
            for (name, signatures) in &old {
                let now = new.get(name).map_or(&[][..], Vec::as_slice);
                let Some(lost) = signatures.iter().find(|it| !now.contains(it)) else {
                    continue;
                };
                let change = match now.iter().find(|it| !signatures.contains(it)) {
                    None => NameChange::Removed,
                    Some(new) if only_extends(edit.language(), lost, new) => NameChange::Extended,
                    Some(_) => NameChange::Redeclared,
                };
                names.changes.insert((*name).to_owned(), change);
            }
            if edit.change.after.is_none() {
                let name = String::from_utf8_lossy(file_name(edit.path()));
                let stem = name.split('.').next().unwrap_or_default();
                names.changes.insert(stem.to_owned(), NameChange::Removed);
            }
            names.vanished.extend(source_words(&edit.old).map(str::to_owned));
        }
        for word in edits.iter().flat_map(|edit| source_words(&edit.new)) {
            names.vanished.remove(word);
        }
        names
    }

    /// A changed name that the test uses, itself or through a helper or table of its file.
    pub fn used_by<'a>(&self, test: &Placed<'a>) -> Vec<(&'a str, NameChange)> {
        let words = reach(test).into_iter();
        words.filter_map(|word| Some((word, *self.changes.get(word)?))).collect()
    }

    /// A word or value that the test uses and the source has lost.
    pub fn vanished_from<'a>(&self, test: &Placed<'a>) -> Vec<&'a str> {
        reach(test).into_iter().filter(|word| self.vanished.contains(*word)).collect()
    }

    /// One that an error message names.
    pub fn named_in<'a>(&self, message: &'a str) -> Option<&'a str> {
        let is_changed =
            |word: &&str| self.changes.get(*word).is_some_and(|it| *it != NameChange::Extended);
        naming::words(message).find(is_changed)
    }
}

const SPELLED: &[TokenKind] = &[TokenKind::Word, TokenKind::Text];

fn reach<'a>(test: &Placed<'a>) -> Vec<&'a str> {
    let code = test.code();
    let own = test.test.groups.iter().chain([&test.test.range]);
    let mut words: Vec<&str> = own.flat_map(|range| code.spellings(range, SPELLED)).collect();
    for statement in &test.outline.statements {
        let range = &statement.range;
        let is_used = match suite::defined(code, range) {
            Some(name) => {
                words.contains(&name) || code.language.ambient.is_match(code.slice(range))
            }
            None => suite::imported(code, range).is_none(),
        };
        if is_used && statement.scope.contains(&test.test.range.start) {
            words.extend(code.spellings(range, SPELLED));
        }
    }
    words
}

fn source_words(side: &Side) -> impl Iterator<Item = &str> {
    let outline = side.outline();
    let tokens = outline.code.tokens(&outline.code.all()).iter();
    let tokens =
        tokens.filter(|it| SPELLED.contains(&it.kind) && !outline.is_inline(it.range.start));
    tokens.map(|token| outline.code.spelling(token))
}

/// Each declared name, with the signature of each of its declarations.
fn declarations(side: &Side) -> HashMap<&str, Vec<Vec<&str>>> {
    let outline = side.outline();
    let code = &outline.code;
    let mut found: HashMap<&str, Vec<Vec<&str>>> = HashMap::new();
    for name in code.marks(&code.language.definition).into_iter().filter_map(|mark| mark.capture) {
        let is_keyword = ["if", "for", "while", "switch", "catch"].contains(&code.slice(&name));
        if !is_keyword && !outline.is_inline(name.start) {
            found.entry(code.slice(&name)).or_default().push(signature(code, name.end));
        }
    }
    found
}

/// `async`, and the parameters that follow a name. A constant has neither.
fn signature(code: &Code, name_end: usize) -> Vec<&str> {
    let line = &code.lines_in(&(name_end - 1..name_end))[0].range;
    let mut signature: Vec<&str> =
        code.words(line).into_iter().filter(|it| *it == "async").collect();
    let rest = code.tokens(&(name_end..code.text.len())).iter();
    let mut depth = 0;
    let mut is_value = false;
    for token in rest {
        let spelling = code.spelling(token);
        let is_call = is_value && !["(", "async", "function"].contains(&spelling);
        if depth == 0 && (token.range.start >= line.end || is_call) {
            break;
        }
        is_value |= depth == 0 && spelling == "=";
        if depth > 0 && spelling != ")" {
            signature.push(spelling);
        }
        depth += i32::from(spelling == "(") - i32::from(spelling == ")");
        if depth <= 0 && spelling == ")" {
            break;
        }
    }
    signature
}

fn only_extends(language: &Language, old: &[&str], new: &[&str]) -> bool {
    let count = |list: &[&str], signs: &[&str]| list.iter().filter(|it| signs.contains(it)).count();
    let gained = |signs: &[&str]| count(new, signs).saturating_sub(count(old, signs));
    let mut rest = new.iter();
    let parameters = gained(&[","]) + usize::from(old.is_empty() && !new.is_empty());
    old.iter().all(|token| rest.any(|it| it == token))
        && gained(&["async"]) == 0
        && parameters <= gained(&language.optional.iter().map(String::as_str).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::{Side, declarations, only_extends};
    use crate::tree::RelPath;

    #[test]
    fn a_default_leaves_callers_alone_and_a_new_parameter_does_not() {
        for (file, old, new, expected) in [
            ("a.py", "def f(a):", "def f(a, b=0):", true),
            ("a.py", "def f(a):", "def f(a, b):", false),
            ("a.py", "def f(a, b):", "def f(b, a):", false),
            ("a.js", "export const f = (a) => 1", "export const f = async (a) => 1", false),
            ("a.js", "export const f = g(1)", "export const f = g(2)", true),
            ("a.rb", "def f(a)", "def f(a, fast: false)", true),
        ] {
            let [old, new] = [old, new].map(|it| Side::new(&RelPath::new(file), it.into(), true));
            let language = old.code().language;
            let [old, new] = [&old, &new].map(|side| declarations(side)["f"][0].clone());
            assert_eq!(only_extends(language, &old, &new), expected, "{old:?} {new:?}");
        }
    }
}
