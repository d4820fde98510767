//! Runs the commands in play under the checkout's command lock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use crate::check::command::Launcher;
use crate::check::parallel::Progress;
use crate::check::passes::{PassCache, Reuse};
use crate::check::schedule::{Completed, Order, Schedule, Site};
use crate::check::{CheckResult, originals};
use crate::error::{Error, Result};
use crate::model::{Actor, Attribution, Author, InForce, Notice, Reach, Work};
use crate::policy::Check;
use crate::process::{Environment, RUNNING_VARIABLE};
use crate::rules::in_play::Part;
use crate::rules::records;
use crate::state::{Checkout, Project};
use crate::text;
use crate::tree::{NewRules, RelPath, Snapshot, Tree};

/// Stands among the ids of tool calls for a run of the checks.
const WORK_ID: &str = "notyet's checks";

pub struct Commands<'a> {
    pub rules: &'a InForce,
    /// `None` outside a turn.
    pub session: Option<&'a str>,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Commands<'_> {
    /// Takes the command lock, unless another session holds it until the deadline.
    pub fn had_to_wait(&self, checkout: &mut Checkout, deadline: Instant) -> Result<bool> {
        if std::env::var_os(RUNNING_VARIABLE)
            .is_some_and(|running| running == checkout.project.root)
        {
            return Err(Error::new("a check of this project runs notyet's checks itself")
                .fix("remove that call from the check's command."));
        }
        if checkout.try_commands()? {
            return Ok(false);
        }
        checkout.wait_for_commands(deadline)?;
        Ok(true)
    }

    pub fn run(
        &self,
        checkout: &mut Checkout,
        parts: &[(&Check, Part)],
        changes: &Attribution,
        now: Snapshot,
        reuse: Reuse,
        deadline: Instant,
    ) -> Result<Completed> {
        let mut orders = Vec::new();
        for (check, part) in parts.iter().filter(|(check, _)| check.command().is_some()) {
            if matches!(part, Part::Due(_) | Part::Standby) {
                orders.push(self.order(checkout, check, *part != Part::Standby, changes, now)?);
            }
        }
        if !checkout.holds_commands() {
            return Ok(not_run(&orders, now));
        }
        let project = checkout.project.clone();
        let launcher = Launcher {
            root: &project.root,
            log_dir: &project.log_dir(),
            env: &environment(&project),
            deadline,
            accepted: &self.rules.accepted,
        };
        let turn = match self.session {
            Some(id) => checkout.state.sessions.turn(id)?.serial(),
            None => 0,
        };
        let schedule = Schedule { orders, launcher, reuse, turn, progress: self.progress };
        let completed = schedule.run(&mut CheckoutSite { checkout, session: self.session }, now)?;
        self.tell_of_strays(checkout, &completed.strays)?;
        Ok(completed)
    }

    fn order<'c>(
        &self,
        checkout: &Checkout,
        check: &'c Check,
        is_due: bool,
        changes: &Attribution,
        now: Snapshot,
    ) -> Result<Order<'c>> {
        let ledger = &checkout.state.ledger;
        let mut files: BTreeSet<RelPath> = BTreeSet::new();
        if check.lists_files() {
            let changed =
                changes.changes_by(Author::puts_checks_in_play).map(|change| &change.path);
            let paths: Vec<&RelPath> = changed
                .chain(ledger.files_of(&check.name))
                .filter(|path| check.covers(path))
                .collect();
            let present = paths.iter().zip(checkout.tree.get_all(now, paths.iter().copied())?);
            files.extend(
                present
                    .filter(|(_, file)| file.is_some_and(|file| file.kind.is_regular()))
                    .map(|(path, _)| (*path).clone()),
            );
        }
        let turn = self.session.map(|id| checkout.state.sessions.turn(id)).transpose()?;
        let mut seen = turn.map(|turn| turn.attempts().seen(&check.name)).unwrap_or_default();
        seen.consider_changes(&checkout.tree, &changes.own().collect::<Vec<_>>(), &|path| {
            originals::defines(check, path)
        })?;
        let record = records::of(ledger, check).filter(|record| !record.flaky.is_empty());
        Ok(Order {
            check,
            is_due,
            files: files.into_iter().collect(),
            seen,
            flaky: record.map(|record| record.flaky.clone()).unwrap_or_default(),
            failing: record.iter().flat_map(|record| record.failures.keys()).cloned().collect(),
        })
    }

    fn tell_of_strays(&self, checkout: &mut Checkout, strays: &BTreeSet<String>) -> Result<()> {
        let mut strays = strays.clone();
        if let Some(id) = self.session {
            let told = checkout.state.sessions.get_mut(id)?.told_mut();
            strays.retain(|program| told.strays.insert(program.clone()));
        }
        if !strays.is_empty() {
            let programs = text::list(
                strays.iter().map(|program| format!("`{}`", text::printable(program))),
                4,
            );
            checkout.state.notify(Notice::StraysEnded { programs });
        }
        Ok(())
    }
}

pub fn environment(project: &Project) -> Environment {
    Environment::for_checks().with([(RUNNING_VARIABLE, &project.root)])
}

fn not_run(orders: &[Order], now: Snapshot) -> Completed {
    let unverified = |Order { check, files, .. }: &Order| {
        let why = "another session was running its checks until the deadline";
        (
            check.name.clone(),
            CheckResult { files: files.clone(), ..CheckResult::unverified(check, why) },
        )
    };
    let results = orders.iter().filter(|order| order.is_due).map(unverified).collect();
    Completed { results, seen: BTreeMap::new(), strays: BTreeSet::new(), now }
}

struct CheckoutSite<'a> {
    checkout: &'a mut Checkout,
    session: Option<&'a str>,
}

impl Site for CheckoutSite<'_> {
    fn tree(&self) -> &Tree {
        &self.checkout.tree
    }

    fn passes(&mut self) -> (&Tree, &mut PassCache) {
        (&self.checkout.tree, &mut self.checkout.state.passes)
    }

    fn run_commands(&mut self, commands: &mut dyn FnMut()) -> Result<Snapshot> {
        let actor = Actor::Checks(self.session.map(str::to_owned));
        self.checkout.state.activity.start(Work {
            id: WORK_ID.into(),
            actor,
            reach: Reach::Anything(BTreeSet::new()),
        });
        self.checkout.unlocked(|_| commands())?;
        let now = self.checkout.snapshot(NewRules::HideNothing)?;
        self.checkout.state.activity.end(WORK_ID);
        Ok(now)
    }
}
