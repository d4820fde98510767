//! `notyet check`: for a person or CI against a commit, or for an agent as its stop would be judged.

use std::time::{Duration, Instant};

use super::steps::evaluator::{Evaluator, Viewpoint};
use super::steps::{policy_files, turn};
use crate::check::parallel::Progress;
use crate::check::{CheckResult, Subject};
use crate::error::{Error, Result};
use crate::model::{InForce, Notice, Session};
use crate::policy::{GoalWords, Level, POLICY_FILE, split_words};
use crate::rules::assessment::{self, Occasion};
use crate::rules::{Evaluation, recording};
use crate::state::{Checkout, Project, cleanup};
use crate::store;
use crate::tree::{NewRules, Snapshot};

/// A person can interrupt, and CI has its own limit, so only each check's `timeout` applies.
const NO_DEADLINE: Duration = Duration::from_secs(30 * 24 * 3600);
const RECENT_SECONDS: u64 = 3600;
/// File times come from a clock that lags by up to this. A write after it counts against a pass.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Whose shell a command runs in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell<'a> {
    Person,
    /// With its session, if the host names it.
    Agent(Option<&'a str>),
}

impl<'a> Shell<'a> {
    pub fn session(self) -> Option<&'a str> {
        match self {
            Self::Agent(session) => session,
            Self::Person => None,
        }
    }
}

pub struct CheckRequest<'a> {
    pub names: &'a [String],
    pub base: Option<&'a str>,
    pub goal: Option<&'a str>,
    pub guards_warn: bool,
    pub shell: Shell<'a>,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl CheckRequest<'_> {
    fn is_plain(&self) -> bool {
        self.base.is_none() && self.goal.is_none() && !self.guards_warn
    }
}

pub struct Inspection {
    pub results: Vec<CheckResult>,
    /// The session whose stop this foretells.
    pub session: Option<String>,
    /// The checks that every stop waits for, if the caller can do something about that.
    pub run_at_stops: Vec<String>,
    pub notices: Vec<Notice>,
}

impl Inspection {
    pub fn is_green(&self) -> bool {
        let is_red = |result: &CheckResult| result.is_open() && result.subject != Subject::Change;
        !self
            .results
            .iter()
            .any(|result| result.blocks() || result.is_unverified() || is_red(result))
    }
}

pub fn check(project: &Project, request: &CheckRequest) -> Result<Inspection> {
    let inspection = Checkout::with(project, |checkout| {
        checkout.state.next_serial();
        match session_in_turn(checkout, request)? {
            Some(id) => foretell(checkout, &id, request),
            None => against_commit(checkout, request),
        }
    })?;
    if inspection.session.is_some() {
        std::thread::sleep(CLOCK_TICK);
    }
    Ok(inspection)
}

/// The session whose agent asks, if it is in the middle of a turn.
fn session_in_turn(checkout: &mut Checkout, request: &CheckRequest) -> Result<Option<String>> {
    let session = match request.shell {
        Shell::Agent(Some(id)) if request.is_plain() => checkout.state.sessions.find(id),
        Shell::Agent(None) if request.is_plain() => checkout.state.sessions.latest(),
        _ => None,
    };
    let is_in_turn = |session: &&Session| {
        session.turn().is_some_and(|turn| session.presence().sees_prompts || !turn.is_released())
    };
    Ok(session.filter(is_in_turn).map(|session| session.id().to_owned()))
}

/// Spends no attempt. Its passes are kept for the stop.
fn foretell(checkout: &mut Checkout, id: &str, request: &CheckRequest) -> Result<Inspection> {
    let rules = checkout.state.rules_of(id)?;
    rules.require_names(request.names)?;
    let now = checkout.snapshot(NewRules::HideNothing)?;
    turn::note_overlap(&mut checkout.state.sessions, id)?;
    let viewpoint = Viewpoint::AgentsCheck(id);
    let limit = if request.names.is_empty() { rules.policy.limits.deadline } else { NO_DEADLINE };
    let (rules, evaluation, occasion) = evaluate(checkout, request, rules, viewpoint, now, limit)?;
    let state = &mut checkout.state;
    let session = state.sessions.get_mut(id)?;
    let results =
        assessment::assess(Some(session), &mut state.ledger, &rules, &evaluation, occasion);
    let attempts = session.require_turn_mut()?.attempts_mut();
    // The agent's own runs may fail as often as it likes, so none of their failures is followed up.
    for (check, seen) in &evaluation.seen {
        let mut kept = attempts.seen(check);
        kept.had_totals |= seen.had_totals;
        attempts.set_seen(check, kept);
    }
    // Its shell may have a doctored environment, so only the stop can close a finding.
    for result in
        results.iter().filter(|result| result.has_passed() && state.ledger.is_open(&result.name))
    {
        attempts.hold(&result.name);
    }
    let not_in_play = state
        .ledger
        .open_for(Some(id))
        .into_iter()
        .filter(|open| results.iter().all(|result| result.name != open.check));
    let notices = not_in_play.map(|open| Notice::StillOpen { check: open.check }).collect();
    Ok(Inspection { results, session: Some(id.to_owned()), run_at_stops: Vec::new(), notices })
}

