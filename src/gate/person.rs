//! What only a person may do. Every use is logged, and named in the next message.

use super::checkout::{Checkout, Who};
use super::session::{Baseline, Phase, Start};
use super::{
    Call, GoalCommand, Project, StatusReport, accept, goal, locate, prompt, status, timeline,
};
use crate::error::{Error, Result};
use crate::policy::{Goal, POLICY_FILE};
use crate::text;

pub enum PersonCommand {
    Status,
    Goal(GoalCommand),
    Accept { names: Vec<String>, save: bool },
    Pause,
    Resume,
}

pub enum Reply {
    Done(String),
    /// Some of it could not be done.
    Refused(String),
    Status(Box<StatusReport>),
    Goal(Box<StatusReport>),
    GoalSet(Goal, String),
}

impl PersonCommand {
    /// From a person's own terminal.
    pub fn run(&self, project: &Project, session: Option<&str>) -> Result<Reply> {
        Checkout::with(project, Who::Session(session), |checkout| self.apply(checkout))
    }

    fn apply(&self, checkout: &mut Checkout) -> Result<Reply> {
        let session = text::printable(&checkout.session.id);
        let done = match self {
            Self::Status => return Ok(Reply::Status(status::report(checkout)?.into())),
            Self::Goal(GoalCommand::Show) => {
                return Ok(Reply::Goal(status::report(checkout)?.into()));
            }
            Self::Accept { names, save } => return accept::accept_open(checkout, names, *save),
            Self::Goal(GoalCommand::Set(words)) => {
                let goal = goal::set(checkout, words)?;
                require_session(checkout)?;
                announce(
                    checkout,
                    format!("The goal {} was set for session {session}.", goal.name),
                );
                return Ok(Reply::GoalSet(goal, session));
            }
            Self::Goal(GoalCommand::Clear) if goal::clear(checkout) => {
                format!("The goal of session {session} was cleared.")
            }
            Self::Goal(GoalCommand::Clear) => {
                return Ok(Reply::Done("There is no goal to clear.".into()));
            }
            Self::Pause | Self::Resume => {
                require_session(checkout)?;
                checkout.session.is_paused = matches!(self, Self::Pause);
                format!(
                    "The gate was {} for session {session}.",
                    if checkout.session.is_paused { "paused" } else { "resumed" }
                )
            }
        };
        announce(checkout, done.clone());
        Ok(Reply::Done(done))
    }
}

fn require_session(checkout: &Checkout) -> Result<()> {
    match checkout.session.id.is_empty() {
        true => Err(Error::new("no agent session has run in this checkout yet")
            .fix("start one first. To start it with a goal, put the goal's words in NOTYET_GOAL.")),
        false => Ok(()),
    }
}

pub fn announce(checkout: &mut Checkout, what: String) {
    timeline::add_note(checkout, &what);
    checkout.state.notify(what);
}

/// `/notyet ...`, from the one event that an agent cannot cause. `command` is an error if the
/// person mistyped it.
pub fn typed_command(call: &Call, command: Result<PersonCommand>) -> Result<Reply> {
    let project = Project::for_call(call, false)?;
    let project = project.ok_or_else(|| {
        Error::new(format!("this project has no {POLICY_FILE}")).fix("run `notyet init`.")
    })?;
    let _one_registration_at_a_time = locate::lock_session(call)?;
    Checkout::with(&project, Who::Caller(call), |checkout| {
        let head = checkout.head()?;
        // The prompt began a turn that no stop will end, unless it sets a goal.
        if let Some(turn) = checkout
            .session
            .turn
            .as_mut()
            .filter(|turn| turn.start == Start::Command && turn.is_working())
            && let Baseline::Snapshot(baseline) = turn.baseline
            && turn.keys.last() == call.turn.as_ref()
        {
            turn.phase = Phase::Released(baseline, head);
        }
        let reply =
            command.as_ref().map_err(Error::clone).and_then(|command| command.apply(checkout));
        if let Ok(Reply::GoalSet(..)) = reply {
            if checkout
                .session
                .turn
                .as_ref()
                .is_none_or(|turn| !turn.is_unfinished() || !turn.has_key(call))
            {
                checkout.session.sees_prompts = true;
                for news in prompt::begin_turn(checkout, call, Start::Prompt)? {
                    checkout.state.notify(news);
                }
            }
            goal::take_briefing(checkout);
        }
        Ok(reply)
    })?
}
