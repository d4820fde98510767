//! `notyet hook`. Whatever happens it exits 0, and says what happened in the host's own format.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Exit, catch_panics, slash};
use crate::error::{Error, Result};
use crate::gate::{self, PendingStop, Reply, Stopped, Surroundings};
use crate::host::{Event, Host, Payload, Response, Unreadable, settings};
use crate::model::{Answer, Call, Ending, Prompt, Stop, Verdict};
use crate::report::{self, briefing, notice, person};

#[derive(clap::Args, Default)]
pub struct Args {
    /// The host that this registration is for; an event that shows its host wins
    #[arg(long)]
    host: Option<Host>,
}

impl Surroundings for Host {
    fn time_limit(&self, root: &Path) -> Duration {
        settings::time_within(settings::stop_timeout(*self, root))
    }

    fn registers_session_start(&self, root: &Path) -> bool {
        settings::registers(*self, root, "SessionStart")
    }

    fn registers_prompts(&self, root: &Path) -> bool {
        settings::registers_prompts(*self, root)
    }

    fn registers_tools(&self, start: &Path) -> bool {
        settings::registers_tools(*self, start)
    }

    fn sends_last_message(&self) -> bool {
        self.dialect().sends_last_message()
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
        let payload = match Payload::read(std::io::stdin().lock()) {
            Ok(payload) => payload,
            Err(Unreadable::Event(error)) => return Err(error),
            Err(Unreadable::ToolEvent { session }) => {
                return Ok(silently(|| gate::lost_tool_call(&session)));
            }
        };
        host = payload.host(args.host);
        let call = || payload.call(host, received);
        let response = match payload.event(host)? {
            Event::Other => Response::default(),
            Event::Tool(event) => silently(|| gate::tool_call(&call()?, &event)),
            Event::SessionEnd => silently(|| gate::session_end(&call()?)),
            Event::SessionStart { replaces_another } => {
                session_start(host, &call()?, replaces_another)?
            }
            Event::Prompt(words) => prompt(host, &call()?, &words)?,
            Event::TypedCommand(words) => typed_command(host, &call()?, &words),
            Event::SettingsChange { is_in_user_file } => {
                settings_change(host, &call()?, is_in_user_file)?
            }
            Event::Stop(event) => stop(host, &call()?, &event)?,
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

/// For events that only take notes. A fault that lasts is told at the stop.
fn silently(work: impl FnOnce() -> Result<()>) -> Response {
    let _ = catch_panics(work);
    Response::default()
}

fn session_start(host: Host, call: &Call, replaces_another: bool) -> Result<Response> {
    let news = gate::session_start(call, replaces_another, &host)?;
    Ok(Response {
        context: briefing::words(&news, host.dialect().reuses_passes),
        ..Response::default()
    })
}

fn prompt(host: Host, call: &Call, prompt: &Prompt) -> Result<Response> {
    let greeting = gate::prompt(call, prompt, &host)?;
    let rules = briefing::words(&greeting.briefing, host.dialect().reuses_passes);
    let context: Vec<String> =
        rules.into_iter().chain(greeting.new_goal.as_ref().map(briefing::goal)).collect();
    Ok(Response {
        block: greeting
            .bad_goal
            .and_then(|error| person::signed(vec![format!("NOTYET_GOAL: {error}")])),
        message: person::signed(greeting.news.iter().map(notice::words).collect()),
        context: (!context.is_empty()).then(|| context.join("\n")),
        ..Response::default()
    })
}

/// An error must block too, or the model would be called with the skill's text.
fn typed_command(host: Host, call: &Call, words: &str) -> Response {
    let mut response = Response::default();
    match catch_panics(|| gate::typed_command(call, slash::parse(words), &host)) {
        Ok(Reply::GoalSet { goal, .. }) => response.context = Some(briefing::goal(&goal)),
        Ok(reply) => response.block = Some(report::status::reply(&reply)),
        Err(error) => response.block = person::signed(vec![error.to_string()]),
    }
    response
}

fn settings_change(host: Host, call: &Call, is_in_user_file: bool) -> Result<Response> {
    let unhooks = |root: &Path, before: &[Option<String>]| {
        settings::unhooks(host, root, before, is_in_user_file)
    };
    let is_refused = gate::refuses_settings_change(call, host.dialect().project_files, &unhooks)?;
    let block =
        person::signed(vec!["this change would switch the gate off in mid-turn.".to_owned()]);
    Ok(Response { block: block.filter(|_| is_refused), ..Response::default() })
}

fn stop(host: Host, call: &Call, stop: &Stop) -> Result<Response> {
    let commit = |pending: PendingStop| {
        let answer = report::answer(&pending.verdict);
        pending.commit(call, &answer).map(|()| answer)
    };
    let answer = catch_panics(|| match gate::stop(call, stop, &host)? {
        Stopped::NoPolicy => Ok(Answer::default()),
        Stopped::Duplicate(answer) => Ok(answer),
        Stopped::Judged(pending) => commit(*pending),
    });
    let answer = answer
        .or_else(|error| gate::failed_stop(call, &error).and_then(commit).map_err(|_| error))?;
    Ok(Response { block: answer.reason, message: answer.message, ..Response::default() })
}

fn failure(error: &Error) -> Response {
    Response {
        message: person::message(&Verdict::new(Ending::Error(error.to_string()))),
        ..Response::default()
    }
}

fn print(host: Host, response: &Response) -> Exit {
    // If the host has gone there is nobody left to tell.
    let _ = std::io::stdout().write_all(host.write(response).as_bytes());
    Exit::Passed
}
