//! The functions by which a Makefile chooses an option, where their arguments are known.

use regex::Captures;

use crate::setup::stack::pattern;

const FILTER: &str = r"\$\(filter ([^,$()%]*),([^,$()]*)\)";
const IF: &str = r"\$\(if ([^,$()]*),([^,$()]*)(?:,([^$()]*))?\)";

/// `text` has its variables filled in, as in `$(if $(filter true,true),-race)`.
pub fn worked_out(text: &str) -> String {
    let filter = |found: &Captures| {
        let is_wanted = |word: &&str| found[1].split_whitespace().any(|it| it == *word);
        Vec::from_iter(found[2].split_whitespace().filter(is_wanted)).join(" ")
    };
    let choose = |found: &Captures| {
        let branch = if found[1].trim().is_empty() { 3 } else { 2 };
        found.get(branch).map_or("", |it| it.as_str()).to_owned()
    };
    let text = pattern::regex(FILTER).replace_all(text, filter);
    pattern::regex(IF).replace_all(&text, choose).into_owned()
}
