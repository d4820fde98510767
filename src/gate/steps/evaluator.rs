//! The one place where checks are evaluated, for a stop and for `notyet check` alike.

use std::collections::BTreeMap;
use std::time::Instant;

use super::commands::{self, Commands};
use super::file_checks;
use super::guards::Guards;
use super::originals::Originals;
use crate::authorship;
use crate::check::originals::SideCache;
use crate::check::parallel::Progress;
use crate::check::passes::Reuse;
use crate::check::{self, CheckResult};
use crate::error::Result;
use crate::model::{Attribution, Author, InForce, Notice, Session, Start};
use crate::policy::{Check, OWN_CHECK};
use crate::rules::Why;
use crate::rules::assessment::Occasion;
use crate::rules::in_play::{self, Part, Stakes};
use crate::rules::{Evaluated, Evaluation, records};
use crate::state::{Checkout, State};
use crate::text;
use crate::tree::{NewRules, RelPath, Snapshot};

const TOO_SLOW: &str = "it has timed out twice and has never finished here, so it is skipped for this session. \
    Raise its `timeout` or the `deadline`, or give it `at_stop = false`";
const PAUSED: &str = "files changed while it was paused";

/// Whose changes are judged.
#[derive(Clone, Copy)]
pub enum Viewpoint<'a> {
    /// The turn of this session, at its stop.
    Stop(&'a str),
    /// The same, for a `notyet check` in the agent's shell.
    AgentsCheck(&'a str),
    /// All that differs from a commit, or from nothing.
    Commit { commit: Option<&'a str>, is_the_agents: bool, is_a_branch: bool },
}

impl Viewpoint<'_> {
    /// `before_commands` are the files when the commands started.
    pub fn attribute(
        self,
        checkout: &mut Checkout,
        before_commands: Snapshot,
        now: Snapshot,
    ) -> Result<Attribution> {
        match self {
            Self::Stop(id) | Self::AgentsCheck(id) => {
                authorship::of_turn(&checkout.tree, checkout.state.sessions.turn_mut(id)?, now)
            }
            Self::Commit { commit, .. } => {
                authorship::against_commit(&checkout.tree, commit, before_commands, now)
            }
        }
    }
}

pub struct Evaluator<'a> {
    pub rules: &'a InForce,
    pub viewpoint: Viewpoint<'a>,
    /// Only these checks, whether or not they are in play. Empty for no such choice.
    pub names: &'a [String],
    /// Asked only if a command must run.
    pub deadline: &'a dyn Fn() -> Instant,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Evaluator<'_> {
    /// `changes` are those up to `now`.
    pub fn evaluate(
        &self,
        checkout: &mut Checkout,
        mut now: Snapshot,
        mut changes: Attribution,
    ) -> Result<Evaluation> {
        let mut parts = self.parts(&checkout.state, &changes)?;
        let commands =
            Commands { rules: self.rules, session: self.session_id(), progress: self.progress };
        let mut ran = BTreeMap::new();
        let mut evaluation = Evaluation::empty(now, Attribution::default());
        if parts
            .iter()
            .any(|(check, part)| check.command().is_some() && matches!(part, Part::Due(_)))
        {
            let deadline = (self.deadline)();
            if commands.had_to_wait(checkout, deadline)? {
                now = checkout.snapshot(NewRules::HideNothing)?;
                changes = self.viewpoint.attribute(checkout, now, now)?;
                parts = self.parts(&checkout.state, &changes)?;
            }
            let reuse = self.reuse(&checkout.state)?;
            let completed = commands.run(checkout, &parts, &changes, now, reuse, deadline)?;
            if completed.now.files() != now.files() {
                changes = self.viewpoint.attribute(checkout, now, completed.now)?;
            }
            ran = completed.results;
            evaluation.now = completed.now;
            evaluation.seen = completed.seen;
            evaluation.environment = commands::environment(&checkout.project).digest();
        }
        // The rest is judged last, on the files as the commands left them.
        self.evaluate_rest(checkout, &changes, &parts, ran, &mut evaluation)?;
        // A person's own uncommitted edits to tests are nobody's to send back.
        if !matches!(self.viewpoint, Viewpoint::Commit { is_a_branch: false, .. }) {
            let originals = Originals {
                rules: self.rules,
                session: self.session_id(),
                changes: &changes,
                is_partial: !self.names.is_empty(),
                sides: SideCache::default(),
            };
            originals.add_to(checkout, &mut evaluation, self.deadline)?;
        }
        evaluation.remarks.extend(self.unchecked_edits_of_person(&changes, &evaluation));
        evaluation.changes = changes;
        Ok(evaluation)
    }

    /// `planned` is each check's part before the commands ran, and `ran` is their results.
    fn evaluate_rest(
        &self,
        checkout: &Checkout,
        changes: &Attribution,
        planned: &[(&Check, Part)],
        mut ran: BTreeMap<String, CheckResult>,
        evaluation: &mut Evaluation,
    ) -> Result<()> {
        let now = evaluation.now;
        let turn = self.session(&checkout.state)?.and_then(Session::turn).map(|turn| turn.serial());
        let counts_acceptances =
            !matches!(self.viewpoint, Viewpoint::Commit { is_a_branch: true, .. });
        let guards = Guards::new(
            checkout,
            self.session(&checkout.state)?,
            changes,
            now,
            counts_acceptances,
        )?;
        for ((check, part), (_, planned)) in
            self.parts(&checkout.state, changes)?.into_iter().zip(planned)
        {
            let why = [*planned, part].into_iter().find_map(Part::why);
            let result = match part {
                Part::Paused if !check.is_guard() => {
                    evaluation.unreported.push(file_checks::owed(check, changes, PAUSED));
                    continue;
                }
                Part::Paused => continue,
                Part::TooSlow => CheckResult::unverified(check, TOO_SLOW),
                _ if check.is_guard() => {
                    self.evaluate_guard(&guards, check, why, evaluation)?;
                    continue;
                }
                _ if check.command().is_some() => match ran.remove(&check.name) {
                    Some(result) => result,
                    None => continue,
                },
                _ if why.is_some() => {
                    file_checks::evaluate(checkout, self.rules, check, now, changes)?
                }
                _ => continue,
            };
            let why = in_play::why_it_ran(why, changes);
            evaluation.in_play.push(with_history(
                checkout,
                check,
                Evaluated::new(result, why),
                now,
                changes,
                turn,
            )?);
        }
        Ok(())
    }

    fn evaluate_guard(
        &self,
        guards: &Guards,
        check: &Check,
        why: Option<Why>,
        evaluation: &mut Evaluation,
    ) -> Result<()> {
        if why.is_none() && (!self.names.is_empty() || !check.at_stop) {
            return Ok(());
        }
        let input = guards.input(check);
        evaluation.remarks.extend(guards.remark_on_others(check, &input));
        let why = why.or(input.is_touched().then_some(Why::AgentChanged));
        if why.is_none() && !guards.has_inherited(check) {
            return Ok(());
        }
        let result = guards.evaluate(check, &input)?;
        // Nobody wrote the built-in guard, so it is named only when it fails.
        match why.filter(|_| check.name != OWN_CHECK || !result.has_passed()) {
            Some(why) => evaluation.in_play.push(Evaluated::new(result, why)),
            None => evaluation.unreported.push(result),
        }
        Ok(())
    }

    /// The person's edits put nothing in play, so they are told which ones no check has seen.
    fn unchecked_edits_of_person(
        &self,
        changes: &Attribution,
        evaluation: &Evaluation,
    ) -> Option<Notice> {
        let was_run = |check: &Check| {
            evaluation.in_play.iter().any(|evaluated| evaluated.result.name == check.name)
        };
        let not_run: Vec<&Check> = self
            .rules
            .checks()
            .filter(|check| check.at_stop && !check.is_guard() && !was_run(check))
            .collect();
        let edits =
            changes.changes_by(|author| author == Author::Person).map(|change| &change.path);
        let files =
            text::list(edits.filter(|path| not_run.iter().any(|check| check.covers(path))), 3);
        (!files.is_empty()).then_some(Notice::PersonsEdits { files })
    }

    fn parts(&self, state: &State, changes: &Attribution) -> Result<Vec<(&Check, Part)>> {
        let stakes = Stakes {
            rules: self.rules,
            ledger: &state.ledger,
            session: self.session(state)?,
            names: self.names,
            unmatched: state.policies.unmatched(),
        };
        Ok(self.rules.checks().map(|check| (check, stakes.part_of(check, changes))).collect())
    }

    pub fn occasion(&self, state: &State) -> Occasion {
        let is_the_agents = matches!(
            self.viewpoint,
            Viewpoint::AgentsCheck(_) | Viewpoint::Commit { is_the_agents: true, .. }
        );
        Occasion { serial: state.serial, tool_calls: state.activity.tool_calls(), is_the_agents }
    }

    fn reuse(&self, state: &State) -> Result<Reuse> {
        Ok(match self.session(state)?.and_then(Session::turn) {
            Some(turn) if turn.opening().start == Start::Unseen => Reuse::OfAnyTurn,
            Some(turn) => Reuse::OfTurn(turn.serial()),
            None => Reuse::Never,
        })
    }

    fn session_id(&self) -> Option<&str> {
        match self.viewpoint {
            Viewpoint::Stop(id) | Viewpoint::AgentsCheck(id) => Some(id),
            Viewpoint::Commit { .. } => None,
        }
    }

    fn session<'s>(&self, state: &'s State) -> Result<Option<&'s Session>> {
        self.session_id().map(|id| state.sessions.get(id)).transpose()
    }
}

