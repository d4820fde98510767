//! `notyet log`.

use std::io::Write;
use std::time::Duration;

use super::caller::{Caller, SessionArg};
use super::{Exit, say};
use crate::error::{Error, Result};
use crate::gate::{Project, Timeline};
use crate::{report, store, text};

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
    match &args.name {
        Some(name) => show_output(&project, name)?,
        None => show_timeline(
            &project,
            args.session.session.as_deref().or(caller.own_session()),
            args.follow,
        ),
    }
    Ok(Exit::Passed)
}

fn show_output(project: &Project, name: &str) -> Result<()> {
    let Some(output) = store::read(&project.log_path(name))? else {
        return Err(Error::new(format!(
            "no check named `{}` has run a command here",
            text::printable(name)
        ))
        .fix("`notyet check` runs every check, and shows their names."));
    };
    // A reader that has gone, as `head` does, is no error.
    let _ = std::io::stdout().write_all(&output);
    Ok(())
}

fn show_timeline(project: &Project, chosen: Option<&str>, follow: bool) {
    let mut timeline = Timeline::of(project);
    let mut moments = timeline.read_on();
    let latest = moments
        .iter()
        .rfind(|moment| !moment.session.is_empty())
        .map(|moment| moment.session.clone());
    let first = chosen.or(latest.as_deref()).unwrap_or_default();
    moments.retain(|moment| moment.session == first || moment.session.is_empty());
    if moments.is_empty() && !follow {
        say("No stop has been recorded here.");
    }
    let mut named = String::new();
    loop {
        for moment in moments.iter().filter(|moment| {
            chosen.is_none_or(|chosen| moment.session == chosen || moment.session.is_empty())
        }) {
            if moment.session != named && !moment.session.is_empty() {
                named.clone_from(&moment.session);
                say(format_args!("Session {}", text::printable(&named)));
            }
            if writeln!(std::io::stdout(), "{}", report::status::moment(moment)).is_err() {
                return;
            }
        }
        if !follow {
            return;
        }
        std::thread::sleep(POLL);
        moments = timeline.read_on();
    }
}
