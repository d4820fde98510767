//! The rounds of `for` loops, where their values are written out or are the files of tests.

use super::token::{Lexer, Word};
use crate::setup::stack::command::Variables;
use crate::setup::stack::context::INTERPRETER;
use crate::setup::stack::pattern;

/// For a whole script, so that nested loops cannot multiply without end.
const MOST_REPEATS: usize = 40;

/// Gives an interpreter that a loop starts on each file of tests the loop's glob as its operand.
pub fn with_globs(script: &str) -> String {
    let start = r"for \w+ in ([\w./*-]*(?:test|spec)[\w./*-]*)[;\s]+do\s+(?:echo [^\n;]*[;\s]+)*";
    let regex = format!(r#"{start}({INTERPRETER}|python) "?\$\{{?\w+\}}?"?"#);
    pattern::regex(&regex).replace_all(script, "for file in one; do $2 $1").into_owned()
}

/// The reverse, since an interpreter would run only the first file.
pub fn as_loop(line: &str) -> String {
    match pattern::regex(&format!(r"^(.*\b(?:{INTERPRETER}|python)) ([\w./-]*\*[\w./*-]*)$"))
        .captures(line)
    {
        Some(found) => {
            format!(r#"for file in {}; do {} "$file" || exit 1; done"#, &found[2], &found[1])
        }
        None => line.to_owned(),
    }
}

#[derive(Default)]
pub struct Loops<'a> {
    /// `None` for one whose body is read only once.
    open: Vec<Option<Loop<'a>>>,
    repeats: usize,
}

struct Loop<'a> {
    variable: String,
    /// The next is the last.
    values: Vec<String>,
    body: Lexer<'a>,
}

impl<'a> Loops<'a> {
    /// Takes in a statement that `lexer` has just read, and gives whether it was sent to a round's start.
    pub fn follow(
        &mut self,
        words: &[Word],
        lexer: &mut Lexer<'a>,
        variables: &mut Variables,
    ) -> bool {
        let is_lead = |word: &&Word| ["do", "then", "else", "{"].contains(&word.text.as_str());
        let words: Vec<&Word> = words.iter().skip_while(is_lead).collect();
        match (words.first().map(|it| it.text.as_str()), words.get(3..)) {
            (Some("for"), Some(values @ [_, ..])) if values.iter().all(|it| it.is_literal()) => {
                let values = values.iter().rev().map(|it| it.text.clone()).collect();
                let variable = words[1].text.clone();
                self.open.push(Some(Loop { variable, values, body: lexer.clone() }));
            }
            (Some(keyword @ ("for" | "while" | "until")), _) => {
                // An earlier loop's last value is not this one's.
                if let Some(variable) = words.get(1).filter(|_| keyword == "for") {
                    variables.remove(&variable.text);
                }
                self.open.push(None);
                return false;
            }
            (Some("done"), _) => self.repeats += 1,
            _ => return false,
        }
        if let Some(Some(current)) = self.open.last_mut()
            && let Some(value) = current.values.pop().filter(|_| self.repeats <= MOST_REPEATS)
        {
            variables.insert(current.variable.clone(), value);
            *lexer = current.body.clone();
            return true;
        }
        self.open.pop();
        false
    }
}
