//! The result of `notyet check`, as text.

use super::section::Section;
use crate::check::{Blame, CheckResult, Finding, Status};
use crate::gate::Inspection;
use crate::policy::{ACCEPTED_FILE, Level};
use crate::text;

const SECTION_BYTES: usize = 12_000;

pub fn label(result: &CheckResult) -> &'static str {
    match result.status {
        Status::Passed => "passed",
        Status::Skipped => "skipped",
        Status::Unverified => "unverified",
        Status::Failed if result.blocks() => "FAILED",
        Status::Failed => "warning",
    }
}

/// A check's own lines, without its label.
pub fn details(result: &CheckResult) -> String {
    match result.status {
        Status::Passed if result.excused > 0 => {
            format!("{} ({} accepted)", result.name, result.excused)
        }
        Status::Passed if result.is_reused => format!("{} (reused)", result.name),
        Status::Passed => result.name.clone(),
        Status::Skipped => format!("{}: no changed file matches its `paths`", result.name),
        Status::Unverified => format!("{}: {}", result.name, result.summary),
        Status::Failed => {
            let shown: Vec<&Finding> = result
                .findings
                .iter()
                .filter(|finding| !result.blocks() || finding.blame == Blame::Agent)
                .collect();
            Section::of(result, &shown).render(SECTION_BYTES)
        }
    }
}

/// What else the person should know about a check.
pub fn remarks(result: &CheckResult) -> Vec<String> {
    let mut remarks: Vec<String> =
        result.notes.iter().map(|note| format!("{}: {note}", result.name)).collect();
    if !result.no_longer_failing.is_empty() {
        let ids = text::list(result.no_longer_failing.iter().map(|id| text::printable(id)), 10);
        remarks.push(format!("{}: accepted, but no longer failing: {ids}. Remove any such entry from {ACCEPTED_FILE}.", result.name));
    }
    remarks
}

pub fn conclusion(inspection: &Inspection) -> String {
    let count = |test: fn(&CheckResult) -> bool| {
        inspection.results.iter().filter(|result| test(result)).count()
    };
    let counts = [
        (count(CheckResult::blocks), "failed"),
        (count(CheckResult::is_unverified), "unverified"),
        (count(|result| result.status == Status::Passed), "passed"),
        (count(|result| result.status == Status::Skipped), "skipped"),
    ];
    let mut parts: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let warnings = count(|result| {
        result.status == Status::Failed && !result.blocks()
            || result.status == Status::Unverified && result.level == Level::Warn
    });
    parts.extend((warnings > 0).then(|| text::counted(warnings, "warning")));
    match (parts.is_empty(), inspection.is_green()) {
        (true, _) => {
            "Nothing is in play: this turn has changed no file that a check covers.".to_owned()
        }
        (_, true) => format!("Done: {}.", parts.join(", ")),
        (_, false) => format!("Not yet: {}.", parts.join(", ")),
    }
}

pub fn inspection(inspection: &Inspection) -> String {
    let mut lines = Vec::new();
    lines.extend(inspection.session.iter().map(|session| {
        format!("As a stop of session {} would be judged:", text::printable(session))
    }));
    lines.extend(
        inspection
            .results
            .iter()
            .map(|result| format!("{:<10} {}", label(result), details(result))),
    );
    lines.extend(
        inspection
            .results
            .iter()
            .flat_map(remarks)
            .chain(inspection.notices.iter().cloned())
            .map(|remark| format!("{:<10} {remark}", "note")),
    );
    lines.push(conclusion(inspection));
    lines.join("\n")
}
