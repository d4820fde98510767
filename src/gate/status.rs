//! Where a checkout and a session stand.

use std::time::Duration;

use super::checkout::{Checkout, Who};
use super::state::State;
use super::{Open, Outcome, Project, goal, open, unjudged};
use crate::check::Subject;
use crate::error::Result;
use crate::policy::Goal;
use crate::store;
use crate::tree::{NewRules, Snapshot};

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
        let has_unjudged_goal = self.goal.as_ref().is_some_and(|goal| goal.trend.is_empty());
        self.open.is_empty()
            && self.unjudged_files == 0
            && !has_unjudged_goal
            && self.outcome != Some(Outcome::Error)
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
    let mut held = None;
    let unjudged_files = unjudged::count_files(checkout, &mut held)?;
    let open = still_open(checkout, held)?;
    let since = |then: u64| Duration::from_secs(store::now().saturating_sub(then));
    let goal = match checkout.session.goal.clone() {
        None => None,
        Some(active) => goal::policy_for_goal(checkout)
            .and_then(|policy| active.words.resolve(&policy))
            .ok()
            .map(|goal| GoalStatus {
                goal,
                attempts: active.spent.blocks,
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
        open,
        unjudged_files,
    })
}

/// As the next prompt would find it. Nothing is closed for good, since the person may only be
/// looking at another branch.
fn still_open(checkout: &mut Checkout, held: Option<Snapshot>) -> Result<Vec<Open>> {
    let mut open = checkout.state.open.clone();
    // During a turn, or with only stops registered, an edit may be the agent's.
    let is_between_turns = held.is_none()
        && checkout.sessions().all(|session| session.sees_prompts || session.turn.is_none());
    if is_between_turns && open.about_files().next().is_some() {
        let now = checkout.snapshot(NewRules::HideNothing)?;
        open.close_files(&open::touched_since_recorded(checkout, now)?, |subject| {
            subject != Subject::Command
        });
    }
    Ok(open.seen_by(&checkout.session.id))
}

/// When a hook last ran in this checkout, in seconds since the epoch, and for which host.
pub fn last_fired(project: &Project) -> Result<Option<(u64, String)>> {
    let path = project.state_file();
    let Some(bytes) = store::read(&path)? else {
        return Ok(None);
    };
    Ok(State::decode(&bytes, &path)?.and_then(|(state, _)| state.last_fired))
}
