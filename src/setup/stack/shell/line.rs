//! A command line without the words whose values are unknown, and the options that they belong to.

use super::token::Word;
use crate::setup::stack::command::quote;
use crate::setup::stack::{catalogue, folder, pattern};

/// A variable of such a name holds options, so the command is whole without it.
const OPTIONS: &str = r"(?i)arg|flag|opt|extra|feature|tags|verbose|param|^[@*]$";
const PROGRAM_VARIABLE: &str =
    "(?i)^(python|cargo|go|make|npm|yarn|pnpm|mvn|uvx?|poetry|tox|pytest|php|composer|cc$)";
/// These options often stand right before the operands, and take no value.
const SWITCHES: [&str; 11] =
    ["v", "q", "l", "race", "cover", "short", "check", "diff", "strict", "fix", "werror"];

#[derive(Default)]
pub struct Line {
    pub words: Vec<String>,
    pub lacks_operands: bool,
}

impl Line {
    pub fn push(&mut self, word: &Word) {
        match &word.unknown {
            None if word.text.is_empty() => _ = self.drop_option(|_| true),
            None if pattern::is_match(r"\A--?\w[\w-]*=\z", &word.text) => {}
            None => self.words.push(word.spelling()),
            // `$PYTHON` is Python, and `$BIN/pytest` is pytest.
            Some(name) if self.words.is_empty() => {
                let named = pattern::capture(PROGRAM_VARIABLE, name).map(str::to_lowercase);
                let typed = Some(folder::base_name(&word.text)).filter(|it| !it.is_empty());
                self.words.extend(typed.map(quote).or(named));
            }
            Some(_) if word.text.starts_with('-') => {}
            // In `--features $FEATURES` it is a value after all.
            Some(name) if pattern::is_match(OPTIONS, name) => {
                let name = name.to_lowercase();
                self.drop_option(|option| option.len() > 1 && name.contains(option));
            }
            Some(_) => {
                // An option that is a part of the command, as in `ruby -c`, takes no value.
                let line = self.words.join(" ");
                let is_command = catalogue::program(&line)
                    .is_some_and(|it| it.arguments_start(&line) == Some(line.len()));
                let was_a_value =
                    !is_command && self.drop_option(|option| !SWITCHES.contains(&option));
                self.lacks_operands |= !was_a_value;
            }
        }
    }

    /// Takes back the last word if it is an option, and `takes_value` holds for its name.
    fn drop_option(&mut self, takes_value: impl Fn(&str) -> bool) -> bool {
        let is_it = |last: &mut String| {
            pattern::capture(r"^--?(\w[\w-]*)$", last).is_some_and(&takes_value)
        };
        self.words.pop_if(is_it).is_some()
    }
}
