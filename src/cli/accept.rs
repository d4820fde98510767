//! `notyet accept`.

use super::Exit;
use super::caller::{self, Caller, SessionArg};
use crate::error::Result;
use crate::gate;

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

pub fn run(args: &Args) -> Result<Exit> {
    let session = args.session.session.as_deref();
    let project = Caller::person("accept")?.project_of(session, true)?;
    Ok(caller::answer(&gate::accept(
        &project,
        session,
        &args.names,
        args.save,
        &caller::live_progress(),
    )?))
}
