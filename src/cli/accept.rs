//! `notyet accept`.

use super::Exit;
use super::caller::{Caller, SessionArg};
use crate::error::Result;
use crate::gate::PersonCommand;

#[derive(clap::Args)]
pub struct Args {
    /// Accept only these checks' findings
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Record the failures in notyet.accepted.toml, for the whole team
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    session: SessionArg,
}

pub fn run(Args { names, save, session }: Args) -> Result<Exit> {
    Caller::person("accept")?
        .command(session.session.as_deref(), &PersonCommand::Accept { names, save })
}
