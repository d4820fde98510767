//! File systems that ignore case or normalise names, as far as git's settings can imitate them.

use crate::common::Project;
use crate::support::FROZEN;

fn ignoring_case(policy: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(policy, files);
    project.sh("git config core.ignoreCase true");
    project
}

#[test]
fn an_ignore_rule_matches_in_any_case() {
    let project = ignoring_case(FROZEN, &[(".gitignore", "Build/\n*.LOG\n")]);
    let session = project.turn();
    project.write("build/o", "").write("a.log", "");
    session.stop().is_silent();
}

#[test]
fn a_tracked_file_is_itself_in_any_case() {
    let project = ignoring_case(FROZEN, &[("Docs/Notes.log", "one")]);
    project
        .write(".gitignore", "*.log")
        .commit()
        .sh("mv Docs/Notes.log moved; rmdir Docs; mkdir docs; mv moved docs/notes.log");
    project.notyet(&["check"]).exits(0);
    project.write("docs/notes.log", "two");
    project.notyet(&["check"]).exits(1).prints("docs/notes.log was changed");
}

#[test]
fn a_decomposed_name_is_the_composed_one_that_git_has() {
    let [composed, decomposed] = ["caf\u{e9}/\u{e9}.txt", "cafe\u{301}/e\u{301}.txt"];
    let project =
        Project::new(&format!("[check.menu]\nprotect = '{composed}'"), &[(composed, "one")]);
    project.sh("git config core.precomposeUnicode true; rm -r caf*");
    project.write(decomposed, "one");
    project.notyet(&["check"]).exits(0);
    let session = project.turn();
    project.write(decomposed, "two");
    session.stop().blocks(&format!("{composed} was changed: `one` became `two`"));
    session.notyet(&["restore", "."]).exits(0);
    assert_eq!(project.read(decomposed), "one");
}
