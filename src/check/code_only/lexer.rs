//! Finds the comments and literals of a source file, by the rules of its language.
//!
//! A misreading can hide the rest of a file from a guard. So an opener that is never closed, which
//! no working program has, opens nothing.

use std::collections::VecDeque;
use std::ops::Range;

use bstr::ByteSlice;

use super::endings::{self, Quoting, is_word, quoted, through};
use Language::*;

/// Looking for an end that is not there can cost a pass over the file, so only so many are tried.
const SEARCHES_IN_VAIN: usize = 1 << 26;

#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Comment,
    Literal,
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    C,
    CSharp,
    Dart,
    Elixir,
    Go,
    Java,
    JavaScript,
    /// JavaScript among tags, with prose in which a quote may stand alone.
    Markup,
    /// Scala reads alike.
    Kotlin,
    Php,
    Python,
    Ruby,
    Rust,
    /// YAML and INI read alike.
    Shell,
    Swift,
    Toml,
}

fn language(extension: &[u8]) -> Option<Language> {
    Some(match extension.to_str().ok()? {
        "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" => C,
        "cs" => CSharp,
        "dart" => Dart,
        "ex" | "exs" => Elixir,
        "go" => Go,
        "java" => Java,
        "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" => JavaScript,
        "jsx" | "tsx" | "vue" | "svelte" => Markup,
        "kt" | "kts" | "scala" => Kotlin,
        "php" => Php,
        "py" | "pyi" => Python,
        "rb" | "rake" => Ruby,
        "rs" => Rust,
        "sh" | "bash" | "bats" | "yml" | "yaml" | "cfg" | "ini" => Shell,
        "swift" => Swift,
        "toml" => Toml,
        _ => return None,
    })
}

pub struct Lexer<'a> {
    language: Language,
    text: &'a [u8],
    at: usize,
    /// The words that end the here-documents which start on the next line.
    here_documents: VecDeque<&'a [u8]>,
    bytes_searched_in_vain: usize,
}

impl<'a> Lexer<'a> {
    /// `None` for a language that we do not know.
    pub fn new(extension: &[u8], text: &'a [u8]) -> Option<Self> {
        let language = language(extension)?;
        // What stands before PHP's first tag is output, not code.
        let at = if language == Php { text.find("<?").unwrap_or(0) } else { 0 };
        Some(Self {
            language,
            text,
            at,
            here_documents: VecDeque::new(),
            bytes_searched_in_vain: 0,
        })
    }

