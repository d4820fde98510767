//! The words after `/notyet`.

use crate::error::{Error, Result};
use crate::gate::{GoalCommand, PersonCommand};
use crate::policy::{split_words, unknown_name};

const COMMANDS: [&str; 5] = ["status", "goal", "accept", "pause", "resume"];

pub fn parse(typed: &str) -> Result<PersonCommand> {
    let mut rest = split_words(typed);
    let name = if rest.is_empty() { "status".to_owned() } else { rest.remove(0) };
    let command = match name.as_str() {
        "goal" => return Ok(PersonCommand::Goal(GoalCommand::from_words(rest))),
        "accept" => {
            let save = rest.extract_if(.., |word| word == "--save").count() > 0;
            return Ok(PersonCommand::Accept { names: rest, save });
        }
        "status" => PersonCommand::Status,
        "pause" => PersonCommand::Pause,
        "resume" => PersonCommand::Resume,
        _ => return Err(unknown_name("/notyet command", &name, COMMANDS.into_iter())),
    };
    match rest.is_empty() {
        true => Ok(command),
        false => Err(Error::new(format!("`/notyet {name}` takes no arguments"))),
    }
}
