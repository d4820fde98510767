//! Checks with a `junit` report.

use crate::common::Project;
use crate::{FIXTURES, print, replay, replaying};

const PASSING: &str = "<testsuite><testcase name='works'/></testsuite>";

/// The check copies `next.xml`, if there is one, to its report.
fn reporting() -> Project {
    let project = replaying("junit = 'report.xml'\n");
    project.install(
        "replay",
        "[ ! -f next.xml ] || cp next.xml report.xml; cat output.txt; exit $(cat code.txt)",
    );
    print(&project, "0", "");
    project
}

fn report_three_failures(project: &Project) {
    project.write("next.xml", std::fs::read(format!("{FIXTURES}/junit/pytest.xml")).unwrap());
}

#[test]
fn only_a_report_that_this_run_wrote_counts() {
    let project = reporting();
    project.notyet(&["check"]).exits(1).prints("report.xml is missing");
    project.write("report.xml", PASSING).notyet(&["check"]).exits(1).prints("is stale");
    project.write("next.xml", "<testsuite>").notyet(&["check"]).exits(1).prints("not valid XML");
    project.write("next.xml", "<testsuite/>").notyet(&["check"]).exits(1).prints("ran no test");
    project.write("next.xml", PASSING).notyet(&["check"]).exits(0);
}

#[test]
fn failures_in_a_report_block_whatever_the_exit_code() {
    let project = reporting();
    let agent = project.turn();
    report_three_failures(&project);
    agent
        .stop()
        .blocks("tests/test_shelf.py:13 test_charges_ten_a_day[three - days]: assert 60 == 30");
}

#[test]
fn a_report_is_excused_unless_the_output_shows_that_the_run_stopped_early() {
    let project = reporting();
    report_three_failures(&project);
    print(&project, "1", "some runner's own words\n");
    project.notyet(&["accept", "--save"]).exits(0);
    project.commit().notyet(&["check"]).exits(0);

    replay(&project, "pytest/maxfail");
    project.notyet(&["check"]).exits(1).prints("remove -x");

    print(&project, "1", "");
    project.edit("notyet.toml", "'replay'", "'replay --stop-on-failure'").commit();
    project.notyet(&["check"]).exits(1).prints("remove --stop-on-failure");
}
