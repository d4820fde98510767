//! What a guard makes of some changes, whichever kind of guard it is.

use super::finding::{Finding, Guarded};
use super::{count_guard, only, protect};
use crate::error::Result;
use crate::policy::{Check, Kind};
use crate::tree::{Change, Tree};

/// Looks only at the changes that the guard covers.
pub fn guard(check: &Check, tree: &Tree, changes: &[&Change]) -> Result<Guarded> {
    let covered: Vec<&Change> =
        changes.iter().copied().filter(|change| check.covers(&change.path)).collect();
    let findings: Vec<Finding> = match &check.kind {
        Kind::Grep(grep) => return count_guard::findings(grep, tree, &covered),
        Kind::Protect { allow_new } => protect::findings(&check.paths, *allow_new, tree, &covered)?,
        Kind::Only(allowed) => only::findings(allowed, &covered),
        Kind::Run(_) | Kind::MaxLines(_) | Kind::Clean => Vec::new(),
    };
    Ok(Guarded { findings, notes: Vec::new() })
}
