//! What only a person may do. Every use is logged, and named in the next message.

use super::accept::{self, Acceptance};
use super::goal::{self, GoalCommand};
use super::log::{self, Log};
use super::status::{self, StatusReport};
use super::steps::locate::{self, Lookup};
use super::steps::policy_files;
use super::steps::turn::{self, Beginning};
use super::surroundings::Surroundings;
use crate::check::parallel::Progress;
use crate::error::{Error, Result};
use crate::model::{Baseline, Call, Notice, Open, Start};
use crate::policy::{self, Goal};
use crate::state::timeline::{self, Moment};
use crate::state::{Checkout, Project, whereabouts};
use crate::text;

pub enum PersonCommand {
    Status,
    /// With a check's name, its last output.
    Log(Option<String>),
    Help,
    Goal(GoalCommand),
    Accept {
        names: Vec<String>,
        save: bool,
    },
    /// With no names, the whole gate.
    Pause(Vec<String>),
    Resume(Vec<String>),
}

pub enum Reply {
    Done(Notice),
    NoGoal,
    Accepted { done: Vec<Notice>, refused: Vec<Open> },
    Status(Box<StatusReport>),
    Goal(Box<StatusReport>),
    GoalSet { goal: Goal, session: String },
    Timeline(Vec<Moment>),
    Output { check: String, bytes: Vec<u8> },
    Help,
}

/// From a person's own terminal. With no `session`, it acts on the most recent one.
pub fn person_command(
    project: &Project,
    session: Option<&str>,
    command: &PersonCommand,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Reply> {
    if let PersonCommand::Accept { names, save: true } = command {
        accept::run_checks_if_stale(project, names, progress)?;
    }
    Checkout::with(project, |checkout| {
        let session = checkout.choose_session(session, None)?;
        apply(checkout, session.as_deref(), command)
    })
}

/// `/notyet ...`, from the one event that an agent cannot cause. `command` is an error if the
/// person mistyped it.
pub fn typed_command(
    call: &Call,
    command: Result<PersonCommand>,
    around: &dyn Surroundings,
) -> Result<Reply> {
    let id = &call.session;
    let project = locate::for_call(call, Lookup::Start)?.ok_or_else(policy_files::missing)?;
    let _one_registration_at_a_time = whereabouts::lock(id)?;
    Checkout::with(&project, |checkout| {
        checkout.hear(call)?;
        end_turn_of_command(checkout, call)
    })?;
    let reply = person_command(&project, Some(id), &command?, &|_| {})?;
    if let Reply::GoalSet { goal, .. } = &reply {
        Checkout::with(&project, |checkout| begin_work_on(checkout, call, goal, around))?;
    }
    Ok(reply)
}

/// The command's prompt began a turn that no stop will end.
fn end_turn_of_command(checkout: &mut Checkout, call: &Call) -> Result<()> {
    let head = checkout.tree.head()?;
    if let Some(turn) = checkout.state.sessions.get_mut(&call.session)?.turn_mut()
        && turn.opening().start == Start::Command
        && turn.is_working()
        && turn.keys().last() == call.turn.as_ref()
        && let Baseline::Snapshot(baseline) = turn.opening().baseline
    {
        turn.suspend(baseline, head);
    }
    Ok(())
}

/// Setting a goal calls the model, so it begins a turn unless one is under way.
fn begin_work_on(
    checkout: &mut Checkout,
    call: &Call,
    goal: &Goal,
    around: &dyn Surroundings,
) -> Result<()> {
    checkout.hear(call)?;
    let session = checkout.state.sessions.get_mut(&call.session)?;
    if session.turn().is_none_or(|turn| !turn.is_unfinished() || !turn.has_key(call.turn.as_ref()))
    {
        session.note_prompts_are_seen();
        let beginning = Beginning {
            start: Start::Prompt,
            prompt: &goal.task,
            registers_tools: around.registers_tools(&call.start_dir),
        };
        for news in turn::begin(checkout, call, &beginning)? {
            checkout.state.notify(news);
        }
    }
    goal::take_briefing(&mut checkout.state, &call.session).map(drop)
}

fn apply(checkout: &mut Checkout, session: Option<&str>, command: &PersonCommand) -> Result<Reply> {
    let shown = text::printable(session.unwrap_or_default());
    let (reply, done) = match command {
        PersonCommand::Help => return Ok(Reply::Help),
        PersonCommand::Status => {
            return Ok(Reply::Status(status::report(checkout, session)?.into()));
        }
        PersonCommand::Goal(GoalCommand::Show) => {
            return Ok(Reply::Goal(status::report(checkout, session)?.into()));
        }
        PersonCommand::Log(None) => {
            return Ok(Reply::Timeline(Log::of(&checkout.project, session).read_on()));
        }
        PersonCommand::Log(Some(check)) => {
            return Ok(Reply::Output {
                check: check.clone(),
                bytes: log::check_output(&checkout.project, check)?,
            });
        }
        PersonCommand::Accept { names, save } => {
            let Acceptance { done, refused } = accept::accept(checkout, session, names, *save)?;
            return Ok(Reply::Accepted { done, refused });
        }
        PersonCommand::Goal(GoalCommand::Set(words)) => {
            // A mistake in the words is worth more to the person than the lack of a session.
            goal::resolve(checkout, session, words)?;
            let goal = goal::set(checkout, required(session)?, words)?;
            let done = Notice::GoalSet { name: goal.name.clone(), session: shown.clone() };
            (Reply::GoalSet { goal, session: shown }, done)
        }
        PersonCommand::Goal(GoalCommand::Clear) => {
            if !session.map_or(Ok(false), |id| turn::clear_goal(&mut checkout.state, id))? {
                return Ok(Reply::NoGoal);
            }
            replied(Notice::GoalCleared { session: shown })
        }
        PersonCommand::Pause(names) => {
            set_paused(checkout, required(session)?, names, true)?;
            replied(Notice::Paused { checks: text::list(names, 12), session: shown })
        }
        PersonCommand::Resume(names) => {
            set_paused(checkout, required(session)?, names, false)?;
            replied(Notice::Resumed { checks: text::list(names, 12), session: shown })
        }
    };
    timeline::add_notice(&checkout.project, session, &done);
    checkout.state.notify(done);
    Ok(reply)
}

fn replied(done: Notice) -> (Reply, Notice) {
    (Reply::Done(done.clone()), done)
}

fn required(session: Option<&str>) -> Result<&str> {
    session.ok_or_else(|| {
        Error::new("no agent session has run in this checkout yet")
            .fix("start one first. To start it with a goal, put the goal's words in NOTYET_GOAL.")
    })
}

fn set_paused(checkout: &mut Checkout, id: &str, names: &[String], is_paused: bool) -> Result<()> {
    if is_paused && !names.is_empty() {
        let pinned = policy_files::for_command(checkout, Some(id))?;
        let mut rules = checkout.state.in_force(&pinned, checkout.state.sessions.find(id))?;
        // Without the built-in guard the agent could lift every other check, so that takes a plain `pause`.
        rules.own_files = None;
        rules.require_names(names)?;
    }
    let pause = checkout.state.sessions.get_mut(id)?.pause_mut();
    if names.is_empty() {
        pause.everything = is_paused;
        pause.checks.retain(|_| is_paused);
    }
    for name in names {
        if is_paused {
            pause.checks.insert(name.clone());
        } else if !pause.checks.remove(name) {
            return Err(policy::unknown_name(
                "paused check",
                name,
                pause.checks.iter().map(String::as_str),
            ));
        }
    }
    Ok(())
}
