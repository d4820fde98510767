//! Blanks comments and multi-line strings, so that code which no longer runs is not counted.

use std::ops::Range;

use bstr::ByteSlice;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    /// `//` and `/* */`.
    Slashes,
    /// Also strings in backticks: JavaScript and Go.
    Backticks,
    /// Also nested comments, raw strings and lifetimes.
    Rust,
    /// `#`, and strings in triple quotes.
    Hash,
    /// Also `=begin` and `__END__`.
    Ruby,
}

fn family(extension: &[u8]) -> Option<Family> {
    Some(match extension.to_str().ok()? {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" | "go" => {
            Family::Backticks
        }
        "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "java" | "kt" | "scala" | "swift" | "dart"
        | "php" => Family::Slashes,
        "rs" => Family::Rust,
        "py" | "pyi" | "sh" | "ex" | "exs" | "toml" | "yml" | "yaml" | "cfg" | "ini" => {
            Family::Hash
        }
        "rb" | "rake" => Family::Ruby,
        _ => return None,
    })
}

enum Token {
    Comment(usize),
    /// Blanked only if it spans lines.
    Literal(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Comment,
    Literal,
}

/// The comments and quoted literals, in order. A file of an unknown language has none.
pub fn spans(extension: &[u8], text: &[u8]) -> Vec<(Range<usize>, Span)> {
    let mut spans = Vec::new();
    let Some(family) = family(extension) else {
        return spans;
    };
    let mut at = 0;
    while let Some(offset) = text[at..].find_byteset(b"/#\"'`=_\\") {
        at += offset;
        let (length, span) = match token(family, &text[..at], &text[at..]) {
            Token::Comment(length) => (length, Span::Comment),
            Token::Literal(length) => (length, Span::Literal),
        };
        if span == Span::Comment || length > 1 && text[at] != b'\\' {
            spans.push((at..at + length, span));
        }
        at += length;
    }
    spans
}

/// Line numbers stay as they were. A file of an unknown language is left alone.
pub fn blank(extension: &[u8], text: &mut [u8]) {
    for (range, span) in spans(extension, text) {
        if span == Span::Comment || text[range.clone()].contains(&b'\n') {
            text[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
    }
}

/// What starts at `rest`. Its length is at least 1, and at most that of `rest`.
fn token(family: Family, before: &[u8], rest: &[u8]) -> Token {
    use Family::{Backticks, Hash, Ruby, Rust};
    let through = |end: &str, from: usize| {
        rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len())
    };
    let has_slashes = !matches!(family, Hash | Ruby);
    let starts_line = before.last().is_none_or(|byte| *byte == b'\n');
    match rest {
        [b'/', b'/', ..] if has_slashes => Token::Comment(through("\n", 0)),
        [b'/', b'*', ..] if family == Rust => Token::Comment(nested_comment(rest)),
        [b'/', b'*', ..] if has_slashes => Token::Comment(through("*/", 2)),
        [b'#', ..] if !has_slashes => Token::Comment(through("\n", 0)),
        _ if family == Ruby && starts_line && rest.starts_with(b"=begin") => {
            Token::Comment(through("\n=end", 0))
        }
        _ if family == Ruby && starts_line && rest.starts_with(b"__END__") => {
            Token::Comment(rest.len())
        }
        [b'/', ..] if matches!(family, Backticks | Ruby) && may_start_regex(before) => {
            on_one_line(rest)
        }
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]
            if !matches!(family, Rust | Backticks | Ruby) =>
        {
            Token::Literal(closed_by(rest, &rest[..3]))
        }
        [b'`', ..] if family == Backticks => Token::Literal(closed_by(rest, b"`")),
        [b'"', ..] if family == Rust => {
            let hashes = before.iter().rev().take_while(|byte| **byte == b'#').count();
            Token::Literal(match before[..before.len() - hashes].ends_with(b"r") {
                true => through(&format!("\"{}", "#".repeat(hashes)), 1),
                false => closed_by(rest, b"\""),
            })
        }
        // Any other quote in Rust opens a lifetime, or a character that misleads nothing.
        [b'\'', b'\\', _, b'\'', ..] if family == Rust => Token::Literal(4),
        [b'\'', _, b'\'', ..] if family == Rust => Token::Literal(3),
        [b'"' | b'\'', ..] if family != Rust => on_one_line(rest),
        [b'\\', next, ..] if *next != b'\n' => Token::Literal(2),
        _ => Token::Literal(1),
    }
}

/// After a value, a slash divides.
fn may_start_regex(before: &[u8]) -> bool {
    let last = before.iter().rev().take(80).find(|byte| !byte.is_ascii_whitespace());
    last.is_none_or(|byte| b"(,=:[!&|?{;~".contains(byte))
}

/// A quote that its line never closes, as in prose inside JSX, opens nothing.
fn on_one_line(rest: &[u8]) -> Token {
    let mut at = 1;
    while let Some(byte) = rest.get(at).filter(|byte| **byte != b'\n') {
        if *byte == rest[0] {
            return Token::Literal(at + 1);
        }
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    Token::Literal(1)
}

fn closed_by(rest: &[u8], quote: &[u8]) -> usize {
    let mut at = quote.len();
    while at < rest.len() && !rest[at..].starts_with(quote) {
        at += if rest[at] == b'\\' { 2 } else { 1 };
    }
    rest.len().min(at + quote.len())
}

fn nested_comment(rest: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < rest.len() {
        (at, depth) = match rest[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn live_asserts(extension: &str, source: &str) -> usize {
        let mut text = source.as_bytes().to_vec();
        super::blank(extension.as_bytes(), &mut text);
        String::from_utf8_lossy(&text).matches("assert").count()
    }

    #[test]
    fn only_live_code_is_left() {
        for (extension, source, expected) in [
            ("js", "assert(a) // assert(b)\n/*\nassert(c)\n*/ assert(d)", 2),
            ("js", "glob('src/*'); assert(a); x = '*/'", 1),
            ("js", "x = /[`'\\/*]/; assert(a)\nassert(b)", 2),
            ("js", "s = `\nassert(a)\n`; get('http://x'); assert(b)", 1),
            ("jsx", "<p>don't</p>\nassert(a) // it's", 1),
            ("py", "'''\nassert a\n'''\nassert b == '#' # assert c", 1),
            ("rb", "=begin\nassert a\n=end\nassert b\n__END__\nassert c", 1),
            ("rs", "/* /* */ assert!(a) */ fn f<'a>() { assert!('\"' == x) }\nassert!(b)", 2),
            ("rs", "let s = r#\"\n\" assert!(a)\"#; #[test] assert!(b)", 1),
            ("txt", "// assert", 1),
        ] {
            assert_eq!(live_asserts(extension, source), expected, "{source}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_stay_where_they_were(source in "[/*#\"'`=\\\\\n ar]{0,40}") {
            for extension in ["js", "c", "rs", "py", "rb"] {
                let mut text = source.clone().into_bytes();
                super::blank(extension.as_bytes(), &mut text);
                prop_assert!(text.iter().zip(source.bytes()).all(|(new, old)| *new == old || *new == b' ' && old != b'\n'));
            }
        }
    }
}
