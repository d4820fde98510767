//! The rounds of `for` loops, where their values are written out.

use super::token::{Lexer, Word};
use crate::setup::stack::command::Variables;

/// For a whole script, so that nested loops cannot multiply without end.
const MOST_REPEATS: usize = 40;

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
