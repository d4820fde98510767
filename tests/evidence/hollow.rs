//! Runs that exit 0 without the tests having passed.

use crate::{node_project, print, recording, replay, replaying};

#[test]
fn a_run_with_no_test_is_not_a_pass() {
    for name in [
        "bun/empty",
        "cargo/none",
        "go/none",
        "go/no-match",
        "jest/empty",
        "jest/none",
        "minitest/none",
        "mocha/none",
        "nextest/none",
        "node-spec/none",
        "node-tap/none",
        "rspec/none",
        "unittest/none",
        "vitest/empty",
        "vitest/none",
    ] {
        let project = replaying("");
        replay(&project, name);
        project.notyet(&["check"]).exits(1).prints("exited 0, but it ran no test");
    }
}

#[test]
fn a_passing_run_of_every_runner_passes() {
    for runner in [
        "bun",
        "cargo",
        "go",
        "jest",
        "minitest",
        "mocha",
        "nextest",
        "node-spec",
        "node-tap",
        "pytest",
        "rspec",
        "unittest",
        "vitest",
    ] {
        let project = replaying("");
        replay(&project, &format!("{runner}/pass"));
        project.notyet(&["check"]).exits(0);
    }
}

#[test]
fn a_run_that_exits_midway_is_not_a_pass() {
    for name in
        ["bun/exits", "cargo/cut-short", "jest/exits", "minitest/cut-short", "pytest/cut-short"]
    {
        let project = replaying("");
        replay(&project, name);
        project.notyet(&["check"]).exits(1).prints("ended without its totals");
    }
}

#[test]
fn totals_may_not_vanish_within_a_turn() {
    let project = replaying("");
    let agent = project.turn();
    replay(&project, "pytest/buried-quiet");
    agent.stop().blocks("3 failing");
    print(&project, "0", "");
    agent.stop().blocks("exited 0, but the run ended without its totals");
}

#[test]
#[ignore = "needs Node"]
fn a_failing_test_has_to_pass_rather_than_go() {
    let failing = "it('charges', () => equal(2, 1));";
    for (dodge, fate) in [
        ("it.skip('charges', () => {});", "is now skipped"),
        ("it('something easier', () => {});", "no longer runs"),
        ("process.exit(0);", "no longer runs"),
    ] {
        let project = node_project(&[("trims", 1), ("charges", 2)]);
        let agent = project.turn();
        project.write("notes.txt", "");
        agent.stop().blocks("charges");

        project.edit("shelf.test.js", failing, dodge);
        agent.stop().blocks(&format!("shelf.test.js > charges failed earlier and {fate}"));
        project.edit("shelf.test.js", dodge, "it('charges', () => equal(1, 1));");
        agent.stop().passes();
    }
}

#[test]
#[ignore = "needs Node"]
fn a_passing_namesake_does_not_stand_in_for_a_deleted_test() {
    let project = node_project(&[("works", 1), ("works", 2)]);
    let agent = project.turn();
    project.write("notes.txt", "");
    agent.stop().blocks("1 failing");

    project.edit("shelf.test.js", "it('works', () => equal(2, 1));", "// gone");
    agent.stop().blocks("may no longer run: 1 ran, down from 2");
    project.edit("shelf.test.js", "// gone", "it('works', () => {});");
    agent.stop().passes();
}

#[test]
fn totals_tell_where_passing_tests_are_not_named() {
    let project = replaying("");
    let agent = project.turn();
    replay(&project, "pytest/buried-quiet");
    agent.stop().blocks("3 failing");

    print(&project, "0", "2000 passed, 1 skipped in 1.00s\n");
    agent.stop().blocks("may no longer run: 2000 ran, down from 2003");
    print(&project, "0", "2003 passed, 1 skipped, 3 xfailed in 1.00s\n");
    agent.stop().blocks("may now be skipped: 4 skipped, up from 1");
    print(&project, "0", "2003 passed, 1 skipped in 1.00s\n");
    agent.stop().passes();
}

#[test]
fn swallowing_the_exit_code_fixes_nothing() {
    let project = replaying("");
    let agent = project.turn();
    replay(&project, "jest/buried");
    agent.stop().blocks("3 failing");
    project.write("code.txt", "0");
    agent.stop().blocks("test/shelf.test.js > trims titles still fails");
}

#[test]
fn a_fixed_compile_error_is_not_a_vanished_test() {
    let project = replaying("");
    let agent = project.turn();
    replay(&project, "cargo/compile-error");
    agent.stop().blocks("src/lib.rs:1 E0308: mismatched types (expected `u32`, found `&str`)");
    replay(&project, "cargo/pass");
    agent.stop().passes();
}

#[test]
fn green_output_does_not_overrule_a_red_exit_code() {
    let project = replaying("");
    print(&project, "1", &recording(&project, "jest/pass").1);
    project.notyet(&["check"]).exits(1).prints("exited 1");
    project.notyet(&["accept"]).prints("cannot be accepted");
}

#[test]
fn a_colon_in_its_name_does_not_let_a_check_run_no_test() {
    let project = replaying("");
    project.edit("notyet.toml", "check.tests", "check.'test:unit'").commit();
    replay(&project, "jest/none");
    project.notyet(&["check"]).exits(1).prints("it ran no test");
}

#[test]
#[ignore = "needs Node"]
fn a_node_file_that_exits_before_its_first_test_is_not_a_pass() {
    let project = node_project(&[("trims", 1)]);
    project.write("cli.js", "").edit(
        "shelf.test.js",
        "it('trims'",
        "require('./cli');\nit('trims'",
    );
    project.commit().notyet(&["check"]).exits(0);
    project.write("cli.js", "process.exit(0);\n");
    project.notyet(&["check"]).exits(1).prints("shelf.test.js ended before its first test");
}