    /// The length that `search` finds for something that may run over many lines.
    fn far(&mut self, search: impl FnOnce(&'a [u8]) -> Option<usize>) -> Option<usize> {
        if self.bytes_searched_in_vain > SEARCHES_IN_VAIN {
            return None;
        }
        let rest = &self.text[self.at..];
        let length = search(rest);
        if length.is_none() {
            self.bytes_searched_in_vain += rest.len();
        }
        length
    }

    fn comment(&mut self) -> Option<usize> {
        let (before, rest) = self.text.split_at(self.at);
        let has_hashes = matches!(self.language, Elixir | Python | Ruby | Shell | Toml);
        let follows_word = before.last().is_some_and(|byte| is_word(*byte));
        let starts_line = before.last().is_none_or(|byte| *byte == b'\n');
        let first_word = || rest[..endings::line(rest)].fields().next().unwrap_or_default();
        match (self.language, rest) {
            (Shell, [b'#', ..]) if before.last().is_some_and(|it| !b" \t\n;".contains(it)) => None,
            (Php, [b'#', b'[', ..]) => None,
            (Php, [b'#', ..] | [b'/', b'/', ..]) => {
                let line = &rest[..endings::line(rest)];
                Some(line.find("?>").unwrap_or(line.len()))
            }
            (_, [b'#', ..]) if has_hashes => Some(endings::line(rest)),
            (Ruby, [b'=', ..]) if starts_line && first_word() == b"=begin" => {
                self.far(|rest| through(rest, 0, "\n=end"))
            }
            (Ruby, [b'_', ..]) if starts_line && first_word() == b"__END__" => Some(rest.len()),
            _ if has_hashes => None,
            (C, [b'/', b'/', ..]) => Some(endings::continued_line(rest)),
            (_, [b'/', b'/', ..]) => Some(endings::line(rest)),
            (Dart | Kotlin | Rust | Swift, [b'/', b'*', ..]) => {
                self.far(|rest| endings::nested(rest, b"/*", b"*/", false))
            }
            // In prose, `src/*` is a path.
            (Markup, [b'/', b'*', ..]) if follows_word => {
                through(&rest[..endings::line(rest)], 2, "*/")
            }
            (_, [b'/', b'*', ..]) => self.far(|rest| through(rest, 2, "*/")),
            (Markup, [b'<', b'!', b'-', b'-', ..]) => self.far(|rest| through(rest, 4, "-->")),
            _ => None,
        }
    }

    fn literal(&mut self) -> Option<usize> {
        let (before, rest) = self.text.split_at(self.at);
        let follows_word = before.last().is_some_and(|byte| is_word(*byte));
        match (self.language, rest) {
            (_, [b'"' | b'\'', ..]) => self.string(),
            (Go, [b'`', ..]) => self.far(|rest| quoted(rest, 1, Quoting::RAW_BLOCK)),
            (Kotlin, [b'`', ..]) => quoted(rest, 1, Quoting::RAW_LINE),
            (Markup, [b'`', ..]) if is_in_prose(before) => None,
            (JavaScript | Markup, [b'`', ..]) => {
                self.far(|rest| quoted(rest, 1, Quoting::TEMPLATE))
            }
            (JavaScript | Markup, [b'/', ..]) if expects_value(before) => endings::regex(rest),
            (Ruby, [b'/', ..]) if expects_value(before) || is_argument(before, rest) => {
                endings::regex(rest)
            }
            (Ruby, [b'%', ..]) if expects_value(before) || is_argument(before, rest) => {
                self.far(percent_literal)
            }
            (Ruby | Elixir, [b'?', b'#' | b'"' | b'\'', ..]) if !follows_word => Some(2),
            (Php, [b'?', b'>', ..]) => Some(through(rest, 2, "<?").unwrap_or(rest.len())),
            _ => None,
        }
    }

    fn string(&mut self) -> Option<usize> {
        let (before, rest) = self.text.split_at(self.at);
        let is_double = rest[0] == b'"';
        let run = rest.iter().take(16).take_while(|byte| **byte == rest[0]).count();
        let hashes = before.iter().rev().take_while(|byte| **byte == b'#').count();
        let prefix = last_word(&before[..before.len() - hashes]);
        let with_hashes =
            |quotes: usize| [&rest[..quotes], &before[before.len() - hashes..]].concat();
        match self.language {
            Rust if is_double && matches!(prefix, b"r" | b"br" | b"cr") => {
                self.far(|rest| through(rest, 1, with_hashes(1)))
            }
            Rust if is_double => self.far(|rest| quoted(rest, 1, Quoting::BLOCK)),
            // Any other quote opens a lifetime, or a character that misleads nothing.
            Rust => match rest {
                [_, b'\\', _, b'\'', ..] => Some(4),
                [_, _, b'\'', ..] => Some(3),
                _ => None,
            },
            C if is_double && matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
                let open = rest.iter().take(18).position(|byte| *byte == b'(')?;
                self.far(|rest| through(rest, open, [b")", &rest[1..open], b"\""].concat()))
            }
            // As in `1'000`.
            C if prefix.first().is_some_and(u8::is_ascii_digit) => None,
            CSharp if is_double && (before.ends_with(b"@") || before.ends_with(b"@$")) => {
                self.far(verbatim)
            }
            CSharp if run >= 3 => self.far(|rest| quoted(rest, run, Quoting::RAW_BLOCK)),
            Kotlin if run >= 3 => self.far(|rest| {
                let end = quoted(rest, 3, Quoting::RAW_BLOCK)?;
                Some(end + rest[end..].iter().take_while(|byte| **byte == b'"').count())
            }),
            Swift if hashes > 0 => {
                let quotes = if run >= 3 { 3 } else { 1 };
                self.far(|rest| through(rest, quotes, with_hashes(quotes)))
            }
            Dart if prefix == b"r" => self.triple_or_single(run, false),
            Toml => self.triple_or_single(run, is_double),
            Dart | Elixir | Java | Python | Swift => self.triple_or_single(run, true),
            Php => self.far(|rest| quoted(rest, 1, Quoting::BLOCK)),
            Ruby if before.ends_with(b"$") => None,
            Ruby if is_double => {
                quoted(rest, 1, Quoting { interpolation: Some(b"#{"), ..Quoting::LINE })
            }
            Shell if !is_double => quoted(rest, 1, Quoting::RAW_LINE),
            _ => quoted(rest, 1, Quoting::LINE),
        }
    }

    fn triple_or_single(&mut self, run: usize, has_escapes: bool) -> Option<usize> {
        if run >= 3 {
            return self.far(|rest| quoted(rest, 3, Quoting { has_escapes, ..Quoting::BLOCK }));
        }
        quoted(&self.text[self.at..], 1, Quoting { has_escapes, ..Quoting::LINE })
    }

