//! Regexes and path patterns in the data files, compiled only when a changed file needs them.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::check::required_text::RequiredText;
use crate::policy::Patterns;

/// A list of regexes, of which any may match. `^` and `$` stand for the ends of a line.
/// `build.rs` turns the list of a data file into these fields.
#[derive(Default, Deserialize)]
pub struct Marker {
    source: String,
    required: RequiredText,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

pub struct Mark {
    pub range: Range<usize>,
    /// The first group that took part.
    pub capture: Option<Range<usize>>,
}

impl From<Vec<String>> for Marker {
    fn from(regexes: Vec<String>) -> Self {
        let source = regexes.join("|");
        Self { required: RequiredText::of(&source), source, compiled: OnceLock::new() }
    }
}

impl Marker {
    fn regex(&self) -> &Regex {
        let compile = || {
            let mut builder = RegexBuilder::new(&self.source);
            builder.unicode(false).multi_line(true).crlf(true);
            builder.build().expect("a test compiles every marker")
        };
        self.compiled.get_or_init(compile)
    }

    fn regex_for(&self, text: &str) -> Option<&Regex> {
        #[cfg(test)]
        self.regex();
        (!self.source.is_empty() && self.required.may_match(text)).then(|| self.regex())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex_for(text).is_some_and(|regex| regex.is_match(text.as_bytes()))
    }

    pub fn marks(&self, text: &str) -> Vec<Mark> {
        let Some(regex) = self.regex_for(text).filter(|_| !text.is_empty()) else {
            return Vec::new();
        };
        let found = regex.captures_iter(text.as_bytes()).map(|groups| Mark {
            range: groups.get_match().range(),
            capture: groups.iter().skip(1).flatten().next().map(|group| group.range()),
        });
        found.collect()
    }
}

/// Patterns as `protect` takes them.
#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Files(pub Patterns);

impl TryFrom<Vec<String>> for Files {
    type Error = String;

    fn try_from(typed: Vec<String>) -> Result<Self, String> {
        Patterns::parse(&typed, true).map(Self)
    }
}

impl Default for Files {
    fn default() -> Self {
        Self::try_from(Vec::new()).expect("no pattern is no bad pattern")
    }
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.0.iter().next().is_none()
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        self.0.matches(path)
    }
}
