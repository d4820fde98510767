//! The names that a turn removed from the source, or declared anew.

use std::collections::HashMap;

use super::code::{Code, TokenKind};
use super::data::Language;
use super::edit::{Edit, Side};
use super::scripts::file_name;

#[derive(Default)]
pub struct Names {
    changes: HashMap<String, NameChange>,
    /// How often the changed source had each word and text, and how often it has it now.
    counts: HashMap<(TokenKind, String), [usize; 2]>,
    /// The source marks something as deprecated that it did not before.
    pub deprecates: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NameChange {
    Removed,
    /// Its callers must change: another parameter, or `async`.
    Redeclared,
    /// Callers may be as they were: a default, a type, or a new name for a parameter.
    Extended,
}

impl Names {
    pub fn of<'a>(edits: impl Iterator<Item = &'a Edit>) -> Self {
        let mut names = Self::default();
        let edits: Vec<&Edit> = edits.filter(|edit| edit.is_source_code()).collect();
        for edit in &edits {
            let [old, new] = [&*edit.old, &*edit.new].map(declarations);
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
            let [before, now] = [&edit.old, &edit.new].map(|it| it.text.matches("eprecat").count());
            names.deprecates |= now > before;
            for (side, words) in [&*edit.old, &*edit.new].map(source_words).into_iter().enumerate()
            {
                words.for_each(|word| names.counts.entry(word).or_default()[side] += 1);
            }
        }
        names
    }

    pub fn change(&self, name: &str) -> Option<NameChange> {
        self.changes.get(name).copied()
    }

    pub fn breaks_callers(&self, name: &str) -> bool {
        self.change(name).is_some_and(|change| change != NameChange::Extended)
    }

    fn counts(&self, word: &str) -> impl Iterator<Item = [usize; 2]> {
        SPELLED.iter().filter_map(move |kind| self.counts.get(&(*kind, word.to_owned())).copied())
    }

    /// Whether the source no longer has it as a word, or no longer as a text.
    pub fn has_vanished(&self, word: &str) -> bool {
        self.counts(word).any(|[_, now]| now == 0)
    }

    /// Whether the source had it as an identifier, and now has it in no form.
    pub fn was_identifier(&self, word: &str) -> bool {
        self.counts.contains_key(&(TokenKind::Word, word.to_owned()))
            && self.counts(word).all(|[_, now]| now == 0)
    }

    pub fn is_rarer(&self, word: &str) -> bool {
        self.counts(word).any(|[before, now]| now < before)
    }
}

const SPELLED: &[TokenKind] = &[TokenKind::Word, TokenKind::Text];

fn source_words(side: &Side) -> impl Iterator<Item = (TokenKind, String)> {
    let outline = side.outline();
    let tokens = outline.code.tokens(&outline.code.all()).iter();
    let tokens =
        tokens.filter(|it| SPELLED.contains(&it.kind) && !outline.is_inline(it.range.start));
    tokens.map(|token| (token.kind, outline.code.spelling(token).to_owned()))
}

/// Each declared name, with the signature of each of its declarations.
fn declarations(side: &Side) -> HashMap<&str, Vec<Vec<&str>>> {
    let outline = side.outline();
    let code = &outline.code;
    let mut found: HashMap<&str, Vec<Vec<&str>>> = HashMap::new();
    for name in code.marks(&code.language.definition).into_iter().filter_map(|mark| mark.capture) {
        let is_keyword = ["if", "for", "while", "switch", "catch"].contains(&code.slice(&name));
        if !is_keyword && !code.slice(&name).starts_with("__") && !outline.is_inline(name.start) {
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
    let count = |list: &[&str], sign: &str| list.iter().filter(|it| **it == sign).count();
    let parameters = |list: &[&'_ str]| -> Vec<String> {
        let mut depth = 0;
        let parts = list.split(|token| {
            depth +=
                i32::from(["[", "<", "("].contains(token)) - i32::from(["]", ">"].contains(token));
            depth == 0 && *token == ","
        });
        parts
            .filter_map(|part| part.iter().find(|it| **it != "async").map(|it| (*it).to_owned()))
            .collect()
    };
    let optional =
        |list: &[&str]| language.optional.iter().map(|sign| count(list, sign)).sum::<usize>();
    let [before, now] = [old, new].map(parameters);
    let is_reordered =
        before.iter().enumerate().any(|(at, name)| now.contains(name) && now.get(at) != Some(name));
    count(old, "async") == count(new, "async")
        && !is_reordered
        && (before.len()..=before.len() + optional(new).saturating_sub(optional(old)))
            .contains(&now.len())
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
            ("a.py", "def f(a):", "def f(b: dict[str, int]):", true),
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
