//! The words of a source or settings file that could be paths or the names of packages.

use regex::Regex;

pub struct Word<'a> {
    pub text: &'a str,
    /// The line up to the word.
    pub before: &'a str,
}

impl Word<'_> {
    pub fn is_quoted(&self) -> bool {
        self.before.ends_with(['"', '\'', '`'])
    }
}

/// Finds the few lines that are worth taking apart: those with `pattern` or one of `texts`.
pub fn sieve<'a>(pattern: &str, texts: impl Iterator<Item = &'a &'a str>) -> Regex {
    let choices: String = texts.map(|text| format!("|{}", regex::escape(text))).collect();
    Regex::new(&format!("{pattern}{choices}")).expect("a fixed pattern")
}

/// Trimmed, and without those that are only a comment.
pub fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    const DIRECTIVES: [&str; 3] = ["//go:", "/// <reference", "//= require"];
    const COMMENTS: [&str; 5] = ["//", "# ", "## ", "* ", "/*"];
    text.lines().map(str::trim).filter(|line| {
        let is_comment = COMMENTS.iter().any(|start| line.starts_with(start))
            && !DIRECTIVES.iter().any(|start| line.starts_with(start))
            && line.split_once("*/").is_none_or(|(_, code)| code.is_empty());
        // A Rust doc test is code.
        !is_comment || line.contains("include_")
    })
}

/// Addresses on the web are left out.
pub fn words(line: &str) -> impl Iterator<Item = Word<'_>> {
    let is_part = |c: char| {
        c.is_alphanumeric()
            || matches!(c, '.' | '/' | '\\' | '@' | '_' | '-' | '*' | '~' | '#' | '+')
    };
    let mut offset = 0;
    let all = std::iter::from_fn(move || {
        let start = offset + line[offset..].find(is_part)?;
        offset = line[start..].find(|c| !is_part(c)).map_or(line.len(), |length| start + length);
        Some(Word { text: &line[start..offset], before: &line[..start] })
    });
    all.filter(|word| !(word.text.starts_with("//") && word.before.ends_with(':')))
}
