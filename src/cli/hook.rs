//! `notyet hook`. Whatever happens it exits 0, and says what happened in the host's own format.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Exit, catch_panics, slash};
use crate::error::{Error, Result};
use crate::gate::{self, Answer, Call, Outcome, Reply, Surroundings, Verdict};
use crate::host::{Event, Host, Payload, Response, settings};
use crate::report::{self, agent, person};

#[derive(clap::Args)]
pub struct Args {
    /// The host that this registration is for; an event that shows its host wins
    #[arg(long)]
    host: Option<Host>,
}

impl Surroundings for Host {
    fn time_limit(&self, root: &Path) -> Duration {
        settings::time_within(settings::stop_timeout(*self, root))
    }

    fn prompts_are_registered(&self, root: &Path) -> bool {
        settings::registers_prompts(*self, root)
    }

    fn render(&self, verdict: &Verdict) -> Answer {
        report::answer(verdict)
    }
}

pub fn run(args: &Args) -> Exit {
    let received = Instant::now();
    let mut host = Host::guess(args.host);
    let response = catch_panics(|| {
        if std::io::stdin().is_terminal() {
            return Err(Error::new("`notyet hook` reads a host's event on stdin")
                .fix("to run the checks yourself, use `notyet check`."));
        }
        let payload = Payload::read(std::io::stdin().lock())?;
        host = payload.host(args.host);
        let response = match payload.event(host)? {
            Event::Other => Response::default(),
            event => respond(host, &payload.call(host, received)?, event)?,
        };
        Ok(Response { event: payload.event_name().to_owned(), ..response })
    });
    print(host, &response.unwrap_or_else(|error| failure(&error)))
}

pub fn refuse_usage(error: &clap::Error) -> Exit {
    let rendered = error.to_string();
    let problem = crate::text::printable(
        rendered.lines().next().unwrap_or_default().trim_start_matches("error: "),
    );
    let error = Error::new(format!("the hook's command line is wrong: {problem}"))
        .fix("run `notyet init` or `notyet doctor`.");
    print(Host::guess(None), &failure(&error))
}

fn respond(host: Host, call: &Call, event: Event) -> Result<Response> {
    let mut response = Response::default();
    match event {
        Event::SessionStart { replaces_another } => gate::session_start(call, replaces_another)?,
        Event::Prompt(prompt) => {
            let greeting = gate::prompt(call, &prompt)?;
            response.block = greeting.refusal.and_then(|refusal| person::signed(vec![refusal]));
            response.message = person::signed(greeting.news);
            response.context = greeting.new_goal.as_ref().map(agent::briefing);
        }
        // An error must block too, or the model would be called with the skill's text.
        Event::TypedCommand(words) => {
            match catch_panics(|| gate::typed_command(call, slash::parse(&words))) {
                Ok(Reply::GoalSet(goal, _)) => response.context = Some(agent::briefing(&goal)),
                Ok(reply) => response.block = Some(report::status::reply(&reply)),
                Err(error) => response.block = person::signed(vec![error.to_string()]),
            }
        }
        Event::SettingsChange { is_in_user_file } => {
            let unhooks = |root: &Path, before: &[Option<String>]| {
                settings::unhooks(host, root, before, is_in_user_file)
            };
            if gate::refuses_settings_change(call, host.dialect().project_files, &unhooks)? {
                response.block = person::signed(vec![
                    "this change would switch the gate off in mid-turn.".to_owned(),
                ]);
            }
        }
        Event::Stop(stop) => {
            let answer = catch_panics(|| gate::stop(call, &stop, &host))
                .or_else(|error| gate::record_error(call, &error, &host).map_err(|_| error))?;
            (response.block, response.message) = (answer.reason, answer.message);
        }
        Event::Other => {}
    }
    Ok(response)
}

fn failure(error: &Error) -> Response {
    Response {
        message: person::message(&Verdict::new(Outcome::Error, Some(error.to_string()))),
        ..Response::default()
    }
}

fn print(host: Host, response: &Response) -> Exit {
    // If the host has gone there is nobody left to tell.
    let _ = std::io::stdout().write_all(host.write(response).as_bytes());
    Exit::Passed
}
