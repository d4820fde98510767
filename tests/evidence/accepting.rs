//! A red repository adopts the gate.

use crate::common::Project;
use crate::{node_project, replay, replaying};

fn with_four_accepted_failures() -> Project {
    let project = node_project(&[("a", 2), ("b", 3), ("c", 4), ("d", 5), ("works", 1)]);
    project.notyet(&["accept", "--save"]).exits(0);
    project.commit();
    // As in a colleague's clone, only the committed file remains.
    std::fs::remove_dir_all(project.state_dir()).unwrap();
    project
}

#[test]
#[ignore = "needs Node"]
fn saved_failures_are_sorted_and_free_of_lines_and_timings() {
    let saved = with_four_accepted_failures().read("notyet.accepted.toml");
    let entries = "[check.tests]\n\"shelf.test.js > a\" = 1\n\"shelf.test.js > b\" = 1\n\
                   \"shelf.test.js > c\" = 1\n\"shelf.test.js > d\" = 1\n";
    assert!(saved.ends_with(entries), "{saved}");
}

#[test]
#[ignore = "needs Node"]
fn an_edit_that_only_moves_accepted_failures_passes() {
    let project = with_four_accepted_failures();
    let agent = project.turn();
    project.edit("shelf.test.js", "it('a'", "\n\n\nit('a'");
    agent.stop().passes().tells("4 accepted");
}

#[test]
#[ignore = "needs Node"]
fn fixing_one_and_breaking_another_names_only_the_new_one() {
    let project = with_four_accepted_failures();
    let agent = project.turn();
    project.edit("shelf.test.js", "equal(1,", "equal(9,").edit(
        "shelf.test.js",
        "equal(2,",
        "equal(1,",
    );
    agent.stop().blocks(
        "1 failing, besides 3 accepted. Full output: notyet log tests\n  \
         shelf.test.js:6 works: expected 1, got 9\n  There is no earlier run",
    );
}

#[test]
#[ignore = "needs Node"]
fn a_syntax_error_blocks_and_cannot_be_accepted() {
    let project = with_four_accepted_failures();
    let agent = project.turn();
    project.edit("shelf.test.js", "it('d'", "it(('d'");
    agent.stop().blocks("SyntaxError");
    agent.hand_over().lets_go();
    project.notyet(&["accept"]).prints("tests cannot be accepted");
    project.notyet(&["check"]).exits(1);
}

#[test]
#[ignore = "needs Node"]
fn check_mentions_accepted_failures_that_now_pass() {
    let project = with_four_accepted_failures();
    project.edit("shelf.test.js", "equal(3,", "equal(1,");
    project.notyet(&["check"]).exits(0).prints("no longer").prints("shelf.test.js > b");
}

#[test]
#[ignore = "needs Node"]
fn plain_accept_excuses_what_is_open_and_writes_no_file() {
    let project = node_project(&[("a", 2), ("works", 1)]);
    let agent = project.turn();
    project.write("notes.txt", "one");
    agent.stop().blocks("1 failing");
    agent.hand_over().lets_go();
    project.notyet(&["accept"]).exits(0).prints("Accepted 1 finding of tests");
    assert!(!project.root.join("notyet.accepted.toml").exists());

    agent.prompt("Go on.");
    project.write("notes.txt", "two");
    agent.stop().passes();
    agent.prompt("And on.");
    project.edit("shelf.test.js", "equal(1,", "equal(9,");
    agent.stop().blocks("works: expected 1, got 9");
}

#[test]
fn one_more_of_an_accepted_diagnostic_blocks() {
    let project = replaying("");
    replay(&project, "tsc/errors");
    project.notyet(&["accept", "--save"]).exits(0);
    project.commit().notyet(&["check"]).exits(0);

    let again = "src/shelf.ts(9,1): error TS2304: Cannot find name 'missing'.\n";
    project.write("output.txt", project.read("output.txt") + again);
    project.notyet(&["check"]).exits(1).prints("(also line 9)");
}

#[test]
fn accepted_counted_lines_may_move_but_not_multiply() {
    let project = Project::new(
        "[check.legacy]\ngrep = 'LegacyApi'\nmax = 0\n",
        &[("app.js", "LegacyApi.open()\n")],
    );
    project.notyet(&["accept", "--save"]).exits(0);
    let agent = project.commit().turn();
    project.write("app.js", "// Opens.\nLegacyApi.open()\n");
    agent.stop().passes();

    agent.prompt("Close it too.");
    project.write("app.js", "LegacyApi.open()\nLegacyApi.close()\n");
    agent.stop().blocks("LegacyApi.close()").never_prints("LegacyApi.open()");
}

const UNIT_FAILURES: &str = "[check.tests]\n\"shelf > tests::trims_titles\" = 1\n\"shelf > tests::charges_ten_a_day\" = 1\n";

#[test]
fn an_accepted_unit_test_cannot_hide_the_targets_that_cargo_never_reached() {
    let project = replaying("");
    let agent = project.write("notyet.accepted.toml", UNIT_FAILURES).commit().turn();
    replay(&project, "cargo/stops-early");
    agent.stop().blocks("add --no-fail-fast");
    replay(&project, "cargo/buried");
    agent.stop().blocks("1 failing, besides 2 accepted").blocks("sorts_shelves");
}

#[test]
fn runs_that_may_hide_a_failure_cannot_be_accepted() {
    for (name, why) in [
        ("cargo/stops-early", "add --no-fail-fast"),
        ("cargo/crash", "a crash"),
        ("go/panic", "a crash"),
        ("pytest/maxfail", "remove -x"),
        ("pytest/coverage", "coverage is below"),
        ("jest/bail", "turn bail off"),
        ("node-tap/first-of-chain", "`eslint .`"),
        ("vitest/unhandled", "a crash"),
    ] {
        let project = replaying("");
        replay(&project, name);
        project.notyet(&["accept", "--save"]).prints("tests cannot be accepted").prints(why);
        assert!(!project.root.join("notyet.accepted.toml").exists(), "{name}");
    }
}

#[test]
fn a_crash_or_timeout_after_accepted_failures_is_not_excused() {
    for (ending, summary) in
        [("exit 139", "exited 139"), ("kill -KILL $$", "FAILED"), ("sleep 60", "timed out")]
    {
        let project = replaying("");
        replay(&project, "jest/buried");
        project.notyet(&["accept", "--save"]).exits(0);
        project.commit().notyet(&["check"]).exits(0);

        project.install("replay", &format!("cat output.txt; {ending}"));
        if summary == "timed out" {
            project.edit("notyet.toml", "'replay'", "'replay'\ntimeout = '1s'").commit();
        }
        project.notyet(&["check"]).exits(1).prints(summary);
    }
}
