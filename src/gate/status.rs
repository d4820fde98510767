//! Where a checkout and a session stand.

use std::time::Duration;

use super::changes::TurnChanges;
use super::checkout::{Checkout, Who};
use super::state::State;
use super::{Open, Outcome, Project, goal, open};
use crate::error::Result;
use crate::policy::Goal;
use crate::store;
use crate::tree::NewRules;

pub struct StatusReport {
    /// `None` if no session has run here.
    pub session: Option<(String, String)>,
    pub is_paused: bool,
    /// `None` before the session's first stop.
    pub outcome: Option<Outcome>,
    pub attempts: u32,
    pub limit: u32,
    /// From the start of the turn to its latest stop.
    pub turn_time: Duration,
    pub since_stop: Duration,
    pub last_reason: Option<String>,
    /// What the person was told at the latest stop.
    pub last_message: Option<String>,
    pub goal: Option<GoalStatus>,
    pub open: Vec<Open>,
    /// Files changed in turns that have no verdict yet.
    pub unjudged_files: usize,
}

pub struct GoalStatus {
    pub goal: Goal,
    pub attempts: u32,
    pub elapsed: Duration,
    pub trend: Vec<u64>,
}

impl StatusReport {
    pub fn is_green(&self) -> bool {
        self.open.is_empty() && self.unjudged_files == 0 && self.outcome != Some(Outcome::Error)
    }
}

/// `session` is the caller's own, which need not be known here; `chosen` must be.
pub fn status(project: &Project, chosen: Option<&str>, own: Option<&str>) -> Result<StatusReport> {
    let who = if chosen.is_some() { Who::Session(chosen) } else { Who::Nobody };
    Checkout::with(project, who, |checkout| {
        checkout.select_own_or_latest(own)?;
        report(checkout)
    })
}

pub fn report(checkout: &mut Checkout) -> Result<StatusReport> {
    let unjudged_files = look_at_files(checkout)?;
    let since = |then: u64| Duration::from_secs(store::now().saturating_sub(then));
    let goal = match checkout.session.goal.clone() {
        None => None,
        Some(active) => goal::policy_for_goal(checkout)
            .and_then(|policy| active.words.resolve(&policy))
            .ok()
            .map(|goal| GoalStatus {
                goal,
                attempts: active.budget.blocks,
                elapsed: since(active.set_at),
                trend: active.trend,
            }),
    };
    let session = &checkout.session;
    let last = session.last_stop.as_ref();
    Ok(StatusReport {
        session: (!session.id.is_empty()).then(|| (session.id.clone(), session.host.clone())),
        is_paused: session.is_paused,
        outcome: last.map(|last| last.outcome),
        attempts: last.map_or(0, |last| last.attempts),
        limit: last.map_or(0, |last| last.limit),
        turn_time: Duration::from_secs(last.map_or(0, |last| last.seconds)),
        since_stop: last.map_or(Duration::ZERO, |last| since(last.at)),
        last_reason: last.and_then(|last| last.last_reason.clone()),
        last_message: last.and_then(|last| last.answer.message.clone()),
        goal,
        open: checkout.state.open.seen_by(&session.id),
        unjudged_files,
    })
}

/// Counts the changes that await a verdict. Between turns, it closes what the person has dealt with.
fn look_at_files(checkout: &mut Checkout) -> Result<usize> {
    let unjudged = checkout.sessions().filter_map(|session| session.turn.clone());
    let unjudged: Vec<_> =
        unjudged.filter(|turn| !turn.is_released() && !turn.progress.is_noted).collect();
    if unjudged.is_empty() && checkout.state.open.of_guards(&checkout.session.id).is_empty() {
        return Ok(0);
    }
    let now = checkout.snapshot(NewRules::HideNothing)?;
    // With only stops registered, an edit since the last one may be the agent's.
    if unjudged.is_empty()
        && checkout.sessions().all(|session| session.sees_prompts || session.turn.is_none())
    {
        open::close_what_the_person_touched(checkout, now)?;
    }
    let mut files = 0;
    for mut turn in unjudged {
        let then = if let super::session::Phase::Waiting(then) = turn.phase { then } else { now };
        let changes = TurnChanges::of(&checkout.tree, &mut turn, then)?;
        let is_judged =
            turn.progress.stops.last().is_some_and(|(files, _)| *files == changes.digest());
        files = files.max(if is_judged { 0 } else { changes.in_play.len() });
    }
    Ok(files)
}

/// When a hook last ran in this checkout, in seconds since the epoch, and for which host.
pub fn last_fired(project: &Project) -> Result<Option<(u64, String)>> {
    let path = project.state_file();
    let Some(bytes) = store::read(&path)? else {
        return Ok(None);
    };
    Ok(State::decode(&bytes, &path)?.and_then(|(state, _)| state.last_fired))
}
