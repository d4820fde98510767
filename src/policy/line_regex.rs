//! A regex over lines, checked when the policy is read and compiled only when a file needs it.

use std::fmt;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};
use serde::Deserialize;

use crate::error::{Error, Result};

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct LineRegex {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

/// Unicode tables make compiling many times slower, so only a regex that uses them gets them.
fn needs_unicode(source: &str) -> bool {
    !source.is_ascii() || [r"\p", r"\P", r"\u", r"\x{"].iter().any(|escape| source.contains(escape))
}

fn has_newline(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        kind => kind.subs().iter().any(has_newline),
    }
}

impl TryFrom<String> for LineRegex {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let mut parser =
            regex_syntax::ParserBuilder::new().utf8(false).unicode(needs_unicode(&source)).build();
        let problem = match parser.parse(&source) {
            Ok(_) if source.is_empty() => "it is empty".to_owned(),
            Ok(_) if source.contains('\u{8}') => {
                "\\b in double quotes is a backspace; use single quotes".to_owned()
            }
            Ok(hir) if has_newline(&hir) => "it spans lines, but each line is matched alone".into(),
            Ok(_) => {
                return Ok(Self { source, compiled: OnceLock::new() });
            }
            Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
            Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
            Err(error) => error.to_string(),
        };
        Err(format!("bad regex: {problem}"))
    }
}

impl LineRegex {
    pub fn get(&self) -> Result<&Regex> {
        let compile = || {
            RegexBuilder::new(&self.source)
                .unicode(needs_unicode(&self.source))
                .multi_line(true)
                .crlf(true)
                .build()
        };
        self.compiled.get_or_init(compile).as_ref().map_err(|error| {
            Error::new(format!("bad regex `{}`: {error}", self.source)).fix("simplify it.")
        })
    }
}

impl fmt::Display for LineRegex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.source)
    }
}
