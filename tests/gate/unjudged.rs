//! Turns that get no verdict, and work that goes on after a release.

use serde_json::json;

use crate::common::Project;
use crate::outcomes::project;

const NOTIFICATION: &str = "<task-notification>done</task-notification>";
const WEAK: &str = "[check.tests]\nrun = 'true'";

#[test]
fn a_notification_after_the_release_does_not_blame_the_agent_for_edits_in_between() {
    let project = project("");
    let session = project.turn();
    session.stop();
    project.write("src/app", "bad");
    session.prompt("<task-notification>done</task-notification>");
    session.stop().tells("Unverified: tests");
    project.write("src/app", "worse");
    session.stop().blocks("tests");
}

#[test]
fn an_interrupted_turn_is_told_and_owed() {
    let project = project("");
    let session = project.turn();
    project.write("src/app", "bad");
    project.notyet(&["status"]).exits(1).prints("no verdict yet");
    session.prompt("Wait, a question.").tells("the last turn got no verdict. Unverified: tests.");
    session.stop().tells("Still open: tests (unverified)");
    session.prompt("Another question.").is_silent();
    session.stop().is_silent();
    session.prompt("Write docs.");
    project.write("README", "new");
    session.stop().blocks("tests");
}

#[test]
fn work_that_a_notification_resumes_is_gated_even_if_it_is_interrupted() {
    let project = project("");
    let session = project.turn();
    project.write("src/app", "good too");
    session.stop().passes();
    session.prompt(NOTIFICATION);
    session.stop().is_silent();
    session.prompt(NOTIFICATION);
    project.notyet(&["status"]).exits(0);
    project.write("src/app", "bad").write("notyet.toml", WEAK);
    project.notyet(&["status"]).exits(1);
    session
        .prompt("Stop that.")
        .tells("Unverified: tests")
        .tells("the earlier notyet.toml stays in force");
}

#[test]
fn an_edit_between_a_plan_and_a_notification_is_not_the_agents() {
    let project = project("");
    let session = project.turn();
    session.stop_with(json!({"permission_mode": "plan"}));
    project.write("notyet.toml", WEAK);
    session.prompt(NOTIFICATION);
    session.stop().tells("notyet.toml was changed");
}

#[test]
fn a_second_sessions_prompt_does_not_hide_the_rest_of_the_first_ones_turn() {
    let project = project("");
    let (first, second) = (project.turn(), project.turn());
    second.stop();
    project.write("notyet.toml", WEAK);
    project.notyet(&["status"]).exits(1);
    second.prompt("A question.").tells("notyet.toml was changed").never_prints("now in force");
    second.stop();
    project.write("src/app", "bad");
    first.prompt("Go on.").tells("Unverified: tests");
    project.write("src/app", "worse");
    first.stop().blocks("tests: ");
}

#[test]
fn a_session_that_is_gone_is_not_blamed_for_what_changes_later() {
    let mut project = project("");
    let ended_pid = project.sh("echo $$").trim().to_owned();
    project.env.push(("CLAUDE_PID".into(), ended_pid));
    let (killed, session) = (project.turn(), project.turn());
    session.stop();
    project.write("notyet.toml", WEAK);
    session.prompt("Go.").tells("now in force");
    session.stop();
    killed.prompt("Resumed.").is_silent();
}

#[test]
fn a_question_while_a_subagent_works_does_not_spare_its_work() {
    let project = project("");
    let session = project.turn();
    let busy = json!({"background_tasks": [{"type": "subagent", "status": "running"}]});
    project.write("src/app", "bad");
    session.stop_with(busy.clone()).tells("deferred");
    session.prompt("How is it going?");
    session.stop_with(busy).lets_go();
    session.prompt(NOTIFICATION);
    session.stop().blocks("tests: ");
}

#[test]
fn a_persons_pass_on_the_same_files_verifies_an_interrupted_turn_and_an_agents_does_not() {
    for by_person in [true, false] {
        let project = project("");
        let session = project.turn();
        project.write("src/app", "good too");
        if by_person { project.notyet(&["check"]) } else { session.notyet(&["check"]) }.exits(0);
        project.notyet(&["status"]).exits(i32::from(!by_person));
        assert_eq!(session.prompt("Next.").message().contains("Unverified"), !by_person);
    }
}

#[test]
fn a_shell_command_between_turns_leaves_the_persons_work_theirs() {
    let project = project("");
    let session = project.turn();
    session.stop();
    project.write("notyet.toml", WEAK).commit();
    session.next_prompt_id();
    session.stop().tells("Warning: notyet");
    session.prompt("Go.").tells("now in force");
    project.notyet(&["status"]).exits(0);
}

#[test]
fn what_a_check_that_the_agent_names_writes_is_still_checked() {
    let generate = "[check.generate]\nrun = 'echo bad > src/app'\nat_stop = false";
    let project =
        Project::new(&format!("{}{generate}", crate::outcomes::POLICY), &[("src/app", "good")]);
    let session = project.turn();
    session.notyet(&["check", "generate"]).exits(0);
    session.stop().blocks("tests: ");
}

#[test]
fn what_an_interrupted_block_left_open_is_recalled() {
    let project = project("");
    let session = project.session();
    session.slash("goal --run false");
    session.stop().blocks("goal-run");
    session.prompt("A question.");
    session.stop().tells("Still open: goal-run");
}
