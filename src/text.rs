//! Small helpers for text that comes from users and goes to terminals.

use std::borrow::Cow;
use std::time::Duration;

/// Decodes a file as UTF-8, or as what its byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// One line that a terminal only displays: control characters become escapes.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => line.push(' '),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => line.extend(c.escape_default()),
            c if c.is_control() => line.extend(c.escape_default()),
            c => line.push(c),
        }
    }
    line
}

/// At most `limit` bytes, ending in an ellipsis if cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", &text[..end])
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b, c and 4 more".
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A word that a shell reads back unchanged.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(Cow::Borrowed(word))
}

/// "1m 30s"; milliseconds only below a second.
pub fn duration(time: Duration) -> String {
    let rounded = match time.as_secs() {
        0 => Duration::from_millis(time.subsec_millis().into()),
        seconds => Duration::from_secs(seconds),
    };
    humantime::format_duration(rounded).to_string()
}

/// The candidate that `typed` is probably a typo of.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, candidate), candidate))
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// A short digest of `parts`, for keys and file names. It is not a content id.
pub fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref());
    }
    format!("{:016x}", hasher.digest())
}

/// Whether `name` fits `pattern`, in which `*` stands for any run of characters.
pub fn matches_wildcard(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|first| name.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            return false;
        };
        rest = after;
    }
    rest.ends_with(last)
}

/// Text that a CI runner only displays. GitHub's obeys `::name::` at the start of a line, and
/// `##[name]` anywhere; Azure's obeys `##vso[name]`. JSON keeps its meaning.
pub fn without_ci_commands(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive(['\n', '\r']) {
        let words = line.trim_start();
        safe.push_str(&line[..line.len() - words.len()]);
        // The runner's comparison passes over characters that have no width.
        let visible = words.trim_start_matches(|c: char| !c.is_ascii_graphic());
        if visible.strip_prefix("::").is_some_and(|rest| rest.contains("::")) {
            safe.push('\\');
        }
        safe.push_str(words);
    }
    safe.replace("##[", r"##\u005b").replace("##vso[", r"##vso\u005b")
}

/// Collapses each run of white space, line breaks included, into one space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Enough to tell the words of one prompt or one command apart.
pub fn short_digest(word: &[u8]) -> String {
    digest([word])[..8].to_owned()
}

#[cfg(test)]
mod tests {
    use super::{matches_wildcard, without_ci_commands};

    #[test]
    fn a_star_stands_for_any_run() {
        for (pattern, name, expected) in [
            ("test", "test", true),
            ("test", "tests", false),
            ("*test", "pretest", true),
            ("a*b*c", "abbc", true),
            ("a*a", "a", false),
        ] {
            assert_eq!(matches_wildcard(pattern, name), expected, "{pattern} on {name}");
        }
    }

    #[test]
    fn only_what_a_runner_would_obey_is_changed() {
        let safe = without_ci_commands("a\r \t::error::x\n::1 a\ntest::a::b ##[group]\n");
        assert_eq!(safe, "a\r \t\\::error::x\n::1 a\ntest::a::b ##\\u005bgroup]\n");
        let json = without_ci_commands(r###""##[error]""###);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "##[error]");
    }
}
