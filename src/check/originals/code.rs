//! A file as tokens and lines, so that comments and formatting do not count as edits.

use std::ops::Range;

use super::data::Language;
use super::marker::{Mark, Marker};
use crate::check::code_only::{self, Span};
use crate::text;

/// Stands for the inside of a literal in the mask.
const QUOTED: u8 = 1;

pub struct Code {
    pub text: String,
    pub language: &'static Language,
    /// The text, with comments as spaces and the inside of literals as [`QUOTED`].
    mask: Vec<u8>,
    tokens: Vec<Token>,
    line_ends: Vec<usize>,
    /// Those that hold code. A literal that spans lines stays on its first.
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TokenKind {
    Word,
    Number,
    Text,
    Sign,
}

pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

pub struct Line {
    /// Without its indentation.
    pub range: Range<usize>,
    pub indent: usize,
    /// The brackets that are open where it starts.
    pub depth: i32,
}

impl Code {
    pub fn new(extension: &[u8], text: String) -> Self {
        let mut mask = text.as_bytes().to_vec();
        for (range, span) in code_only::spans(extension, text.as_bytes()) {
            let bytes = &mut mask[range];
            if span == Span::Comment {
                bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            } else {
                bytes.fill(QUOTED);
                bytes[0] = b'"';
            }
        }
        let language = Language::of(extension).unwrap_or(Language::plain());
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Self { tokens: tokens(&mask), line_ends, lines: lines(&mask), text, language, mask }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.text.len()
    }

    pub fn slice(&self, range: &Range<usize>) -> &str {
        let start = self.text.floor_char_boundary(range.start);
        &self.text[start..self.text.ceil_char_boundary(range.end)]
    }

    pub fn tokens(&self, range: &Range<usize>) -> &[Token] {
        let first = self.tokens.partition_point(|token| token.range.start < range.start);
        let end = self.tokens.partition_point(|token| token.range.start < range.end);
        &self.tokens[first..end.max(first)]
    }

    /// A string comes without its quotes, so that their style does not matter.
    pub fn spelling(&self, token: &Token) -> &str {
        let written = self.slice(&token.range);
        match (token.kind, written.chars().next()) {
            (TokenKind::Text, Some(quote)) => written.trim_matches(quote),
            _ => written,
        }
    }

    pub fn spellings(&self, range: &Range<usize>, kinds: &[TokenKind]) -> Vec<&str> {
        let tokens = self.tokens(range).iter().filter(|token| kinds.contains(&token.kind));
        tokens.map(|token| self.spelling(token)).collect()
    }

    pub fn all_spellings(&self, range: &Range<usize>) -> Vec<&str> {
        self.tokens(range).iter().map(|token| self.spelling(token)).collect()
    }

    pub fn words(&self, range: &Range<usize>) -> Vec<&str> {
        self.spellings(range, &[TokenKind::Word])
    }

    pub fn literals(&self, range: &Range<usize>) -> Vec<&str> {
        self.spellings(range, &[TokenKind::Number, TokenKind::Text])
    }

    /// Equal for two pieces that differ only in formatting.
    pub fn digest(&self, range: &Range<usize>) -> String {
        let tokens = self.tokens(range).iter();
        let mut parts: Vec<&[u8]> = Vec::new();
        for token in tokens {
            parts.push(if token.kind == TokenKind::Text { b"\"" } else { b"" });
            parts.push(self.spelling(token).as_bytes());
        }
        let lines = self.lines_in(range);
        let indents: Vec<u8> = (lines.iter())
            .filter(|line| self.language.indentation_matters && line.depth == lines[0].depth)
            .map(|line| line.indent.saturating_sub(lines[0].indent) as u8)
            .collect();
        parts.push(&indents);
        let written = self.slice(range);
        if self.language.expectation_comment.as_ref().is_some_and(|it| written.contains(it)) {
            parts.push(written.as_bytes());
        }
        text::digest(parts)
    }

    pub fn lines_in(&self, range: &Range<usize>) -> &[Line] {
        let first = self.lines.partition_point(|line| line.range.end <= range.start);
        let end = self.lines.partition_point(|line| line.range.start < range.end);
        &self.lines[first..end.max(first)]
    }

    /// The matches that start in live code.
    pub fn marks(&self, marker: &Marker) -> Vec<Mark> {
        let mut marks = self.marks_with_comments(marker);
        marks.retain(|mark| !self.is_comment(mark.range.start));
        marks
    }

    /// `at` must not be white space.
    pub fn is_comment(&self, at: usize) -> bool {
        self.mask[at] == b' '
    }

    /// The matches that do not start inside a literal.
    pub fn marks_with_comments(&self, marker: &Marker) -> Vec<Mark> {
        let mut marks = marker.marks(&self.text);
        marks.retain_mut(|mark| {
            let matched = &self.text.as_bytes()[mark.range.clone()];
            mark.range.start += matched.len() - matched.trim_ascii_start().len();
            !mark.range.is_empty() && self.mask[mark.range.start] != QUOTED
        });
        marks
    }

