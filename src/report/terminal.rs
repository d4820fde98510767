//! The result of `notyet check`, as text.

use super::section::Section;
use super::{notice, person, ways_on};
use crate::check::{CheckResult, Status, Subject};
use crate::gate::Inspection;
use crate::policy::ACCEPTED_FILE;
use crate::text;

const SECTION_BYTES: usize = 12_000;

/// A check that fails only in ways that do not hold this turn.
fn is_no_worse(result: &CheckResult) -> bool {
    result.is_open() && !result.blocks() && result.subject != Subject::Change
}

fn label(result: &CheckResult) -> &'static str {
    match result.status {
        Status::Passed | Status::Reused => "passed",
        Status::Skipped => "skipped",
        Status::Unverified(_) => "unverified",
        Status::Failed(_) if result.blocks() => "FAILED",
        Status::Failed(_) if is_no_worse(result) => "no worse",
        Status::Failed(_) => "warning",
    }
}

/// A check's own lines, without its label.
pub fn details(result: &CheckResult) -> String {
    let name = &result.name;
    match &result.status {
        Status::Passed | Status::Reused if result.excused > 0 => {
            format!("{name} ({} accepted)", result.excused)
        }
        Status::Reused => format!("{name} (reused)"),
        Status::Passed => name.clone(),
        Status::Skipped => format!("{name}: no changed file matches its `paths`"),
        Status::Unverified(why) => format!("{name}: {why}"),
        Status::Failed(_) => Section::of_result(result).render(SECTION_BYTES),
    }
}

/// What else the person should know.
pub fn remarks(inspection: &Inspection) -> Vec<String> {
    let mut remarks = Vec::new();
    for result in &inspection.results {
        remarks.extend(result.notes.iter().map(|note| format!("{}: {note}", result.name)));
        if !result.no_longer_failing.is_empty() {
            let ids = text::list(result.no_longer_failing.iter().map(|id| text::printable(id)), 10);
            remarks.push(format!("{}: accepted, but no longer failing: {ids}. Remove any such entry from {ACCEPTED_FILE}.", result.name));
        }
        remarks.extend(person::flaky_line(result));
        remarks.extend(
            ways_on::if_slow(result).filter(|_| inspection.run_at_stops.contains(&result.name)),
        );
    }
    remarks.extend(inspection.notices.iter().map(notice::words));
    remarks
}

pub fn conclusion(inspection: &Inspection) -> String {
    let count = |test: fn(&CheckResult) -> bool| {
        inspection.results.iter().filter(|result| test(result)).count()
    };
    let (failed, unverified) = (count(CheckResult::blocks), count(CheckResult::is_unverified));
    let counts = [
        (failed, "failed"),
        (count(is_no_worse), "still failing"),
        (unverified, "unverified"),
        (count(CheckResult::has_passed), "passed"),
        (count(CheckResult::is_skipped), "skipped"),
    ];
    let mut parts: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let warnings = count(|result| result.is_warning() || label(result) == "warning");
    parts.extend((warnings > 0).then(|| text::counted(warnings, "warning")));
    match parts.join(", ") {
        parts if parts.is_empty() => {
            "Nothing is in play: this turn has changed no file that a check covers.".into()
        }
        parts if inspection.is_green() => format!("Done: {parts}."),
        parts if failed + unverified == 0 => {
            format!("No worse: {parts}. A stop would not be blocked.")
        }
        parts => format!("Not yet: {parts}."),
    }
}

fn times(inspection: &Inspection) -> String {
    let time =
        |result: &CheckResult| Some(format!("{} {}", result.name, text::duration(result.took?)));
    text::list(inspection.results.iter().filter_map(time), 30)
}

pub fn inspection(inspection: &Inspection) -> String {
    let results = inspection.results.iter();
    let mut rows: Vec<(&str, String)> =
        results.clone().map(|result| (label(result), details(result))).collect();
    rows.extend(
        results
            .flat_map(|result| &result.receipts)
            .map(|receipt| ("receipt", receipt.text.clone())),
    );
    rows.extend(Some(("took", times(inspection))).filter(|(_, times)| !times.is_empty()));
    rows.extend(remarks(inspection).into_iter().map(|remark| ("note", remark)));

    let heading = inspection.session.iter().map(|session| {
        format!("As a stop of session {} would be judged:", text::printable(session))
    });
    let rows = rows.iter().map(|(label, words)| format!("{label:<10} {words}"));
    heading.chain(rows).chain([conclusion(inspection)]).collect::<Vec<_>>().join("\n")
}
