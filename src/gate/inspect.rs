//! `notyet check`: for a person or CI against a commit, or for an agent as its stop would be judged.

use std::time::{Duration, Instant};

use super::changes::TurnChanges;
use super::checkout::{Checkout, Who};
use super::in_force::{InForce, Pinned};
use super::judge::{Purpose, Scope, judge};
use super::session::{Baseline, Start, Turn};
use super::{Progress, Project, open, tidy};
use crate::check::{CheckResult, Status, Subject};
use crate::error::{Error, Result};
use crate::policy::{self, ACCEPTED_FILE, GoalWords, Level, POLICY_FILE, split_words};
use crate::tree::NewRules;
use crate::{store, text};

/// A person can interrupt, and CI has its own limit; only each check's `timeout` applies.
const NO_DEADLINE: Duration = Duration::from_secs(30 * 24 * 3600);

const RECENT_SECONDS: u64 = 3600;

pub struct Request<'a> {
    pub names: &'a [String],
    pub base: Option<&'a str>,
    pub goal: Option<&'a str>,
    pub guards_warn: bool,
    /// Set in an agent's shell, with its session if the host names it.
    pub agent: Option<Option<&'a str>>,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

pub struct Inspection {
    pub results: Vec<CheckResult>,
    /// The session whose stop this foretells.
    pub session: Option<String>,
    pub notices: Vec<String>,
}

impl Inspection {
    pub fn is_green(&self) -> bool {
        !self.results.iter().any(|result| result.blocks() || result.is_unverified())
    }
}

pub fn check(project: &Project, request: &Request) -> Result<Inspection> {
    let is_plain = request.base.is_none() && request.goal.is_none() && !request.guards_warn;
    if let Some(session) = request.agent.filter(|_| is_plain) {
        let who = if session.is_some() { Who::Nobody } else { Who::Session(None) };
        let foretold = Checkout::with(project, who, |checkout| {
            let is_known = session.map_or(Ok(true), |id| checkout.select(id))?;
            let is_in_turn = is_known
                && checkout
                    .session
                    .turn
                    .as_ref()
                    .is_some_and(|turn| checkout.session.sees_prompts || !turn.is_released());
            is_in_turn.then(|| foretell(checkout, request)).transpose()
        })?;
        if let Some(inspection) = foretold {
            return Ok(inspection);
        }
    }
    Checkout::with(project, Who::Nobody, |checkout| against_commit(checkout, request, is_plain))
}

fn check_names(rules: &InForce, names: &[String]) -> Result<()> {
    let known = rules.checks().map(|check| check.name.as_str());
    match names.iter().find(|name| !known.clone().any(|known| known == *name)) {
        Some(unknown) => Err(policy::unknown_name(
            "check",
            unknown,
            known.filter(|name| *name != policy::OWN_CHECK),
        )),
        None => Ok(()),
    }
}

/// Spends no attempt. Its passes are kept for the stop.
fn foretell(checkout: &mut Checkout, request: &Request) -> Result<Inspection> {
    let rules = checkout.in_force()?;
    check_names(&rules, request.names)?;
    let now = checkout.snapshot(NewRules::HideNothing)?;
    let is_shared = checkout.others.iter().any(|other| other.overlaps(&checkout.session));
    let turn = checkout.session.turn_mut()?;
    turn.progress.is_unsure |= is_shared;
    let changes = TurnChanges::of(&checkout.tree, turn, now)?;
    let deadline = Instant::now()
        + if request.names.is_empty() { rules.policy.limits.deadline } else { NO_DEADLINE };
    let scope = Scope {
        names: request.names,
        purpose: Purpose::Foretelling,
        deadline: &|| deadline,
        progress: request.progress,
    };
    let results = judge(checkout, &rules, &scope, now, changes)?.results;
    // The agent's shell may have a doctored environment, so only the stop can close a finding.
    for result in results.iter().filter(|result| result.status == Status::Passed) {
        if checkout.state.open.iter().any(|open| open.check == result.name) {
            checkout.session.turn_mut()?.progress.failed.insert(result.name.clone());
        }
    }
    let open = checkout.state.open.seen_by(&checkout.session.id).into_iter();
    let open = open.filter(|open| results.iter().all(|result| result.name != open.check));
    let notices = open
        .map(|open| {
            format!(
                "{0} is not in play, but is still open: `notyet check {0}` shows it.",
                text::shell_word(&open.check)
            )
        })
        .collect();
    Ok(Inspection { results, session: Some(checkout.session.id.clone()), notices })
}

