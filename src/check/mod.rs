//! The kinds of check, and what each one finds.

pub mod clean;
mod code_only;
pub mod command;
pub mod count;
mod count_guard;
mod evidence;
pub mod keys;
mod lines;
mod only;
pub mod originals;
mod protect;
pub mod reader;
mod result;
pub mod scope;

pub use evidence::{Seen, VANISHED, accepted_after_renames, is_report};
pub use result::{Blame, CheckResult, Finding, Status, Subject};

use crate::error::Result;
use crate::policy::{Check, Kind};
use crate::tree::{Change, Tree};

/// What a guard makes of some changes.
#[derive(Default)]
pub struct Guarded {
    pub findings: Vec<Finding>,
    /// For the person: files that could not be compared.
    pub notes: Vec<String>,
}

/// Judges the changes that a guard covers. Their `after` must be what is in the work tree.
pub fn guard(check: &Check, tree: &Tree, changes: &[&Change]) -> Result<Guarded> {
    let covered: Vec<&Change> =
        changes.iter().copied().filter(|change| check.covers(&change.path)).collect();
    let findings = match &check.kind {
        Kind::Grep(grep) => return count_guard::judge(grep, tree, &covered),
        Kind::Protect { allow_new } => protect::findings(&check.paths, *allow_new, tree, &covered)?,
        Kind::Only(allowed) => only::findings(allowed, &covered),
        Kind::Run(_) | Kind::MaxLines(_) | Kind::Clean => Vec::new(),
    };
    Ok(Guarded { findings, notes: Vec::new() })
}
