//! `notyet log`.

use std::io::Write;
use std::time::Duration;

use super::caller::{Caller, SessionArg};
use super::{Exit, say};
use crate::error::Result;
use crate::gate::{self, Log};
use crate::{report, text};

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// Show this check's last output in full
    name: Option<String>,
    /// Keep showing attempts as they happen, in any session
    #[arg(long, short, conflicts_with = "name")]
    follow: bool,
    #[command(flatten)]
    session: SessionArg,
}

pub fn run(args: &Args) -> Result<Exit> {
    let caller = Caller::detect()?;
    let project = caller.project_of(args.session.session.as_deref(), true)?;
    let session = args.session.session.as_deref().or(caller.own_session());
    match &args.name {
        Some(name) => {
            let output =
                text::without_ci_commands(&text::decode(&gate::check_output(&project, name)?));
            // A reader that has gone, as `head` does, is no error.
            let _ = std::io::stdout().write_all(output.as_bytes());
        }
        None => show_timeline(Log::of(&project, session), args.follow),
    }
    Ok(Exit::Passed)
}

fn show_timeline(mut log: Log, follow: bool) {
    let mut moments = log.read_on();
    if moments.is_empty() && !follow {
        say(report::status::NO_STOPS);
    }
    let mut named = String::new();
    loop {
        for moment in &moments {
            if moment.session != named && !moment.session.is_empty() {
                named.clone_from(&moment.session);
                say(format_args!("Session {}", text::printable(&named)));
            }
            if writeln!(
                std::io::stdout(),
                "{}",
                text::without_ci_commands(&report::status::moment(moment))
            )
            .is_err()
            {
                return;
            }
        }
        if !follow {
            return;
        }
        std::thread::sleep(POLL);
        moments = log.read_on();
    }
}