/// Adds what the rules need in order to tell where a failure came from.
fn with_history(
    checkout: &Checkout,
    check: &Check,
    mut evaluated: Evaluated,
    now: Snapshot,
    changes: &Attribution,
    turn: Option<u64>,
) -> Result<Evaluated> {
    let findings = evaluated.result.findings();
    if findings.is_empty() {
        return Ok(evaluated);
    }
    let record = records::of(&checkout.state.ledger, check);
    if let Some(run) = record.and_then(|record| record.run.as_ref()) {
        let since = checkout.tree.diff(run.snapshot, now)?;
        let is_of_this_turn = turn.is_some_and(|turn| run.serial >= turn);
        let by_others = since.into_iter().filter(|change| {
            check.covers(&change.path) && changes.involves_others(change, is_of_this_turn)
        });
        evaluated.changed_by_others = by_others.map(|change| change.path).collect::<Vec<RelPath>>();
    }
    let own: Vec<_> = changes.own().cloned().collect();
    let unknown = findings
        .iter()
        .filter(|finding| record.is_none_or(|record| !record.failures.contains_key(&finding.id)));
    let added = unknown.filter(|finding| {
        check.command().is_some() && check::originals::is_new_test(&checkout.tree, &own, finding)
    });
    evaluated.added_tests = added.map(|finding| finding.id.clone()).collect();
    Ok(evaluated)
}
