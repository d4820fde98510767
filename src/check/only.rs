//! `only`: nothing else may change.

use super::Finding;
use crate::policy::Patterns;
use crate::tree::Change;

pub fn findings(allowed: &Patterns, changes: &[&Change]) -> Vec<Finding> {
    let scope = match allowed.iter().next() {
        Some(_) => format!("only {allowed} may change"),
        None => "nothing may change".to_owned(),
    };
    let finding = |change: &&Change| {
        let text = format!("{} was {}, but {scope}.", change.path, change.verb());
        Finding::of_change(change, format!("{} {}", change.path, change.after_id()), &text)
    };
    changes.iter().filter(|change| !allowed.matches(&change.path)).map(finding).collect()
}
