//! A regular expression from a data file, compiled only once some text might match it.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;
use regex::{Captures, Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

/// `^` and `$` match at every line.
#[derive(Debug, serde::Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    required: OnceLock<Vec<u8>>,
    regex: OnceLock<Regex>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        #[cfg(test)]
        Regex::new(&source).unwrap();
        Self { source, required: OnceLock::new(), regex: OnceLock::new() }
    }
}

impl Pattern {
    pub fn is_in(&self, text: &str) -> bool {
        self.regex_for(text).is_some_and(|regex| regex.is_match(text))
    }

    pub fn matches<'t>(&self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        self.regex_for(text).into_iter().flat_map(move |regex| regex.captures_iter(text))
    }

    pub fn spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let regex = self.regex_for(text).into_iter();
        regex.flat_map(move |regex| regex.find_iter(text).map(|found| found.range()))
    }

    pub fn first_offset(&self, text: &str) -> Option<usize> {
        Some(self.regex_for(text)?.find(text)?.start())
    }

    pub fn replace_in(&self, text: String, replacement: &str) -> String {
        match self.regex_for(&text) {
            Some(regex) => regex.replace_all(&text, replacement).into_owned(),
            None => text,
        }
    }

    /// Compiling costs far more than searching for a literal that every match must contain.
    fn regex_for(&self, text: &str) -> Option<&Regex> {
        let required = self.required.get_or_init(|| {
            regex_syntax::parse(&self.source)
                .map_or_else(|_| Vec::new(), |hir| longest_literal(&hir).to_vec())
        });
        memmem::find(text.as_bytes(), required)?;
        Some(self.regex.get_or_init(|| {
            RegexBuilder::new(&self.source)
                .multi_line(true)
                .build()
                .expect("built-in patterns are tested")
        }))
    }
}

fn longest_literal(hir: &Hir) -> &[u8] {
    match hir.kind() {
        HirKind::Literal(literal) => &literal.0,
        HirKind::Capture(group) => longest_literal(&group.sub),
        HirKind::Concat(parts) => parts
            .iter()
            .map(longest_literal)
            .max_by_key(|literal| literal.len())
            .unwrap_or_default(),
        _ => &[],
    }
}

/// The text of a named group, or nothing.
pub fn group<'t>(captures: &Captures<'t>, name: &str) -> &'t str {
    captures.name(name).map_or("", |found| found.as_str())
}
