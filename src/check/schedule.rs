//! Runs the commands in play: it reuses passes, and runs a command again if its files moved.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use super::command::{Invocation, Launcher};
use super::evidence::Seen;
use super::parallel::{self, Progress};
use super::passes::{Pass, PassCache, Reuse};
use super::result::{CheckResult, Status};
use super::writes::Writes;
use crate::error::Result;
use crate::policy::Check;
use crate::process;
use crate::tree::{RelPath, Snapshot, Tree};

/// What the schedule needs of the checkout in which it runs.
pub trait Site {
    fn tree(&self) -> &Tree;
    fn passes(&mut self) -> (&Tree, &mut PassCache);
    /// Lets others use the checkout's state during `commands`, and gives the files afterwards.
    fn run_commands(&mut self, commands: &mut dyn FnMut()) -> Result<Snapshot>;
}

/// One command that may run.
pub struct Order<'a> {
    pub check: &'a Check,
    /// Otherwise it runs only if another command writes to its files.
    pub is_due: bool,
    /// What `{files}` stands for.
    pub files: Vec<RelPath>,
    /// What its earlier runs in this turn showed.
    pub seen: Seen,
    /// Tests that are known to fail now and then.
    pub flaky: BTreeSet<String>,
    /// Tests that failed at its last run.
    pub failing: BTreeSet<String>,
}

pub struct Schedule<'a> {
    pub orders: Vec<Order<'a>>,
    pub launcher: Launcher<'a>,
    pub reuse: Reuse,
    /// Marks the new passes.
    pub turn: u64,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

pub struct Completed {
    pub results: BTreeMap<String, CheckResult>,
    /// What each command that ran has shown, with what its earlier runs did.
    pub seen: BTreeMap<String, Seen>,
    /// The programs that the commands left running, and that we ended.
    pub strays: BTreeSet<String>,
    /// The files as the commands left them.
    pub now: Snapshot,
}

impl Schedule<'_> {
    pub fn run(&self, site: &mut dyn Site, now: Snapshot) -> Result<Completed> {
        let mut done = Completed {
            results: BTreeMap::new(),
            seen: BTreeMap::new(),
            strays: BTreeSet::new(),
            now,
        };
        let due: Vec<&Order> = self.orders.iter().filter(|order| order.is_due).collect();
        let first = self.round(site, &due, &Writes::default(), &mut done)?;

        let has_timed_out = |order: &Order| {
            done.results.get(&order.check.name).is_some_and(CheckResult::has_timed_out)
        };
        let again: Vec<&Order> = (self.orders.iter())
            .filter(|order| {
                !has_timed_out(order) && first.touch(|path| self.is_input(order.check, path))
            })
            .collect();
        let second = self.round(site, &again, &first, &mut done)?;

        // A pass needs one run during which its files held still.
        let unsettled = second.besides_output(&first, site.tree())?;
        for Order { check, .. } in &self.orders {
            if let Some(path) = unsettled.iter().find(|path| self.is_input(check, path))
                && let Some(result) =
                    done.results.get_mut(&check.name).filter(|result| result.has_passed())
            {
                let why = format!(
                    "{path} kept changing while it ran. If a check writes that file, have git ignore it"
                );
                *result = CheckResult {
                    files: result.files.clone(),
                    ..CheckResult::unverified(check, &why)
                };
            }
        }
        Ok(done)
    }

    /// Gives what was written meanwhile.
    fn round(
        &self,
        site: &mut dyn Site,
        orders: &[&Order],
        earlier: &Writes,
        done: &mut Completed,
    ) -> Result<Writes> {
        if orders.is_empty() {
            return Ok(Writes::default());
        }
        let mut to_run = Vec::new();
        let (tree, passes) = site.passes();
        passes.expire(tree, done.now, self.reuse, |name, path| {
            let order = self.orders.iter().find(|order| order.check.name == name);
            order.is_none_or(|order| self.is_input(order.check, path))
        })?;
        for invocation in orders
            .iter()
            .filter_map(|order| invocation(order, earlier, done.seen.get(&order.check.name)))
        {
            match self.without_running(&invocation, passes, earlier) {
                Some(result) => drop(done.results.insert(result.name.clone(), result)),
                None => to_run.push(invocation),
            }
        }
        if to_run.is_empty() {
            return Ok(Writes::default());
        }

        let watch = Writes::watch(site.tree(), done.now);
        let mut finished = Ok(Vec::new());
        let mut ended = SystemTime::now();
        done.now = site.run_commands(&mut || {
            finished = parallel::run_all(&self.launcher, &to_run, self.progress);
            // Only now: a later check may use a server that an earlier one detached on purpose.
            done.strays.extend(process::end_strays());
            ended = SystemTime::now();
        })?;
        let writes = watch.finish(site.tree(), done.now)?;
        for (mut result, seen) in finished? {
            // A timeout is judged by how long that one run had.
            let before = done.results.get(&result.name).filter(|_| !result.has_timed_out());
            let earlier_run = before.and_then(|it| it.took).unwrap_or_default();
            result.took = result.took.map(|took| took + earlier_run);
            done.seen.insert(result.name.clone(), seen);
            done.results.insert(result.name.clone(), result);
        }
        let (_, passes) = site.passes();
        self.keep_passes(passes, &to_run, &writes, done);
        passes.note_run(done.now, ended);
        Ok(writes)
    }

    fn without_running(
        &self,
        invocation: &Invocation,
        passes: &PassCache,
        earlier: &Writes,
    ) -> Option<CheckResult> {
        let Invocation { check, run, files, .. } = invocation;
        if run.command.takes_files() && files.is_empty() {
            return Some(CheckResult::new(check, Status::Skipped));
        }
        if run.always || earlier.touch(|path| self.is_input(check, path)) {
            return None;
        }
        let pass = passes.get(&check.name, &self.launcher.reuse_key(invocation))?;
        Some(CheckResult {
            excused: pass.excused,
            files: files.clone(),
            ..CheckResult::new(check, Status::Reused)
        })
    }

    fn keep_passes(
        &self,
        passes: &mut PassCache,
        ran: &[Invocation],
        writes: &Writes,
        done: &Completed,
    ) {
        for invocation in ran {
            let check = invocation.check;
            passes.remove(&check.name);
            let result = &done.results[&check.name];
            if result.has_passed() && !writes.touch(|path| self.is_input(check, path)) {
                let key = self.launcher.reuse_key(invocation);
                passes.insert(
                    &check.name,
                    Pass { key, snapshot: done.now, turn: self.turn, excused: result.excused },
                );
            }
        }
    }

    /// No check depends on a report.
    fn is_input(&self, check: &Check, path: &RelPath) -> bool {
        let mut runs = self.orders.iter().filter_map(|order| order.check.command());
        check.covers(path) && !runs.any(|run| super::evidence::is_report(run, path))
    }
}

/// `{files}` also stands for what the commands have written.
fn invocation<'a>(
    order: &'a Order,
    earlier: &Writes,
    seen: Option<&Seen>,
) -> Option<Invocation<'a>> {
    let Order { check, flaky, failing, .. } = order;
    let run = check.command()?;
    let mut files = BTreeSet::new();
    if run.command.takes_files() {
        files.extend(order.files.iter().cloned());
        earlier.apply_to(&mut files);
        files.retain(|path| check.covers(path));
    }
    let seen = seen.unwrap_or(&order.seen).clone();
    Some(Invocation { check, run, files: files.into_iter().collect(), seen, flaky, failing })
}