fn against_commit(
    checkout: &mut Checkout,
    request: &Request,
    is_plain: bool,
) -> Result<Inspection> {
    let commit = match (request.base, &checkout.tree.repo) {
        (None, _) => checkout.head()?.commit,
        (Some(reference), Some(repo)) => Some(repo.merge_base(reference)?),
        (Some(_), None) => {
            return Err(Error::new("--base needs git, and this is not a git repository"));
        }
    };
    let from_base = policy_of_base(
        checkout,
        commit.as_deref().filter(|_| request.base.is_some() && !request.guards_warn),
    )?;
    let offered = match &from_base {
        Some(_) => from_base.clone(),
        None if request.base.is_some() || request.guards_warn => checkout.files_on_offer()?,
        None => checkout.files_on_offer().map(|offered| checkout.next_pinned(offered))?,
    };
    let pinned = offered.ok_or_else(|| {
        Error::new(format!("there is no {POLICY_FILE} here")).fix("run `notyet init`.")
    })?;
    // What only this machine has accepted does not count for a branch.
    let local = request.base.is_some().then(|| std::mem::take(&mut checkout.state.accepted));
    let rules = checkout.state.in_force(&pinned, &checkout.session);
    checkout.state.accepted = local.unwrap_or_else(|| checkout.state.accepted.clone());
    let mut rules = rules?;
    rules.goal = request
        .goal
        .map(|typed| GoalWords(split_words(typed)).resolve(&rules.policy))
        .transpose()?;
    let guards_own_files = from_base.is_some() || request.base.is_some() && request.guards_warn;
    rules.own_files.take_if(|_| !guards_own_files);
    check_names(&rules, request.names)?;

    let is_idle = !checkout
        .sessions()
        .any(|session| session.turn.as_ref().is_some_and(|turn| turn.is_unfinished()));
    if is_idle {
        rules.watch(&mut checkout.state.tree.watched);
    }
    // After an unattended run, the ignore rules that it added must not hide its work.
    let follows_a_run = !is_plain
        && checkout
            .state
            .last_fired
            .as_ref()
            .is_some_and(|(at, _)| store::now().saturating_sub(*at) < RECENT_SECONDS);
    let now = checkout.snapshot(if is_idle && !follows_a_run {
        NewRules::Apply
    } else {
        NewRules::HideNothing
    })?;
    // No acceptance of a change has a serial number this high.
    checkout.session.first_serial = if request.base.is_some() { u64::MAX } else { 0 };
    let turn =
        Turn::new(checkout.next_serial(), Start::Prompt, pinned, Baseline::Commit(commit), None);
    let changes = TurnChanges::of(&checkout.tree, checkout.session.turn.insert(turn), now)?;
    let earlier_notices = checkout.state.notices.clone();
    let deadline = Instant::now() + NO_DEADLINE;
    let scope = Scope {
        names: request.names,
        purpose: Purpose::Audit { by_agent: request.agent.is_some() },
        deadline: &|| deadline,
        progress: request.progress,
    };
    let mut results = judge(checkout, &rules, &scope, now, changes)?.results;

    let is_recorded = is_plain && request.agent.is_none();
    if is_recorded {
        checkout.state.open.spell_out_every_check(&rules.policy);
    }
    for result in &mut results {
        if result.subject == Subject::Change && request.guards_warn {
            result.level = Level::Warn;
        }
        // Guards judged the person's own changes here.
        if is_recorded && result.subject != Subject::Change {
            open::record(checkout, &rules, result)?;
        }
    }
    let mut notices: Vec<String> =
        checkout.state.notices.extract_if(.., |notice| !earlier_notices.contains(notice)).collect();
    if request.base.is_none()
        && !request.guards_warn
        && checkout.state.has_open_change_to(POLICY_FILE)
    {
        notices.push(format!("The change to {POLICY_FILE} is an open finding, so the earlier policy was used. See `notyet status`."));
    }
    checkout.session.turn = None;
    tidy::tidy(checkout)?;
    Ok(Inspection { results, session: None, notices })
}

/// A branch cannot weaken its own gate, since the policy and acceptances come from its base.
fn policy_of_base(checkout: &mut Checkout, commit: Option<&str>) -> Result<Option<Pinned>> {
    let (Some(repo), Some(commit)) = (&checkout.tree.repo, commit) else {
        return Ok(None);
    };
    let Some(policy) = repo.text_in(commit, POLICY_FILE)? else {
        return Ok(None);
    };
    let accepted = repo.text_in(commit, ACCEPTED_FILE)?;
    Ok(Some(checkout.state.pin(policy, accepted)))
}
