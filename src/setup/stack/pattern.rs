//! The regexes of detection, each compiled when it is first needed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use regex::{Regex, RegexBuilder};

/// One word of a command line, quoted or not. Regexes write it as `<word>`.
const WORD: &str = r#"(?:'[^']*'|"[^"]*"|\S)+"#;

/// `source` is ours, never a user's. `^` and `$` match at each line.
pub fn regex(source: &str) -> Arc<Regex> {
    static COMPILED: LazyLock<Mutex<HashMap<String, Arc<Regex>>>> = LazyLock::new(Mutex::default);
    if let Some(compiled) = COMPILED.lock().expect("nothing panics under the lock").get(source) {
        return Arc::clone(compiled);
    }
    let built = RegexBuilder::new(&source.replace("<word>", WORD)).multi_line(true).build();
    let compiled = Arc::new(built.expect("a test compiles every regex of the data files"));
    let mut all = COMPILED.lock().expect("nothing panics under the lock");
    Arc::clone(all.entry(source.to_owned()).or_insert(compiled))
}

pub fn is_match(source: &str, text: &str) -> bool {
    regex(source).is_match(text)
}

/// The first group of the first match.
pub fn capture<'a>(source: &str, text: &'a str) -> Option<&'a str> {
    Some(regex(source).captures(text)?.get(1)?.as_str())
}

/// The first group of every match.
pub fn capture_all<'a>(source: &str, text: &'a str) -> Vec<&'a str> {
    regex(source).captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// A regex for whole words at the start of a command line.
pub fn leading(alternatives: &str) -> Arc<Regex> {
    regex(&format!("^(?:{alternatives})(?: |$)"))
}

/// Whether `line` has one of these as whole words, after its first.
pub fn has_words(alternatives: &[String], line: &str) -> bool {
    !alternatives.is_empty() && inner(alternatives).is_match(line)
}

pub fn find_words(alternatives: &[String], line: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for regex in alternatives.iter().map(|it| inner(std::slice::from_ref(it))) {
        let mut start = 0;
        while let Some(found) = regex.find_at(line, start) {
            words.insert(found.as_str().trim().to_owned());
            // The next match may start with the space that this one ends with.
            start = found.start() + found.as_str().trim_end().len();
        }
    }
    words
}

pub fn without_words(alternatives: &[String], line: &str) -> String {
    let mut line = line.to_owned();
    // Neighbouring matches share a space, so one pass does not find them all.
    while has_words(alternatives, &line) {
        line = inner(alternatives).replace(&line, "$end").into_owned();
    }
    line
}

fn inner(alternatives: &[String]) -> Arc<Regex> {
    regex(&format!(" (?:{})(?<end> |$)", alternatives.join("|")))
}

#[cfg(test)]
mod tests {
    use super::without_words;

    #[test]
    fn only_whole_words_are_removed() {
        let options = ["--fix".to_owned(), "-k <word>".to_owned()];
        assert_eq!(without_words(&options, "a --fix --fix -k 'b c' --fixed"), "a --fixed");
    }
}
