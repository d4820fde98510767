//! `notyet status`.

use super::caller::{Caller, SessionArg};
use super::{Exit, say};
use crate::error::Result;
use crate::{gate, report};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    session: SessionArg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Exit> {
    let caller = Caller::detect()?;
    let chosen = args.session.session.as_deref();
    let status = gate::status(&caller.project_of(chosen, true)?, chosen, caller.own_session())?;
    match args.format {
        Format::Text => say(report::status::status(&status)),
        Format::Json => say(format_args!("{:#}", report::json::status(&status))),
    }
    Ok(Exit::passed_if(status.is_green()))
}
