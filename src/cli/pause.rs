//! `notyet pause` and `notyet resume`.

use super::Exit;
use super::caller::{self, Caller, SessionArg};
use crate::error::Result;
use crate::gate::PersonCommand;

pub fn run(args: &SessionArg, pause: bool) -> Result<Exit> {
    let (name, command) =
        if pause { ("pause", PersonCommand::Pause) } else { ("resume", PersonCommand::Resume) };
    let project = Caller::person(name)?.project_of(args.session.as_deref(), false)?;
    Ok(caller::answer(&command.run(&project, args.session.as_deref())?))
}