    /// Notes `<<~WORD`. Its text starts on the next line.
    fn note_here_document(&mut self) {
        let after = match (self.language, &self.text[self.at..]) {
            (Php, [b'<', b'<', b'<', after @ ..]) => after.trim_start_with(|c| c == ' '),
            (Ruby, [b'<', b'<', b'~' | b'-', after @ ..] | [b'<', b'<', after @ ..]) => after,
            _ => return,
        };
        let after = after.trim_start_with(|c| c == '\'' || c == '"');
        let word = &after[..after.iter().take_while(|byte| is_word(**byte)).count()];
        if word.first().is_some_and(|first| self.language == Php || first.is_ascii_uppercase()) {
            self.here_documents.push_back(word);
        }
    }

    fn here_document(&mut self) -> Option<usize> {
        if self.text[self.at] != b'\n' {
            return None;
        }
        let word = self.here_documents.pop_front()?;
        let is_php = self.language == Php;
        self.far(|rest| endings::here_document(rest, word, is_php))
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Range<usize>, Span);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let is_notable = |byte: &u8| {
                matches!(byte, b'/' | b'#' | b'"' | b'\'' | b'`' | b'\\' | b'<' | b'\n')
                    || matches!(self.language, Ruby | Elixir | Php) && b"=_%?".contains(byte)
            };
            self.at += self.text.get(self.at..)?.iter().position(is_notable)?;
            let start = self.at;
            let found = match self.comment() {
                Some(length) => Some((length, Span::Comment)),
                None => self.here_document().or_else(|| self.literal()).zip(Some(Span::Literal)),
            };
            if let Some((length @ 1.., span)) = found {
                self.at += length;
                return Some((start..self.at, span));
            }
            self.note_here_document();
            let is_escape = matches!(self.text[start..], [b'\\', next, ..] if next != b'\n');
            self.at += if is_escape { 2 } else { 1 };
        }
    }
}

fn last_word(before: &[u8]) -> &[u8] {
    &before[before.len() - before.iter().rev().take(32).take_while(|it| is_word(**it)).count()..]
}

fn without_final_space(before: &[u8]) -> &[u8] {
    before[before.len().saturating_sub(200)..].trim_ascii_end()
}

/// Where a value is due, a slash opens a regex. After one, it divides.
fn expects_value(before: &[u8]) -> bool {
    let before = without_final_space(before);
    let is_keyword = matches!(
        last_word(before),
        b"return"
            | b"typeof"
            | b"case"
            | b"in"
            | b"of"
            | b"else"
            | b"yield"
            | b"await"
            | b"throw"
            | b"void"
            | b"default"
            | b"when"
    );
    let is_operator = before.last().is_none_or(|byte| b"(,=:[!&|?{;~+-*%".contains(byte));
    let is_increment = before.ends_with(b"++") || before.ends_with(b"--");
    is_keyword || before.ends_with(b"=>") || is_operator && !is_increment
}

/// Ruby's `match /a/`: a space before the sign, and none after it.
fn is_argument(before: &[u8], rest: &[u8]) -> bool {
    before.last().is_some_and(u8::is_ascii_whitespace)
        && !matches!(rest.get(1), None | Some(b' ' | b'='))
}

/// Code has no backtick after a word and a space.
fn is_in_prose(before: &[u8]) -> bool {
    before.ends_with(b" ")
        && !last_word(before[before.len().saturating_sub(200)..].trim_end_with(|c| c == ' '))
            .is_empty()
        && !expects_value(before)
}

/// Ruby's `%w[a b]`.
fn percent_literal(rest: &[u8]) -> Option<usize> {
    let start = if b"qQwWiIrx".contains(rest.get(1)?) { 2 } else { 1 };
    let body = &rest[start..];
    let length = match body.first()? {
        b'(' => endings::nested(body, b"(", b")", true),
        b'[' => endings::nested(body, b"[", b"]", true),
        b'{' => endings::nested(body, b"{", b"}", true),
        b'|' | b'/' | b'!' => quoted(body, 1, Quoting::LINE),
        _ => None,
    };
    Some(start + length?)
}

/// C#'s `@"..."`, in which a quote is doubled and a backslash is itself.
fn verbatim(rest: &[u8]) -> Option<usize> {
    let mut end = 0;
    while rest.get(end) == Some(&b'"') {
        end += quoted(&rest[end..], 1, Quoting::RAW_BLOCK)?;
    }
    Some(end)
}
