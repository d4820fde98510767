//! Commands that are no checks and no unknown programs, and that the person should still hear of,
//! since CI can fail by them where the policy passes.

use super::call::{Call, Meaning};
use super::folder::Folder;
use super::program::Hazard;
use super::workflow::Job;
use super::{catalogue, command, pattern};

const THRESHOLD: &str = "(coverage|llvm-cov|tarpaulin) .*--fail-under";
const COVERAGE_REPORT: &str = "^(go tool cover -func|coverage report)";
const COPY_OF_SETTINGS: &str = r"^cp \S*\b(sample|example|dist|template)\b[^/ ]* \S+$";
const LOCK_CHECK: &str = r"^(poetry (check|lock --check)|pdm lock --check|pipenv verify)";
const SEARCH: &str = "^(git grep|e?grep|rg|diff|cmp) ";
const DOCKER: &str = r"^(?:docker|podman)\S*(?: .*)? (?:run|exec)( .*)";

pub fn is_worth_it(call: &Call, job: &Job) -> bool {
    let Call { command, spelling, .. } = call;
    let is_read_by_a_script = command.is_conditional && command.outputs.is_empty();
    pattern::is_match(THRESHOLD, &command.line)
        || pattern::is_match(LOCK_CHECK, &spelling.core)
        || pattern::is_match(COPY_OF_SETTINGS, &command.line)
        || (is_read_by_a_script && pattern::is_match(COVERAGE_REPORT, &spelling.core))
        || is_judged_by_its_changes(call, job)
        || (matches!(call.meaning, Meaning::Hazard(_)) && checks_in_a_container(call))
}

/// As `! grep -r TODO src` does. In a condition, it counts only if the job may fail by it.
pub fn searches_the_project(call: &Call, folder: Folder, job: &Job) -> bool {
    let line = &call.spelling.core;
    let words = command::words(line);
    // The first operand of a search is what it looks for.
    let skipped = if line.starts_with("diff ") || line.starts_with("cmp ") { 1 } else { 2 };
    let mut paths = words.iter().filter(|it| !it.starts_with('-')).skip(skipped);
    pattern::is_match(SEARCH, line)
        && call.command.outputs.is_empty()
        && (line.starts_with("git ") || paths.any(|it| folder.has(it) || folder.has_folder(it)))
        && (!call.command.is_conditional || job.commands.iter().any(|it| it.is_verdict()))
}

/// As `go generate` is, before `git diff --exit-code`.
fn is_judged_by_its_changes(call: &Call, job: &Job) -> bool {
    matches!(call.meaning, Meaning::Hazard(Hazard::Rewriting))
        && !catalogue::edits_in_place(&call.spelling.core)
        && (job.ends_in_a_diff()
            || pattern::is_match("^go (generate|.* -diff)", &call.spelling.core))
}

fn checks_in_a_container(call: &Call) -> bool {
    pattern::capture(DOCKER, &call.spelling.core).is_some_and(|inside| {
        let mut ends = inside.match_indices(' ').map(|(start, _)| &inside[start + 1..]);
        pattern::is_match(r"\b(\w*test|\w*lint|(shell)?check)|\.sh\b", inside)
            || ends.any(|it| catalogue::program(it).is_some())
    })
}
