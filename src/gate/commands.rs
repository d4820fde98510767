//! Runs the commands in play: reusing passes, in parallel where allowed, and once more if they
//! rewrite each other's inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::changes::TurnChanges;
use super::checkout::Checkout;
use super::in_force::InForce;
use super::judge::{Purpose, Scope};
use super::session::Start;
use super::state::Pass;
use crate::check::command::{Invocation, Runner};
use crate::check::{self, CheckResult, Seen, Status};
use crate::error::{Error, Result};
use crate::policy::{self, Check, Kind};
use crate::process::{self, Environment, RUNNING_VARIABLE};
use crate::text;
use crate::tree::{Change, NewRules, RelPath, Snapshot};

pub enum Progress<'a> {
    Started(&'a str),
    Finished(&'a str, Duration),
}

pub struct Commands<'a> {
    pub rules: &'a InForce,
    pub scope: &'a Scope<'a>,
    pub now: Snapshot,
    pub changes: TurnChanges,
    pub results: BTreeMap<String, CheckResult>,
}

impl Commands<'_> {
    pub fn run(&mut self, checkout: &mut Checkout, in_play: &[&Check]) -> Result<()> {
        let rules = self.rules;
        let first_writes = self.round(checkout, in_play)?;
        let may_join = |check: &Check| self.scope.takes(check) && !self.changes.in_play.is_empty();
        let again: Vec<&Check> = (rules.checks())
            .filter(|check| {
                self.results
                    .get(&check.name)
                    .map_or_else(|| may_join(check), |result| !result.timed_out)
            })
            .filter(|check| {
                check.command().is_some() && inputs(rules, check, &first_writes).next().is_some()
            })
            .collect();
        let second_writes = self.round(checkout, &again)?;
        // What a command writes at every run is its output. Any other write leaves a pass in doubt.
        let outputs: BTreeSet<&RelPath> = first_writes.iter().map(|change| &change.path).collect();
        for check in rules.checks() {
            let mut unsettled = inputs(rules, check, &second_writes)
                .filter(|change| change.before.is_some() && !outputs.contains(&change.path));
            if let (Some(change), Some(result)) =
                (unsettled.next(), self.results.get_mut(&check.name))
                && result.status == Status::Passed
            {
                *result = CheckResult::unverified(
                    check,
                    &format!("{} changed again while the checks ran", change.path),
                );
            }
        }
        Ok(())
    }

    /// Gives what was written meanwhile.
    fn round(&mut self, checkout: &mut Checkout, checks: &[&Check]) -> Result<Vec<Change>> {
        if checks.is_empty() {
            return Ok(Vec::new());
        }
        let (root, log_dir) = (checkout.tree.root.clone(), checkout.dir.join("logs"));
        let env = Environment::for_checks().with([(RUNNING_VARIABLE, &root)]);
        let deadline = (self.scope.deadline)();
        let runner = Runner {
            root: &root,
            log_dir: &log_dir,
            env: &env,
            deadline,
            accepted: &self.rules.accepted,
        };
        let mut to_run = Vec::new();
        for (check, run) in checks.iter().filter_map(|check| Some((*check, check.command()?))) {
            let files =
                if run.command.takes_files() { self.files(checkout, check)? } else { Vec::new() };
            let invocation = Invocation { check, run, files };
            let known = if run.command.takes_files() && invocation.files.is_empty() {
                Some(CheckResult { status: Status::Skipped, ..CheckResult::passed(check) })
            } else {
                self.reused(checkout, &runner, &invocation)?
            };
            match known {
                Some(result) => drop(self.results.insert(check.name.clone(), result)),
                None => to_run.push(invocation),
            }
        }
        if to_run.is_empty() {
            return Ok(Vec::new());
        }
        if std::env::var_os(RUNNING_VARIABLE).is_some_and(|running| running == root) {
            return Err(Error::new("a check of this project runs notyet's checks itself")
                .fix("remove that call from the check's command."));
        }
        if !checkout.hold_commands(deadline)? {
            for Invocation { check, .. } in to_run {
                let why = "another session was running its checks until the deadline";
                self.results.insert(check.name.clone(), CheckResult::unverified(check, why));
            }
            return Ok(Vec::new());
        }
        let seen = checkout.session.turn()?.progress.seen.clone();
        let ran = checkout.unlocked(|| run_all(&runner, &to_run, &seen, self.scope.progress))??;

        let before = std::mem::replace(&mut self.now, checkout.snapshot(NewRules::HideNothing)?);
        let writes = checkout.tree.diff(before, self.now)?;
        let turn = checkout.session.turn()?.serial;
        for (invocation, (result, seen)) in to_run.iter().zip(ran) {
            let name = &invocation.check.name;
            checkout.state.passes.remove(name);
            if result.status == Status::Passed
                && inputs(self.rules, invocation.check, &writes).next().is_none()
            {
                let pass = Pass {
                    key: runner.reuse_key(invocation),
                    snapshot: self.now,
                    turn,
                    excused: result.excused,
                    is_the_agents: self.scope.purpose.is_the_agents(),
                };
                checkout.state.passes.insert(name.clone(), pass);
            }
            // The agent's own runs may fail as often as it likes.
            let remembered =
                checkout.session.turn_mut()?.progress.seen.entry(name.clone()).or_default();
            match self.scope.purpose == Purpose::Stop {
                true => *remembered = seen,
                false => remembered.had_totals |= seen.had_totals,
            }
            self.results.insert(name.clone(), result);
        }
        checkout.session.turn_mut()?.progress.seen.retain(|_, seen| *seen != Seen::default());
        if !writes.is_empty() {
            self.take_responsibility(checkout, &writes)?;
        }
        Ok(writes)
    }

    /// The changed files that the check covers, and those that it still owes a verdict on.
    fn files(&self, checkout: &Checkout, check: &Check) -> Result<Vec<RelPath>> {
        let changed = self
            .changes
            .in_play
            .iter()
            .filter(|change| change.after.is_some_and(|file| file.kind.is_regular()));
        let mut files: BTreeSet<RelPath> = changed.map(|change| change.path.clone()).collect();
        for path in checkout.state.open.files_of(&check.name) {
            if checkout.tree.get(self.now, path)?.is_some() {
                files.insert(path.clone());
            }
        }
        Ok(files.into_iter().filter(|path| check.covers(path)).collect())
    }

    fn reused(
        &self,
        checkout: &Checkout,
        runner: &Runner,
        invocation: &Invocation,
    ) -> Result<Option<CheckResult>> {
        let (check, turn) = (invocation.check, checkout.session.turn()?);
        let pass = checkout.state.passes.get(&check.name).filter(|pass| {
            let is_recent = pass.turn == turn.serial || turn.start == Start::Unseen;
            !self.scope.purpose.is_audit()
                && is_recent
                && !invocation.run.always
                && pass.key == runner.reuse_key(invocation)
        });
        let Some(pass) = pass else { return Ok(None) };
        let since = checkout.tree.diff(pass.snapshot, self.now)?;
        let result =
            CheckResult { is_reused: true, excused: pass.excused, ..CheckResult::passed(check) };
        Ok(inputs(self.rules, check, &since).next().is_none().then_some(result))
    }

    /// What our commands wrote is no agent's change, though the person hears of a protected file.
    fn take_responsibility(&mut self, checkout: &mut Checkout, writes: &[Change]) -> Result<()> {
        let ours: Vec<&Change> = writes
            .iter()
            .filter(|change| self.changes.own_change_to(&change.path).is_none())
            .collect();
        let judges_content =
            |check: &&Check| check.is_guard() && !matches!(check.kind, Kind::Only(_));
        for check in self
            .rules
            .checks()
            .filter(judges_content)
            .filter(|check| check.name != policy::OWN_CHECK)
        {
            let findings = check::guard(check, &checkout.tree, &ours).unwrap_or_default().findings;
            if !findings.is_empty() {
                let what = text::list(
                    findings.iter().map(|finding| finding.text.trim_end_matches('.')),
                    3,
                );
                checkout.state.notify(format!(
                    "A check's command changed what {} guards: {what}.",
                    check.name
                ));
            }
        }
        // An agent that runs a generator by name still owes the checks on what it generates.
        let owed = self.rules.checks().filter(|check| {
            self.scope.purpose.is_the_agents()
                && !check.is_guard()
                && !self.results.contains_key(&check.name)
                && inputs(self.rules, check, writes).next().is_some()
        });
        for turn in checkout.turns_mut().filter(|turn| !turn.is_released()) {
            turn.progress.failed.extend(owed.clone().map(|check| check.name.clone()));
            for change in &ours {
                // A test that the agent wrote could do this, so the old policy must stay in force.
                if policy::is_own_file(&change.path) {
                    turn.progress.unsure_paths.insert(change.path.clone());
                } else {
                    turn.progress.not_the_agents.insert(change.path.clone(), change.after);
                }
            }
        }
        self.changes = TurnChanges::of(&checkout.tree, checkout.session.turn_mut()?, self.now)?;
        Ok(())
    }
}

