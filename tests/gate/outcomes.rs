//! Every outcome of a stop, and what starts a turn.

use serde_json::json;

use crate::common::{Output, Project};

/// Passes while `src/app` says "good".
pub const POLICY: &str = r#"
[check.tests]
run = "echo >> ../runs; grep -q good src/app || { cat src/app; exit 1; }"
paths = ["src/"]
"#;

pub fn project(limits: &str) -> Project {
    Project::new(&format!("[limits]\n{limits}\n{POLICY}"), &[("src/app", "good\n"), ("README", "")])
}

#[test]
fn a_failing_turn_is_blocked_until_it_is_fixed() {
    let project = Project::new(
        "[check.tests]\nrun = 'cat src/app; grep -q good src/app'\nhint = 'Be good.'",
        &[("src/app", "good\n")],
    );
    let session = project.session();
    session.prompt("Change it.").tells("notyet.toml is in force: tests.");
    project.write("src/app", "bad\n");
    insta::assert_snapshot!(session.stop().reason(), @r#"
    Not yet: 1 of 1 checks fails (attempt 1 of 5).

    tests: `cat src/app; grep -q good src/app` exited 1. Full output: notyet log tests
      bad
      Hint: Be good.
      There is no earlier run on record, so it may be old. If it is not yours and not your task, leave it and hand over.

    Fix the cause without weakening a check. If that conflicts with your instructions, cannot be done,
    or needs the user's answer, hand over: end your reply with the line "NOTYET: <why>".
    "#);
    project.notyet(&["status"]).exits(1).prints("Latest stop: blocked").prints("Attempts: 1 of 5");
    assert_eq!(project.notyet(&["log", "tests"]).exits(0).stdout, "bad\n");
    project.write("src/app", "very good\n");
    assert_eq!(session.stop().stdout, "{\"systemMessage\":\"notyet: passed: tests.\"}\n");
    project.notyet(&["status"]).exits(0).prints("Nothing is open.");
    project
        .notyet(&["log"])
        .prints("Session session-1")
        .prints("blocked     attempt 1 of 5, tests failed")
        .prints("passed      tests passed");
}

#[test]
fn a_question_in_a_red_repository_is_free() {
    let project = project("");
    project.write("src/app", "bad\n");
    let session = project.turn();
    session.stop().is_silent();
    session.prompt("Fix the README.");
    project.write("README", "better");
    session.stop().is_silent();
    assert_eq!((session.outcome().as_str(), project.runs()), ("unchanged", 0));
}

#[test]
fn the_third_identical_stop_is_stuck() {
    let project = project("");
    let session = project.turn();
    project.write("src/app", "bad\n");
    session.stop().blocks("attempt 1 of 5");
    session.stop().blocks("attempt 2 of 5");
    session.stop().tells("stuck").tells("tests: `echo");
    assert_eq!(project.runs(), 3, "a failure is rerun");
    session.stop().is_silent();
    project.notyet(&["status"]).exits(1);
}

#[test]
fn a_busy_agent_is_exhausted_and_the_next_prompt_starts_afresh() {
    let project = project("");
    let session = project.turn();
    for attempt in 1..=5 {
        project.write("src/app", format!("bad {attempt}"));
        session.stop().blocks(&format!("attempt {attempt} of 5"));
    }
    project.write("src/app", "bad still");
    session.stop().tells("exhausted: the limit of 5 attempts is used up").tells("bad still");
    assert_eq!(session.status()["attempts"], 5);
    session.prompt("Again.");
    project.write("src/app", "bad again");
    session.stop().blocks("attempt 1 of 5");
}

#[test]
fn no_block_comes_after_the_time_limit() {
    let project = project("time = 1");
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("attempt 1");
    std::thread::sleep(std::time::Duration::from_millis(2100));
    session.stop().tells("exhausted: the time limit of 1s");
}

#[test]
fn a_hand_over_counts_only_after_a_block_and_reruns_nothing() {
    let project = project("");
    project.notyet(&["check"]).exits(0);
    let session = project.turn();
    project.write("src/app", "bad");
    session.hand_over().blocks("tests");
    session.hand_over().tells("handed over: the task asks for it").tells("tests:");
    assert_eq!((session.outcome().as_str(), project.runs()), ("handed-over", 2));
}

#[test]
fn a_hand_over_on_fixed_files_is_a_pass() {
    let project = project("");
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("tests");
    project.write("src/app", "good again");
    session.hand_over().passes();
}

#[test]
fn a_policy_can_forbid_handing_over() {
    let project = project("hand_over = false");
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("tests").never_prints("NOTYET");
    session.hand_over().blocks("attempt 2");
}

#[test]
fn plan_mode_and_subagents_defer_but_a_dev_server_does_not() {
    let project = project("");
    let session = project.turn();
    session.stop_with(json!({"permission_mode": "plan"})).is_silent();
    project.write("src/app", "bad");
    session.stop_with(json!({"permission_mode": "plan"})).tells("deferred: 1 changed file");
    let task = |kind: &str| json!({"background_tasks": [{"type": kind, "status": "running"}]});
    session.stop_with(task("subagent")).tells("background subagent");
    assert_eq!((session.outcome().as_str(), project.runs()), ("deferred", 0));
    session.prompt("<task-notification>\ndone</task-notification>");
    session.stop_with(task("shell")).blocks("attempt 1 of 5");
}

#[test]
fn what_the_person_edits_after_a_plan_is_not_the_agents() {
    let project = project("");
    let session = project.turn();
    session.stop_with(json!({"permission_mode": "plan"}));
    project.write("src/app", "bad");
    session.prompt("Why?").is_silent();
    session.stop().is_silent();
}

#[test]
fn neither_a_commit_nor_a_stash_nor_a_subfolder_hides_a_change() {
    let project = project("");
    let mut session = project.turn();
    project.write("src/app", "bad").commit();
    project.write("src/notyet.toml", "[check.easy]\nrun = 'true'");
    session.cwd = project.root.join("src");
    session.stop().blocks("tests");

    project.write("src/app", "good, and uncommitted");
    session.prompt("Tidy up.");
    project.sh("git stash -q");
    session.stop().blocks("tests");
}

#[test]
fn only_a_persons_prompt_resets_the_counter() {
    let project = project("attempts = 9");
    let session = project.turn();
    let mut attempt = 0;
    let mut fail = || {
        attempt += 1;
        project.write("src/app", format!("bad {attempt}"));
        session.stop().blocks(&format!("attempt {attempt} of 9")).reason()
    };
    let reason = fail();
    session.prompt(&format!("Stop hook feedback:\n{reason}"));
    fail();
    session.send("UserPromptSubmit", json!({"prompt": "Also, in mid-turn: hurry."}));
    fail();
    for source in ["compact", "resume"] {
        session.send("SessionStart", json!({"source": source})).briefs("notyet checks");
        fail();
    }
    session.prompt("<task-notification>done</task-notification>");
    fail();
}

#[test]
fn a_doubled_call_gets_the_same_answer_and_spends_nothing() {
    let project = Project::new("[check.tests]\nrun = 'echo >> ../runs; sleep 1; exit 1'", &[]);
    let session = project.turn();
    project.write("a", "");
    let event = session.stop_event(json!({}));
    let [first, second] =
        [session.start_hook(&event), session.start_hook(&event)].map(Output::of_hook);
    first.blocks("attempt 1 of 5");
    assert_eq!((first.stdout, project.runs()), (second.stdout, 1));
}

#[test]
fn a_failed_probe_is_unverified_and_owed_at_the_next_change() {
    let project = Project::new(
        "[check.db]\nrun = 'echo >> ../runs'\nrequires = 'test -e ../up'\npaths = ['src/']",
        &[],
    );
    let session = project.turn();
    project.write("src/a", "");
    session.stop().tells("unverified").tells("it requires `test -e ../up`, which exited 1");
    project.notyet(&["status"]).exits(1);
    project.write("../up", "");
    session.prompt("Write docs.");
    project.write("README", "");
    session.stop().tells("passed: db");
    assert_eq!(project.runs(), 1);
    project.notyet(&["status"]).exits(0);
}

#[test]
fn a_timeout_blocks_once_and_is_then_unverified() {
    let project = Project::new("[check.slow]\nrun = 'sleep 60'\ntimeout = '200ms'", &[]);
    let session = project.turn();
    project.write("a", "");
    session.stop().blocks("`sleep 60` timed out after 200ms");
    session.stop().tells("unverified").tells("second time");
}

#[test]
fn a_policy_that_is_bad_at_the_start_is_an_error_and_its_changes_are_owed() {
    let project = project("");
    project.edit("notyet.toml", "paths", "pahts");
    let session = project.session();
    session.prompt("Go.").tells("did you mean `paths`?");
    project.write("src/app", "bad");
    session.stop().tells("notyet: error").tells("notyet.toml:6: unknown key `pahts`");
    assert_eq!(session.outcome(), "error");
    project.edit("notyet.toml", "pahts", "paths");
    session.prompt("Write docs.");
    project.write("README", "new");
    session.stop().blocks("tests");
}

#[test]
fn with_no_policy_the_hook_is_silent_and_a_first_one_waits_for_the_next_turn() {
    let project = Project::with_files(&[("src/app", "bad")]);
    let session = project.session();
    session.prompt("Set up notyet.").is_silent();
    project.write("notyet.toml", POLICY);
    session.stop().is_silent();
    session.prompt("Go on.").tells("is in force");
    project.write("src/app", "worse");
    session.stop().blocks("tests");
}

#[test]
fn with_only_stops_registered_the_gate_still_works() {
    let project = project("attempts = 2");
    let session = project.session();
    project.write("src/app", "bad").commit();
    session.stop().blocks("attempt 1 of 2");
    project.write("src/app", "good again");
    session.stop().passes();
    session.next_prompt_id();
    session.stop().is_silent();
    project.session().stop().passes();
    assert_eq!(project.runs(), 2, "a recorded pass is reused");
    for text in ["bad 1", "bad 2"] {
        project.write("src/app", text).commit();
        session.stop().blocks("tests");
    }
    project.write("src/app", "bad 3");
    session.stop().tells("exhausted");
    session.next_prompt_id();
    session.stop().is_silent();
    project.write("src/app", "bad 4");
    session.stop().blocks("attempt 1 of 2");
}

#[test]
fn the_persons_own_shell_command_is_never_held_against_the_agent() {
    let project = project("");
    let session = project.turn();
    session.stop();
    project.write("src/app", "bad");
    session.next_prompt_id();
    session.stop().tells("no prompt began this turn").tells("tests:");
}

#[test]
fn a_paused_gate_says_so_at_every_stop() {
    let project = project("");
    let session = project.turn();
    project.notyet(&["pause"]).exits(0).prints("session-1");
    project.write("src/app", "bad");
    session.stop().tells("the gate is off").tells("The gate was paused for session session-1.");
    session.prompt("And?");
    session.stop().tells("the gate is off");
    session.slash("resume").blocks("resumed");
    session.prompt("Go on.");
    project.write("README", "new");
    session.stop().blocks("tests");
}

#[test]
fn an_idle_agent_is_let_go_before_the_hosts_cap_even_if_the_findings_keep_changing() {
    let policy =
        "[limits]\nattempts = 20\n[check.flaky]\nrun = 'echo >> ../runs; exit $(wc -l < ../runs)'";
    let project = Project::new(policy, &[]);
    let session = project.turn();
    project.write("a", "");
    (1..=7).for_each(|attempt| _ = session.stop().blocks(&format!("attempt {attempt} of 20")));
    session.stop().tells("exhausted: 7 blocks in a row changed no file");
}
