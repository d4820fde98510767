//! A Makefile that does not know which headers its objects were made from, and so would test old ones.

use super::call::Call;
use super::candidate::Candidate;
use super::command::Command;
use super::folder::{C_SOURCES, Files};
use super::pattern;
use super::program::Role;

/// The compiler writes the dependencies, or another build system does the work.
const TRACKS_HEADERS: &str = r"-MM?D?\b|\.d\b|(?i:cmake|meson|ninja|bazel|cargo|\bgo (build|test))";

/// Puts `make clean` before the first check of each such folder.
pub fn add_to(checks: &mut [Candidate], files: &Files) {
    let mut cleaned = Vec::new();
    for check in checks.iter_mut().filter(|it| [Role::Tests, Role::Build].contains(&it.role())) {
        if pattern::is_match(r"\Amake( [^-]| -j|$)", &check.run)
            && !cleaned.contains(&check.dir)
            && needs_it(&check.dir, files)
        {
            check.run.insert_str(0, "make clean && ");
            cleaned.push(check.dir.clone());
        }
    }
}

fn needs_it(dir: &str, files: &Files) -> bool {
    let folder = files.at(dir);
    let clean = Call::follow(Command::in_folder(dir).with_line("make clean"), files);
    let is_plain = clean.task().is_some() && clean.all().iter().all(|it| !it.is_unknown());
    // A file that is missing already must not fail the check.
    let may_fail =
        |it: &&Call| pattern::is_match("^rm ([^-]|-r )", &it.command.line) && !it.command.may_fail;
    folder.has_any(C_SOURCES)
        && folder.has_any("**/*.{h,hpp}")
        && !folder
            .matching("{GNUmakefile,makefile,Makefile,*.mk}")
            .any(|it| folder.mentions(it, TRACKS_HEADERS))
        && is_plain
        && clean.is_safe(files)
        && !clean.all().iter().any(may_fail)
}
