//! A Makefile that does not know which headers its objects were made from, and so would test old ones.

use super::call::Call;
use super::candidate::Candidate;
use super::command::Command;
use super::folder::{C_SOURCES, Files};
use super::pattern;
use super::program::Role;

/// The compiler writes the dependencies, or another build system does the work.
const TRACKS_HEADERS: &str = r"-MM?D?\b|\.d\b|(?i:cmake|meson|ninja|bazel|cargo|\bgo (build|test))";
const OUTPUT: &str = r"^(\./)?([\w*-][\w./*-]*\.(o|a|so[.\d*]*|obj|exe|dll|dylib|dSYM|gc\w+)|a\.out|\.?(build|bin|objs?)(/\*?)?)$";
const PROGRAM: &str = r"^(\./)?([\w-]+/)*[\w-]+$";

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
    folder.has_any(C_SOURCES)
        && folder.has_any("**/*.{h,hpp}")
        && !folder
            .matching("{GNUmakefile,makefile,Makefile,*.mk}")
            .any(|it| folder.mentions(it, TRACKS_HEADERS))
        && clean.task().is_some()
        && clean.is_safe(files)
        && clean.all().iter().all(|it| it.task().is_some() || only_removes_output(&it.command))
}

/// It may take no file that the person has made, such as a log or a database, and none may have to be there.
fn only_removes_output(step: &Command) -> bool {
    let words = step.words();
    let has_option =
        |letter| words.iter().any(|it| it.starts_with('-') && it.to_lowercase().contains(letter));
    let is_output = |path: &String| {
        pattern::is_match(OUTPUT, path) || (!has_option('r') && pattern::is_match(PROGRAM, path))
    };
    match words.split_first() {
        Some((program, rest)) if program == "rm" => {
            (step.may_fail || has_option('f'))
                && rest.iter().filter(|it| !it.starts_with('-')).all(is_output)
        }
        other => other.is_some_and(|(program, _)| program == "echo"),
    }
}
