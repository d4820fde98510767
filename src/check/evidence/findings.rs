//! A reader's failures as findings, with paths from the project's root.

use std::collections::{HashMap, HashSet};

use super::ran::Ran;
use crate::check::Finding;
use crate::check::reader::Failure;
use crate::text::digest;
use crate::tree::RelPath;

const MOST_LINES_NAMED: u64 = 4;

/// The fatal ones, and the others.
pub fn of(failures: &[Failure], ran: &Ran) -> (Vec<Finding>, Vec<Finding>) {
    let (fatal, others): (Vec<&Failure>, Vec<&Failure>) =
        failures.iter().partition(|failure| failure.is_fatal());
    (by_cause(fatal, ran), by_id(others, ran))
}

/// One syntax error fails every test file that loads it.
fn by_cause(failures: Vec<&Failure>, ran: &Ran) -> Vec<Finding> {
    let mut causes = HashSet::new();
    let distinct = failures.into_iter().filter(|failure| {
        // Two programs that crash in the same words, and name no place, may have nothing in common.
        let name = failure.place.is_none().then_some(&failure.name);
        causes.insert((&failure.place, &failure.detail, name))
    });
    distinct.map(|failure| finding(failure, ran)).collect()
}

/// One finding an id, in the order of the output.
fn by_id(failures: Vec<&Failure>, ran: &Ran) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut positions = HashMap::new();
    let mut manners = HashMap::new();
    for failure in failures {
        let position = *positions.entry(&failure.id).or_insert(findings.len());
        let Some(repeated) = findings.get_mut(position) else {
            findings.push(finding(failure, ran));
            continue;
        };
        repeated.count += 1;
        manners
            .entry(position)
            .or_insert_with(|| vec![repeated.manner.clone()])
            .push(failure.manner.clone());
        // The accepted occurrence may be the one shown, so the others get their lines too.
        let line = failure.place.as_ref().and_then(|place| place.line);
        if let Some(line) =
            line.filter(|&line| repeated.line != Some(line) && repeated.count <= MOST_LINES_NAMED)
        {
            repeated.text += &format!(" (also line {line})");
        }
    }
    for (position, mut manners) in manners {
        manners.sort();
        findings[position].manner = digest(manners);
    }
    findings
}

fn finding(failure: &Failure, ran: &Ran) -> Finding {
    let path = failure.place.as_ref().map(|place| {
        ran.in_project(&place.path).unwrap_or_else(|| RelPath::new(place.path.as_str()))
    });
    let line = failure.place.as_ref().and_then(|place| place.line);
    let place = path
        .as_ref()
        .map(|path| line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}")));
    let message = [failure.name.as_str(), failure.detail.as_str()];
    let message =
        message.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
    let text = place.map_or_else(|| message.clone(), |place| format!("{place} {message}"));
    Finding {
        path,
        line,
        manner: failure.manner.clone(),
        files: ran.existing(&failure.paths),
        ..Finding::new(&failure.id, &text)
    }
}
