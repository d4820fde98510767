//! Where a comment or a literal ends. Each function takes text that starts with its opener, and
//! gives its length, or `None` if it is never closed.

use bstr::ByteSlice;

/// Interpolations that nest deeper than this are taken for a misreading.
const MAX_DEPTH: usize = 32;

/// How a quoted literal is read.
#[derive(Clone, Copy)]
pub struct Quoting {
    pub has_escapes: bool,
    pub spans_lines: bool,
    /// What opens code inside it, which may hold quotes of its own.
    pub interpolation: Option<&'static [u8]>,
}

impl Quoting {
    pub const LINE: Self = Self { has_escapes: true, spans_lines: false, interpolation: None };
    pub const BLOCK: Self = Self { spans_lines: true, ..Self::LINE };
    pub const RAW_LINE: Self = Self { has_escapes: false, ..Self::LINE };
    pub const RAW_BLOCK: Self = Self { has_escapes: false, ..Self::BLOCK };
    pub const TEMPLATE: Self = Self { interpolation: Some(b"${"), ..Self::BLOCK };
}

/// Up to and including `end`, which is looked for from `from`.
pub fn through(rest: &[u8], from: usize, end: impl AsRef<[u8]>) -> Option<usize> {
    Some(from + rest.get(from..)?.find(&end)? + end.as_ref().len())
}

/// With its line break. A lone carriage return is one too.
pub fn line(rest: &[u8]) -> usize {
    match rest.find_byteset(b"\r\n") {
        Some(at) if rest[at..].starts_with(b"\r\n") => at + 2,
        Some(at) => at + 1,
        None => rest.len(),
    }
}

/// A line, with those that a final backslash joins to it.
pub fn continued_line(rest: &[u8]) -> usize {
    let mut end = line(rest);
    while end < rest.len() && rest[..end].trim_end_with(|c| c == '\r' || c == '\n').ends_with(b"\\")
    {
        let next = line(&rest[end..]);
        end += next;
        if rest[end - next..end].trim().is_empty() {
            break;
        }
    }
    end
}

/// A literal that opens and closes with the first `quote_length` bytes.
pub fn quoted(rest: &[u8], quote_length: usize, quoting: Quoting) -> Option<usize> {
    quoted_within(rest, quote_length, quoting, 0)
}

fn quoted_within(rest: &[u8], quote_length: usize, how: Quoting, depth: usize) -> Option<usize> {
    let quote = &rest[..quote_length];
    let mut at = quote_length;
    loop {
        let here = rest.get(at..).filter(|here| !here.is_empty())?;
        at += match here {
            _ if here.starts_with(quote) => return Some(at + quote_length),
            [b'\\', b'\r', b'\n', ..] if how.has_escapes => 3,
            [b'\\', ..] if how.has_escapes => 2,
            [b'\n', ..] if !how.spans_lines => return None,
            _ if how.interpolation.is_some_and(|opener| here.starts_with(opener)) => {
                interpolation(here, how, depth + 1)?
            }
            _ => 1,
        };
    }
}

fn interpolation(rest: &[u8], outer: Quoting, depth: usize) -> Option<usize> {
    if depth > MAX_DEPTH {
        return None;
    }
    let mut open_braces = 1;
    let mut at = 2;
    while open_braces > 0 {
        let here = rest.get(at..)?;
        match here.first()? {
            b'{' => open_braces += 1,
            b'}' => open_braces -= 1,
            b'\n' if !outer.spans_lines => return None,
            _ => {}
        }
        at += match here {
            [b'`', ..] => quoted_within(here, 1, outer, depth)?,
            [b'"' | b'\'', ..] => quoted(here, 1, Quoting::LINE).unwrap_or(1),
            [b'/', ..] if rest[..at].ends_with(b"(") => regex(here).unwrap_or(1),
            _ => 1,
        };
    }
    Some(at)
}

/// A slash inside `[...]` does not end it.
pub fn regex(rest: &[u8]) -> Option<usize> {
    let mut is_in_class = false;
    let mut at = 1;
    loop {
        match rest.get(at)? {
            b'\n' => return None,
            b'\\' => at += 1,
            b'[' => is_in_class = true,
            b']' => is_in_class = false,
            b'/' if !is_in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

/// From an `open` to the `close` that matches it.
pub fn nested(rest: &[u8], open: &[u8], close: &[u8], has_escapes: bool) -> Option<usize> {
    let mut depth = 1;
    let mut at = open.len();
    while depth > 0 {
        let here = rest.get(at..).filter(|here| !here.is_empty())?;
        if here.starts_with(close) {
            depth -= 1;
            at += close.len();
        } else if here.starts_with(open) {
            depth += 1;
            at += open.len();
        } else {
            at += if has_escapes && here[0] == b'\\' { 2 } else { 1 };
        }
    }
    Some(at)
}

/// The lines of a here-document, through the word that ends it. `rest` starts at its first line.
pub fn here_document(rest: &[u8], word: &[u8], allows_code_after: bool) -> Option<usize> {
    let mut at = 0;
    for line in rest.lines_with_terminator() {
        if let Some(after) = line.trim_start().strip_prefix(word) {
            let is_whole_word = !after.first().is_some_and(|byte| is_word(*byte));
            if after.trim().is_empty() || allows_code_after && is_whole_word {
                return Some(at + line.len() - after.len());
            }
        }
        at += line.len();
    }
    None
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