fn against_commit(checkout: &mut Checkout, request: &CheckRequest) -> Result<Inspection> {
    let commit = match (request.base, &checkout.tree.repo) {
        (None, _) => checkout.tree.head()?.commit,
        (Some(reference), Some(repo)) => Some(repo.merge_base(reference)?),
        (Some(_), None) => {
            return Err(Error::new("--base needs git, and this is not a git repository"));
        }
    };
    let rules = rules_for(checkout, request, commit.as_deref())?;
    rules.require_names(request.names)?;

    let state = &mut checkout.state;
    let is_idle = !state.sessions.iter().filter_map(Session::turn).any(|turn| turn.is_unfinished());
    if is_idle {
        policy_files::watch(&rules, &mut state.tree.watched);
    }
    // After an unattended run, the ignore rules that it added must not hide its work.
    let follows_a_run = !request.is_plain()
        && state
            .last_fired
            .as_ref()
            .is_some_and(|(at, _)| store::now().saturating_sub(*at) < RECENT_SECONDS);
    let now = checkout.snapshot(if is_idle && !follows_a_run {
        NewRules::Apply
    } else {
        NewRules::HideNothing
    })?;
    let earlier_notices = checkout.state.notices.clone();
    let is_the_agents = request.shell != Shell::Person;
    let viewpoint = Viewpoint::Commit {
        commit: commit.as_deref(),
        is_the_agents,
        is_a_branch: request.base.is_some(),
    };
    let (rules, evaluation, occasion) =
        evaluate(checkout, request, rules, viewpoint, now, NO_DEADLINE)?;
    let state = &mut checkout.state;
    // A branch's rules are not this checkout's, so what they find goes on no record.
    let mut ledger = state.ledger.clone();
    let mut results = assessment::assess(None, &mut ledger, &rules, &evaluation, occasion);
    if request.is_plain() && !is_the_agents {
        ledger.name_every_check(&rules.policy);
        // Guards judged the person's own changes here.
        for result in results.iter_mut().filter(|result| result.subject != Subject::Change) {
            recording::record(&mut ledger, None, &rules, result);
        }
    }
    if request.is_plain() {
        state.ledger = ledger;
    }
    for result in
        results.iter_mut().filter(|result| request.guards_warn && result.subject == Subject::Change)
    {
        result.level = Level::Warn;
    }
    let mut notices: Vec<Notice> =
        state.notices.extract_if(.., |notice| !earlier_notices.contains(notice)).collect();
    if request.base.is_none()
        && !request.guards_warn
        && state.ledger.has_open_change_to(POLICY_FILE)
    {
        notices.push(Notice::EarlierPolicyUsed);
    }
    cleanup::tidy(checkout)?;
    let at_stops =
        rules.checks().filter(|check| check.at_stop && request.is_plain() && !is_the_agents);
    Ok(Inspection {
        results,
        session: None,
        run_at_stops: at_stops.map(|check| check.name.clone()).collect(),
        notices,
    })
}

/// Also gives the rules with their packages and paths filled in.
fn evaluate(
    checkout: &mut Checkout,
    request: &CheckRequest,
    rules: InForce,
    viewpoint: Viewpoint,
    now: Snapshot,
    limit: Duration,
) -> Result<(InForce, Evaluation, Occasion)> {
    let changes = viewpoint.attribute(checkout, now, now)?;
    let rules = policy_files::in_scope(checkout, rules, now, &changes)?;
    policy_files::forget_removed_packages(&mut checkout.state, &rules);
    let deadline = Instant::now() + limit;
    let evaluator = Evaluator {
        rules: &rules,
        viewpoint,
        names: request.names,
        deadline: &|| deadline,
        progress: request.progress,
    };
    let evaluation = evaluator.evaluate(checkout, now, changes)?;
    let occasion = evaluator.occasion(&checkout.state);
    Ok((rules, evaluation, occasion))
}

/// A branch cannot weaken its own gate, since the policy and acceptances come from its base.
fn rules_for(
    checkout: &mut Checkout,
    request: &CheckRequest,
    commit: Option<&str>,
) -> Result<InForce> {
    let is_a_branch = request.base.is_some();
    let of_base = match (&checkout.tree.repo, commit) {
        (Some(repo), Some(commit)) if is_a_branch && !request.guards_warn => {
            policy_files::in_commit(&mut checkout.state.policies, repo, commit)?
        }
        _ => None,
    };
    let guards_own_files = of_base.is_some() || is_a_branch && request.guards_warn;
    let pinned = match of_base {
        Some(pinned) => pinned,
        None if is_a_branch || request.guards_warn => {
            policy_files::on_disk(checkout, None)?.ok_or_else(policy_files::missing)?
        }
        None => policy_files::for_command(checkout, None)?,
    };
    // What only this machine has accepted does not count for a branch.
    let state = &checkout.state;
    let mut rules = if is_a_branch {
        state.policies.in_force(&pinned)?
    } else {
        state.in_force(&pinned, None)?
    };
    rules.goal = request
        .goal
        .map(|typed| GoalWords(split_words(typed)).resolve(&rules.policy))
        .transpose()?;
    rules.own_files.take_if(|_| !guards_own_files);
    Ok(rules)
}
