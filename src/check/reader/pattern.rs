//! A regular expression from a data file, compiled only once some text might match it.

use std::ops::Range;
use std::sync::OnceLock;

use regex::{Captures, Regex, RegexBuilder};

use crate::check::required_text::RequiredText;

/// `^` and `$` match at every line.
#[derive(Debug, serde::Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    required: OnceLock<RequiredText>,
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

    fn regex_for(&self, text: &str) -> Option<&Regex> {
        if !self.required.get_or_init(|| RequiredText::of(&self.source)).may_match(text) {
            return None;
        }
        Some(self.regex.get_or_init(|| {
            RegexBuilder::new(&self.source)
                .multi_line(true)
                .build()
                .expect("built-in patterns are tested")
        }))
    }
}

/// The text of a named group, or nothing.
pub fn group<'t>(captures: &Captures<'t>, name: &str) -> &'t str {
    captures.name(name).map_or("", |found| found.as_str())
}
