//! `notyet goal`.

use super::Exit;
use super::caller::{Caller, SessionArg};
use crate::error::Result;
use crate::gate::{GoalCommand, PersonCommand};

const USAGE: &str = "\
A goal is a name from notyet.toml, or checks followed by a task:
  --run COMMAND     must pass          --absent TEXT     must not occur
  --protect PATH    must not change    --max-lines N     no file may be longer
  --only PATH       all that may       --paths PATH      where those two count
  --attempts N      default: 20        --time TIME       such as 1h

Examples:
  notyet goal migrate
  notyet goal --run \"npm test\" --protect test/ Make the tests pass.
  notyet goal clear";

#[derive(clap::Args)]
#[command(after_help = USAGE)]
pub struct Args {
    #[command(flatten)]
    session: SessionArg,
    /// The goal, or `clear`. With nothing, shows the goal
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn run(Args { session: SessionArg { mut session }, mut words }: Args) -> Result<Exit> {
    if let Some(at) = words.windows(2).position(|pair| pair[0] == "--session") {
        session = words.drain(at..at + 2).next_back();
    }
    Caller::person("goal")?
        .command(session.as_deref(), &PersonCommand::Goal(GoalCommand::from_words(words)))
}
