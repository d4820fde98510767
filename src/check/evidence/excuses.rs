//! Takes the failures that a person has accepted out of a check's findings.

use std::borrow::Cow;
use std::collections::HashSet;

use super::ran::Ran;
use crate::check::Finding;
use crate::check::reader::Failure;
use crate::policy::{Accepted, Check};

/// The findings that remain, and how many failures were excused.
pub fn without_accepted(
    findings: Vec<Finding>,
    check: &Check,
    accepted: &Accepted,
) -> (Vec<Finding>, u64) {
    let (excused, open): (Vec<Finding>, Vec<Finding>) = findings
        .into_iter()
        .partition(|finding| finding.count <= accepted.count(&check.name, &finding.id));
    (open, excused.iter().map(|finding| finding.count).sum())
}

pub fn no_longer_failing(accepted: &Accepted, check: &Check, found: &[Finding]) -> Vec<String> {
    let found: HashSet<&str> = found.iter().map(|finding| finding.id.as_str()).collect();
    accepted.ids(&check.name).filter(|id| !found.contains(id)).map(str::to_owned).collect()
}

/// Under a task runner, an entry may name a failure as its tool does, without the package's
/// folder. It then excuses the first package that has that failure.
pub fn with_ids_from_packages<'a>(
    accepted: &'a Accepted,
    ran: &Ran,
    failures: &[Failure],
) -> Cow<'a, Accepted> {
    let name = &ran.check.name;
    let occurring: HashSet<&str> = failures.iter().map(|failure| failure.id.as_str()).collect();
    let mut qualified = Cow::Borrowed(accepted);
    for failure in failures.iter().filter(|failure| !failure.package.is_empty()) {
        let short = failure.id[failure.package.len()..].trim_start_matches(['/', ' ', '>']);
        let count = qualified.count(name, short);
        if count > 0 && !occurring.contains(short) && qualified.count(name, &failure.id) == 0 {
            qualified.to_mut().insert(name, &failure.id, count);
            qualified.to_mut().remove(name, short);
        }
    }
    qualified
}
