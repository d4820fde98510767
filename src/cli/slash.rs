//! The words after `/notyet`.

use crate::error::{Error, Result};
use crate::gate::{GoalCommand, PersonCommand};
use crate::policy::{split_words, unknown_name};

const COMMANDS: [&str; 7] = ["status", "log", "goal", "accept", "pause", "resume", "help"];

pub fn parse(typed: &str) -> Result<PersonCommand> {
    let mut rest = split_words(typed);
    let name = if rest.is_empty() { "status".to_owned() } else { rest.remove(0) };
    Ok(match name.as_str() {
        "goal" => PersonCommand::Goal(GoalCommand::from_words(rest)),
        "accept" => {
            let save = rest.extract_if(.., |word| word == "--save").count() > 0;
            PersonCommand::Accept { names: rest, save }
        }
        "pause" => PersonCommand::Pause(rest),
        "resume" => PersonCommand::Resume(rest),
        "help" | "--help" | "-h" => PersonCommand::Help,
        "status" if rest.is_empty() => PersonCommand::Status,
        "status" => return Err(Error::new("`/notyet status` takes no arguments")),
        "log" if rest.len() <= 1 => PersonCommand::Log(rest.pop()),
        "log" => return Err(Error::new("`/notyet log` takes one check's name at most")),
        _ => return Err(unknown_name("/notyet command", &name, COMMANDS.into_iter())),
    })
}