/// The changes that a check depends on. No check depends on a report.
fn inputs<'a>(
    rules: &InForce,
    check: &'a Check,
    changes: &'a [Change],
) -> impl Iterator<Item = &'a Change> {
    let report = |run: &policy::Run| {
        let path = format!("{}/{}", run.dir, run.junit.as_ref()?);
        Some(
            path.split('/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/"),
        )
    };
    let reports: Vec<String> =
        rules.checks().filter_map(|check| report(check.command()?)).collect();
    changes.iter().filter(move |change| {
        check.covers(&change.path)
            && !reports.iter().any(|report| report.as_bytes() == &change.path[..])
    })
}

/// In the order given, whatever order they finish in.
fn run_all(
    runner: &Runner,
    invocations: &[Invocation],
    seen: &BTreeMap<String, Seen>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<(CheckResult, Seen)>> {
    let run_one = |invocation: &Invocation| {
        let (name, started) = (&invocation.check.name, Instant::now());
        let mut seen = seen.get(name).cloned().unwrap_or_default();
        progress(Progress::Started(name));
        let result = runner.run(invocation, &mut seen);
        progress(Progress::Finished(name, started.elapsed()));
        Ok((result?, seen))
    };
    let mut results = Vec::new();
    for group in invocations.chunk_by(|a, b| a.run.parallel && b.run.parallel) {
        let finished: Vec<Result<_>> = std::thread::scope(|threads| {
            let rest: Vec<_> =
                group[1..].iter().map(|invocation| threads.spawn(|| run_one(invocation))).collect();
            let first = run_one(&group[0]);
            let rest = rest.into_iter().map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            [first].into_iter().chain(rest).collect()
        });
        results.extend(finished);
        if results.last().is_some_and(Result::is_err) {
            break;
        }
    }
    // Only now: a later check may use a server that an earlier one detached on purpose.
    process::end_strays();
    results.into_iter().collect()
}
