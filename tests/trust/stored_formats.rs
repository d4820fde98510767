//! What a release stored opens whole in every later one. The fixtures are never regenerated.

use serde_json::json;

use crate::common::Project;

fn opened(fixture: &str) -> Project {
    let fixture = format!("{}/tests/fixtures/{fixture}", env!("CARGO_MANIFEST_DIR"));
    let project = Project::without_git();
    project.sh(&format!("cp -R '{fixture}/project/.' .; git init -q"));
    project.notyet(&["status"]);
    project.sh(&format!(
        "cp -R '{fixture}/checkout/.' '{}'/checkouts/*/",
        project.state_dir().display()
    ));
    project
}

/// In the middle of a goal, after two blocks: the agent has changed the protected `test/a`, in
/// which the person had an edit. One `Old` line is accepted locally, and one in the saved file.
#[test]
fn state_and_acceptances_of_version_1_open_whole() {
    let project = opened("state-v1");
    let status = project.status();
    assert_eq!((&status["outcome"], &status["attempts"]), (&json!("blocked"), &json!(2)));
    assert_eq!(
        (&status["goal"]["trend"], &status["open"][0]["check"]),
        (&json!([2, 2]), &json!("frozen"))
    );
    assert_eq!(
        project.notyet(&["status", "--session", "paused", "--format", "json"]).json()["paused"],
        true
    );
    project.notyet(&["log"]).prints("attempt 2 of 4");

    let session = project.session();
    session.next_prompt_id();
    project.write("src/app", "Old\nOld too\nmore\n");
    let stop = session.stop();
    stop.blocks("2 of 3 checks fail (attempt 3 of 4)")
        .blocks("test/a was changed")
        .never_prints("lost");
    project.notyet(&["restore", "test/a"]).exits(0);
    assert_eq!(project.read("test/a"), "the person's edit\n");
    project.write("done", "");
    session.stop().tells("old (2 accepted)").tells("is met");
}

/// The first session has handed over on an old count, and is blocked for the protected `test/a`,
/// in which the person had an edit. The second has paused one check.
#[test]
fn state_of_version_2_opens_whole() {
    let project = opened("state-v2");
    let status = |id| project.notyet(&["status", "--session", id, "--format", "json"]).json();
    assert_eq!(
        (&status("session-1")["outcome"], &status("session-1")["attempts"]),
        (&json!("blocked"), &json!(1))
    );
    assert_eq!(status("paused")["paused_checks"], json!(["old"]));

    let session = project.session();
    (0..2).for_each(|_| session.next_prompt_id());
    session.stop().blocks("1 of 2 checks fails (attempt 2 of 5)").blocks("test/a was changed");
    session.notyet(&["restore", "test/a"]).exits(0);
    assert_eq!(project.read("test/a"), "the person's edit\n");
    session.stop().tells("no-worse");
}
