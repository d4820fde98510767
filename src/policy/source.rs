//! A TOML file's text, and errors that point into it.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use crate::error::{Context, Error, Result};
use crate::text;

const MAX_BYTES: u64 = 4 << 20;

/// The text of a policy, acceptances or settings file; `None` if there is none.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let metadata = match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.on_path("read", path)?,
    };
    if !metadata.is_file() {
        return Err("it is not a regular file").on_path("read", path);
    }
    if metadata.len() > MAX_BYTES {
        return Err("it is larger than the limit of 4 MiB").on_path("read", path);
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)).on_path("read", path)?;
    Ok(Some(text::decode(&bytes).into_owned()))
}

pub fn toml_as_json(text: &str) -> Result<serde_json::Value, toml::de::Error> {
    toml::from_str(text)
}

/// One of our own data files. By way of JSON, since each type that is read straight from TOML adds
/// tens of kilobytes to the binary.
pub fn built_in<T: serde::de::DeserializeOwned>(text: &str) -> T {
    let value = toml_as_json(text).expect("a test loads every data file");
    serde_json::from_value(value).expect("a test loads every data file")
}

pub struct Source<'a> {
    pub text: &'a str,
    file: &'a str,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, file: &'a str) -> Self {
        Self { text, file }
    }

    fn line_at(&self, offset: usize) -> (usize, &str) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let index = before.matches('\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or("").trim())
    }

    pub fn error(&self, offset: usize, problem: &str) -> Error {
        let (number, line) = self.line_at(offset);
        let shown = match line {
            "" => String::new(),
            line => format!("\n  {number} | {}", text::clip(&text::printable(line), 200)),
        };
        let problem = text::clip(&text::printable(problem), 400);
        Error::new(format!("{}:{number}: {problem}{shown}", self.file))
    }

    pub fn toml_error(&self, error: &toml::de::Error) -> Error {
        let offset = error.span().map_or(0, |span| span.start);
        let message = error.message();
        // serde words these as "unknown field `a`, expected one of `b`, `c`".
        let mut quoted = message.split('`').skip(1).step_by(2);
        let noun = [("unknown field", "key"), ("unknown variant", "value")]
            .into_iter()
            .find_map(|(prefix, noun)| message.starts_with(prefix).then_some(noun));
        if let (Some(noun), Some(typed)) = (noun, quoted.next()) {
            let fix = match text::closest(typed, quoted.clone()) {
                Some(likely) => format!("did you mean `{likely}`?"),
                None => format!("use one of: {}.", text::list(quoted, 30)),
            };
            return self.error(offset, &format!("unknown {noun} `{typed}`")).fix(fix);
        }
        let message = ["u32", "u64", "i32"]
            .iter()
            .fold(message.to_owned(), |message, name| message.replace(name, "a whole number"));
        self.error(offset, &message).fix(likely_fix(&message, self.line_at(offset).1))
    }
}

fn likely_fix(message: &str, line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "use straight quotes, not curly ones."
    } else if line.contains('\u{a0}') {
        "replace the non-breaking space with a plain one."
    } else if line.contains('\r') {
        "save the file with LF or CRLF line ends, not CR alone."
    } else if line.starts_with("```") {
        "remove the Markdown fence."
    } else if message.contains("escape") || message.contains("unicode value") {
        "put a value with backslashes in 'single quotes'."
    } else if message.starts_with("bad regex") {
        "write it in 'single quotes', with \\ before a literal ( [ { . * + ? or |."
    } else if message.starts_with("invalid type: string") && !message.contains("table") {
        "write a number, true or false without quotes."
    } else if message.contains("duplicate") {
        "remove or rename one of the two."
    } else {
        "correct that line. It is TOML: key = \"text\", key = 5, key = [\"a\", \"b\"]."
    }
}
