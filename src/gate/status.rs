//! Where a checkout and a session stand.

use std::time::Duration;

use super::goal;
use super::steps::{persons_edits, unjudged_turns};
use crate::error::Result;
use crate::model::{LastStop, Open, Outcome, Pause, Session};
use crate::policy::Goal;
use crate::state::{Checkout, Project};
use crate::store;
use crate::tree::NewRules;

pub struct StatusReport {
    /// Its id and its host. `None` if no session has run here.
    pub session: Option<(String, String)>,
    pub pause: Pause,
    /// `None` before the session's first stop.
    pub last_stop: Option<LastStop>,
    pub since_stop: Duration,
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
        let has_failed = self.last_stop.as_ref().is_some_and(|last| last.outcome == Outcome::Error);
        self.open.is_empty() && self.unjudged_files == 0 && !has_unjudged_goal && !has_failed
    }
}

/// `own` is the caller's session, which need not be known here. `chosen` must be.
pub fn status(project: &Project, chosen: Option<&str>, own: Option<&str>) -> Result<StatusReport> {
    Checkout::with(project, |checkout| {
        let session = checkout.choose_session(chosen, own)?;
        report(checkout, session.as_deref())
    })
}

pub fn report(checkout: &mut Checkout, id: Option<&str>) -> Result<StatusReport> {
    let (unjudged_files, is_any_turn_running) = unjudged_turns::count_files(checkout)?;
    let open = still_open(checkout, id, is_any_turn_running)?;
    let since = |then: u64| Duration::from_secs(store::now().saturating_sub(then));
    let session = id.and_then(|id| checkout.state.sessions.find(id)).cloned();
    let mut goal = None;
    // The next prompt clears a goal that the policy no longer has, and says so.
    if let Some(active) = session.as_ref().and_then(Session::goal)
        && let Ok(resolved) = goal::resolve(checkout, id, active.words())
    {
        let progress = active.progress();
        goal = Some(GoalStatus {
            goal: resolved,
            attempts: progress.spent.blocks,
            elapsed: since(active.set_at()),
            trend: progress.trend.clone(),
        });
    }
    let last_stop = session.as_ref().and_then(Session::last_stop).cloned();
    Ok(StatusReport {
        session: session
            .as_ref()
            .map(|session| (session.id().to_owned(), session.presence().host.clone())),
        pause: session.map(|session| session.pause().clone()).unwrap_or_default(),
        since_stop: last_stop.as_ref().map_or(Duration::ZERO, |last| since(last.at)),
        last_stop,
        goal,
        open,
        unjudged_files,
    })
}

/// As the next prompt would find it. Nothing is closed for good, since the person may only be
/// looking at another branch.
fn still_open(
    checkout: &mut Checkout,
    id: Option<&str>,
    is_any_turn_running: bool,
) -> Result<Vec<Open>> {
    let mut ledger = checkout.state.ledger.clone();
    // During a turn, or with only stops registered, an edit may be the agent's.
    let sees_turns_begin =
        |session: &Session| session.presence().sees_prompts || session.turn().is_none();
    if !is_any_turn_running
        && checkout.state.sessions.iter().all(sees_turns_begin)
        && ledger.file_findings().next().is_some()
    {
        let now = checkout.snapshot(NewRules::HideNothing)?;
        persons_edits::close_findings(&checkout.tree, &mut ledger, now)?;
    }
    Ok(ledger.open_for(id))
}