    pub fn line_number(&self, at: usize) -> u32 {
        1 + self.line_ends.partition_point(|end| *end < at) as u32
    }

    /// The line as written, comments included.
    pub fn line_at(&self, at: usize) -> &str {
        let bytes = self.text.as_bytes();
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
        let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |end| at + end);
        self.text[start..end].trim()
    }

    /// The names that a statement binds, if it is an import.
    pub fn imported(&self, range: &Range<usize>) -> Option<Vec<&str>> {
        let mark = self.language.import.marks(self.slice(range)).into_iter().next()?;
        let names = mark.capture.filter(|_| mark.range.start == 0)?;
        let mut words = self.words(&(range.start + names.start..range.start + names.end));
        words.retain(|word| !["as", "type", "self"].contains(word));
        Some(words)
    }

    /// The name that a statement defines.
    pub fn defined(&self, range: &Range<usize>) -> Option<&str> {
        let written = self.slice(range);
        let mark = self.language.definition.marks(written).into_iter().next()?;
        // A definition further in is only a part of the statement.
        let before = written.get(..mark.range.start)?;
        let is_decorated =
            self.language.decorator.as_ref().is_some_and(|it| before.starts_with(it));
        written.get(mark.capture?).filter(|_| is_decorated || !before.contains(['\n', '(']))
    }

    /// The index of the first line after the statement that line `first` opens.
    pub fn end_of_block(&self, first: usize, limit: usize) -> usize {
        let head = &self.lines[first];
        let continues = |line: &Line| {
            let opening = self.tokens(&line.range).first().map(|token| self.spelling(token));
            let closes = matches!(
                opening,
                Some(
                    ")" | "]"
                        | "}"
                        | "{"
                        | "end"
                        | "else"
                        | "elif"
                        | "except"
                        | "rescue"
                        | "ensure"
                )
            );
            line.depth > head.depth
                || line.indent > head.indent
                || line.indent == head.indent && closes
        };
        (first + 1..limit).find(|index| !continues(&self.lines[*index])).unwrap_or(limit)
    }

    /// The statement whose first line holds `at`, with all that is nested in it.
    pub fn block_at(&self, at: usize) -> Range<usize> {
        let first = self.lines.partition_point(|line| line.range.end <= at);
        let Some(head) = self.lines.get(first) else {
            return at..at;
        };
        head.range.start..self.lines[self.end_of_block(first, self.lines.len()) - 1].range.end
    }
}

fn tokens(mask: &[u8]) -> Vec<Token> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(&first) = mask.get(at) {
        let run = |goes_on: &dyn Fn(usize) -> bool| {
            (at + 1..mask.len()).find(|next| !goes_on(*next)).unwrap_or(mask.len())
        };
        let is_point =
            |at: usize| mask[at] == b'.' && mask.get(at + 1).is_some_and(u8::is_ascii_digit);
        let (kind, end) = match first {
            b'"' if mask.get(at + 1) == Some(&QUOTED) => {
                (TokenKind::Text, run(&|next| mask[next] == QUOTED))
            }
            b'0'..=b'9' => (TokenKind::Number, run(&|next| is_word(mask[next]) || is_point(next))),
            _ if is_word(first) => (TokenKind::Word, run(&|next| is_word(mask[next]))),
            _ => (TokenKind::Sign, at + 1),
        };
        // Formatters add and drop semicolons and trailing commas.
        if b")]}".contains(&first) {
            tokens.pop_if(|last| mask[last.range.start] == b',');
        }
        if !first.is_ascii_whitespace() && first != b';' {
            tokens.push(Token { kind, range: at..end });
        }
        at = end;
    }
    tokens
}

fn lines(mask: &[u8]) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for line in mask.split(|byte| *byte == b'\n') {
        let indent = line.len() - line.trim_ascii_start().len();
        if indent < line.len() {
            let range = start + indent..start + line.trim_ascii_end().len();
            lines.push(Line { range, indent, depth });
        }
        for byte in line {
            depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        }
        start += line.len() + 1;
    }
    // Where the brackets do not balance we misread something, and only indentation is left.
    if depth != 0 {
        lines.iter_mut().for_each(|line| line.depth = 0);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::Code;

    fn digest(extension: &str, text: &str) -> String {
        let code = Code::new(extension.as_bytes(), text.to_owned());
        code.digest(&code.all())
    }

    #[test]
    fn formatting_is_no_edit() {
        assert_eq!(
            digest("js", "f('a', 1.5)"),
            digest("js", "f(\r\n  \"a\", // why\r\n  1.5,\r\n);")
        );
        assert_eq!(digest("py", "if a:\n  f(b)"), digest("py", "if a:\n\n  f(\n    b\n  )"));
    }

    #[test]
    fn a_value_or_a_nesting_is_one() {
        assert_ne!(digest("js", "f('1')"), digest("js", "f(1)"));
        assert_ne!(digest("js", "f('a b')"), digest("js", "f('a  b')"));
        assert_ne!(digest("py", "if a:\n  b\nc"), digest("py", "if a:\n  b\n  c"));
    }
}
