//! `grep`, `max_lines` and `clean`.

use crate::common::Project;

#[test]
fn a_total_follows_edits_renames_and_deletions() {
    let project = Project::new(
        "[check.todo]\ngrep = '^\\s*TODO$'\nmax = 2",
        &[("a", "TODO\r\n\n\n  TODO\nTODO later\n"), ("bin", "\0\nTODO\n")],
    );
    let session = project.turn();
    project.sh("mv a b");
    session.stop().passes();
    project.write("c", "x\nTODO");
    session.stop().blocks(
        "3 lines match `^\\s*TODO$`; at most 2 may.\n  b:1 TODO  also line 4\n  c:2 TODO\n",
    );
    project.sh("rm b");
    session.stop().passes();
}

#[test]
fn a_minimum_must_be_reached() {
    let project = Project::new("[check.licence]\ngrep = 'MIT'\nmin = 1", &[("LICENSE", "MIT")]);
    let session = project.turn();
    project.write("LICENSE", "");
    session.stop().blocks("0 lines match `MIT`; at least 1 must");
    project.notyet(&["accept"]).exits(1).prints("cannot be accepted");
}

#[test]
fn utf16_sources_are_read_as_text() {
    let project =
        Project::new("[check.old]\ngrep = 'Legacy'\nmax = 0\n[check.short]\nmax_lines = 1", &[]);
    let units = || "\u{feff}one\r\nLegacy\r\n".encode_utf16();
    project.write("le.cs", units().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.write("be.cs", units().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    project
        .notyet(&["check"])
        .exits(1)
        .prints("le.cs:2 Legacy")
        .prints("be.cs:2 Legacy")
        .prints("le.cs has 2 lines");
}

#[test]
fn a_match_deep_in_a_large_file_has_its_line_number() {
    let project = Project::new("[check.old]\ngrep = 'Legacy'\nmax = 0", &[]);
    project.write("big", format!("{}Legacy\n", format!("{:99}\n", "").repeat(200_000)));
    project.notyet(&["check"]).exits(1).prints("big:200001 Legacy");
}

#[test]
fn paths_that_match_no_file_never_pass() {
    let project =
        Project::new("[check.old]\ngrep = 'Legacy'\nmax = 0\npaths = 'scr/'", &[("src/a", "")]);
    project.notyet(&["check"]).exits(1).prints("match no file; is that a typo?");
    let project =
        Project::new("[check.old]\ngrep = 'Legacy'\nmax = 0\npaths = 'scr/'", &[("src/a", "")]);
    let session = project.turn();
    project.write("src/a", "Legacy");
    session.stop().tells("is that a typo?");
}

#[test]
fn an_accepted_long_file_may_stay_but_not_grow() {
    let project = Project::new(
        "[check.short]\nmax_lines = 2\npaths = 'src/'",
        &[("src/a", "1\n2\n3\n4"), ("src/b", "1\n2\n")],
    );
    project.notyet(&["accept", "--save"]).exits(0);
    assert!(
        project
            .read("notyet.accepted.toml")
            .ends_with("version = 1\n\n[check.short]\n\"src/a\" = 4\n")
    );
    let session = project.turn();
    project.write("src/a", "1\n2\n3\n");
    session.stop().passes();
    project.write("src/a", "1\n2\n3\n4\n5\n");
    session.stop().blocks("1 file over the limit of 2 lines.\n  src/a has 5 lines");
}

#[test]
fn accepted_lines_survive_a_move_and_excuse_no_further_ones() {
    let project =
        Project::new("[check.old]\ngrep = 'Legacy'\nmax = 0", &[("a", "Legacy()\nLegacy(2)\n")]);
    project.notyet(&["accept", "--save"]).exits(0);
    let session = project.turn();
    project.write("a", "\n\n    Legacy()\n");
    session.stop().tells("passed: old (1 accepted)");
    project.notyet(&["check"]).exits(0).prints("accepted, but no longer failing: a: Legacy(2)");
    project.write("a", "Legacy()\nLegacy()\n");
    session.stop().blocks("1 line matches");
}

#[test]
fn clean_looks_only_at_what_the_agent_touched() {
    let project = Project::new("[check.committed]\nclean = true", &[("mine", "")]);
    project.write("mine", "the person's edit");
    let session = project.turn();
    project.write("new/file", "");
    session.stop().blocks("1 changed file not committed.\n  ?? new/file");
    project.sh("git add new; git commit -qm x new");
    session.stop().passes();
}
