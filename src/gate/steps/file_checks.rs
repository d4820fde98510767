//! The checks that read the present files and run no command: counts, and `clean`.

use std::collections::BTreeSet;

use crate::check::count::Counter;
use crate::check::{self, CheckResult};
use crate::error::{ErrorKind, Result};
use crate::model::{Attribution, InForce};
use crate::policy::{Check, Kind};
use crate::state::Checkout;
use crate::tree::{RelPath, Snapshot};

pub fn evaluate(
    checkout: &Checkout,
    rules: &InForce,
    check: &Check,
    now: Snapshot,
    changes: &Attribution,
) -> Result<CheckResult> {
    let tree = &checkout.tree;
    let evaluated = match (&check.kind, &tree.repo) {
        (Kind::Clean, None) => {
            Ok(CheckResult::unverified(check, changes.no_history().unwrap_or_default()))
        }
        (Kind::Clean, Some(repo)) => {
            let own = changes.own().map(|change| &change.path).filter(|path| check.covers(path));
            let touched: BTreeSet<&RelPath> =
                own.chain(checkout.state.ledger.files_of(&check.name)).collect();
            check::clean::evaluate(
                check,
                tree,
                repo,
                now,
                &touched.into_iter().cloned().collect::<Vec<_>>(),
            )
        }
        _ => {
            let counter = Counter {
                tree,
                snapshot: now,
                cache_dir: &checkout.project.counts_dir(),
                accepted: &rules.accepted,
            };
            counter
                .evaluate(check)
                .map(|result| result.unwrap_or_else(|| matches_nothing(check, changes)))
        }
    };
    match evaluated {
        Err(error) if error.kind == ErrorKind::Other => {
            Ok(CheckResult::unverified(check, &error.cause))
        }
        other => other,
    }
}

/// Never a pass. It is the agent's doing only if the agent removed the files.
fn matches_nothing(check: &Check, changes: &Attribution) -> CheckResult {
    let problem = if check.paths.is_everything() {
        "there is no file to count in".to_owned()
    } else {
        format!("its `paths` ({}) match no file", check.paths)
    };
    if changes.agent_changed(check) {
        CheckResult::broken(check, &format!("{problem} any more"), "correct its `paths`")
    } else {
        CheckResult::unverified(check, &format!("{problem}; is that a typo?"))
    }
}

/// The result of a check that was due and did not run.
pub fn owed(check: &Check, changes: &Attribution, why: &str) -> CheckResult {
    let paths: BTreeSet<&RelPath> = changes.unverified().map(|change| &change.path).collect();
    let files = paths
        .into_iter()
        .filter(|path| check.lists_files() && check.covers(path))
        .cloned()
        .collect();
    CheckResult { files, ..CheckResult::unverified(check, why) }
}
