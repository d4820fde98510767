//! `notyet pause` and `notyet resume`.

use super::Exit;
use super::caller::{Caller, SessionArg};
use crate::error::Result;
use crate::gate::PersonCommand;

#[derive(clap::Args)]
pub struct Args {
    /// Only these checks [default: the whole gate]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    session: SessionArg,
}

pub fn pause(args: Args) -> Result<Exit> {
    Caller::person("pause")?
        .command(args.session.session.as_deref(), &PersonCommand::Pause(args.names))
}

pub fn resume(args: Args) -> Result<Exit> {
    Caller::person("resume")?
        .command(args.session.session.as_deref(), &PersonCommand::Resume(args.names))
}
