//! Goals.

use serde_json::json;

use crate::common::{Output, Project};

const POLICY: &str = r#"
[check.tests]
run = "test ! -e broken"

[goal.migrate]
task = "Replace Old with New."
attempts = 3
[goal.migrate.check.gone]
grep = 'Old'
max = 0
"#;

fn project() -> Project {
    Project::new(POLICY, &[("app/a", "Old\nOld 2\nOld 3\n"), ("lib/b", "one\ntwo\n")])
}

fn context(output: &Output) -> String {
    assert!(!output.is_block(), "{}", output.stdout);
    output.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_claim_of_success_is_blocked_until_the_goal_holds() {
    let project = project();
    let session = project.session();
    insta::assert_snapshot!(context(&session.slash("goal migrate")), @r"
    The user has set a notyet goal. Work on it now.
    Task: Replace Old with New.
    It is met when these hold, with the project's own checks:
      gone: lines matching `Old`: at most 0
    Limit: 3 attempts.
    Each time you stop, notyet runs the checks and sends you back if one fails. `notyet check` gives the same verdict and spends no attempt.
    ");
    session
        .stop()
        .blocks("attempt 1 of 3")
        .blocks("Goal: Replace Old with New.")
        .blocks("app/a:2 Old 2");
    project.write("app/a", "Old\n");
    session.stop().blocks("1 line matches `Old`; none may (3 last time)");
    project
        .notyet(&["status"])
        .exits(1)
        .prints("Attempts: 2 of 3. Trend: 3, 1 failing.")
        .prints("Last reason:");
    project.write("app/a", "New\n");
    session.stop().passes().tells("The goal (migrate) is met.");
    assert_eq!(session.status()["goal"], json!(null));
    session.prompt("Go back.");
    project.write("app/a", "Old\n");
    session.stop().passes();
}

#[test]
fn attempts_are_counted_over_the_whole_goal() {
    let project = project();
    let session = project.session();
    session.slash("goal migrate");
    session.stop().blocks("attempt 1 of 3");
    session.hand_over().tells("is not met, and stays set");
    session.send("SessionStart", json!({"source": "resume"}));
    session.prompt("A question.");
    session.stop().is_silent();
    session.prompt("Go on.");
    for attempt in [2, 3] {
        project.write("lib/b", attempt.to_string());
        session.stop().blocks(&format!("attempt {attempt} of 3"));
    }
    project.write("lib/b", "last");
    session.stop().tells("exhausted").tells("it has been cleared").tells("app/a:1 Old");
    project.notyet(&["status"]).exits(1);
    session.prompt("Something else.");
    project.write("lib/b", "else");
    session.stop().passes();
    project.notyet(&["status"]).exits(0);
}

#[test]
fn a_goal_may_allow_more_blocks_than_a_turn_does() {
    let project = project();
    let session = project.session();
    session.slash("goal --run false Fail.");
    for attempt in 1..=7 {
        project.write("lib/b", attempt.to_string());
        session.stop().blocks(&format!("attempt {attempt} of 20"));
    }
}

#[test]
fn a_goal_that_already_holds_says_so() {
    let project = project();
    let session = project.session();
    session.slash("goal --absent Ancient Remove it.");
    session.stop().tells("is met, with no change to any file");
}

#[test]
fn ad_hoc_flags_become_checks() {
    let project = project();
    let session = project.session();
    let words = "goal --absent Old --max-lines=1 --paths app/ --paths lib/ --protect lib/ --only app/ --run “test -e 'app/done'” --time 1h Don't stop.";
    let briefing = context(&session.slash(words));
    assert!(briefing.contains("Task: Don't stop.") && briefing.contains("within 1h"), "{briefing}");
    project.write("lib/b", "x");
    let stop = session.stop();
    for expected in [
        "goal-protect: lib/b",
        "goal-only: lib/b",
        "goal-absent: 3 lines",
        "app/a has 3 lines",
        "`test -e 'app/done'` exited 1",
    ] {
        stop.blocks(expected);
    }
}

#[test]
fn absent_text_is_also_taken_literally() {
    let project = project();
    project.write("app/a", "$http.get(\n");
    for text in ["$http", "get(", "ht+p"] {
        let session = project.session();
        session.slash(&format!("goal --absent {text}"));
        session.stop().blocks("app/a:1");
    }
}

#[test]
fn a_bad_goal_is_refused_before_the_model_is_called() {
    let project = project();
    let session = project.session();
    for (words, problem) in [
        ("Make it nice.", "has no check"),
        ("migrat", "did you mean `migrate`?"),
        ("--rnu true Go.", "did you mean `--run`?"),
        ("--run", "--run needs a value"),
        ("--run \"npm test Go.", "never closed"),
        ("--run true --attempts many", "--attempts takes a number"),
        ("--run true --time soon", "--time: expected a time"),
        ("--run true --paths app/", "--paths narrows"),
    ] {
        session
            .slash(&format!("goal {words}"))
            .blocks(problem)
            .blocks("A good goal: /notyet goal --run");
    }
    session.slash("gaol").blocks("did you mean `goal`?");
    project.write("lib/b", "the person's edit");
    session.prompt("A question.").is_silent();
}

#[test]
fn a_goal_is_shown_replaced_and_cleared() {
    let project = project();
    let session = project.session();
    session.slash("goal").blocks("No goal is set.");
    session.slash("goal migrate");
    session.stop().blocks("gone");
    session.hand_over();
    session.slash("goal").blocks("Goal migrate: Replace Old with New.");
    session.slash("goal --run false Other.");
    session.stop().blocks("attempt 1 of 20").never_prints("gone");
    session.hand_over();
    session.slash("goal clear").blocks("was cleared");
    session.slash("status").blocks("Nothing is open.");
}

#[test]
fn a_prompt_that_only_looks_like_the_command_does_nothing() {
    let project = project();
    let session = project.session();
    session.slash("goal migrate");
    session.stop().blocks("gone");
    for scheduled in ["/notyet goal clear", "/notyet pause", "/notyet accept"] {
        session.prompt(scheduled);
    }
    project.write("lib/b", "x");
    session.stop().blocks("attempt 2 of 3");
}

#[test]
fn another_session_is_not_held() {
    let project = project();
    let first = project.session();
    first.slash("goal migrate");
    first.stop().blocks("gone");
    let second = project.turn();
    project.write("lib/b", "x");
    second.stop().passes().never_prints("gone");
    first.stop().blocks("gone");
}

#[test]
fn a_goal_is_not_met_while_its_guard_has_an_open_finding() {
    let project = project();
    let session = project.session();
    session.slash("goal --protect lib/ --run true Go.");
    project.write("lib/b", "x");
    session.stop().blocks("goal-protect");
    session.hand_over();
    session.prompt("Go on.");
    project.write("app/a", "x");
    session.stop().tells("is not met");
}

#[test]
fn a_goal_set_in_a_terminal_starts_with_the_next_prompt() {
    let project = project();
    project.notyet(&["goal", "migrate"]).exits(2).prints("NOTYET_GOAL");
    let session = project.turn();
    session.stop();
    project
        .notyet(&["goal", "--run", "test -e done", "--attempts", "2", "Finish", "it."])
        .exits(0)
        .prints("session-1");
    assert!(context(&session.prompt("Go.")).contains("Task: Finish it."));
    session.stop().blocks("attempt 1 of 2");
    project.notyet(&["goal", "clear", "--session", "session-1"]).exits(0);
    session.stop().lets_go();
}

#[test]
fn the_environment_sets_a_goal_once_a_session() {
    let mut project = project();
    project.env.push(("NOTYET_GOAL".into(), "migrate --attempts 1".into()));
    let session = project.session();
    assert!(context(&session.prompt("Go.")).contains("Limit: 1 attempt."));
    session.stop().blocks("attempt 1 of 1");
    session.stop().tells("exhausted");
    project
        .notyet(&["check", "--goal", "migrate", "--base", "HEAD"])
        .exits(1)
        .prints("FAILED     gone");
    assert_eq!(context(&session.prompt("Resumed.")), "");
    project.session().stop().blocks("gone");

    project.env[0].1 = "nonsense".into();
    project.session().prompt("Go.").blocks("NOTYET_GOAL: there is no goal named `nonsense`");
}

#[test]
fn a_goal_is_not_met_while_a_check_that_failed_under_it_is_red() {
    let project =
        Project::new("[check.tests]\nrun = '! grep -q bad app'\npaths = 'app'", &[("app", "Old")]);
    let session = project.session();
    session.slash("goal --absent Old");
    project.write("app", "bad");
    session.stop().blocks("tests");
    session.hand_over();
    session.prompt("Go on.");
    project.write("README", "");
    session.stop().blocks("tests");
}

#[test]
fn a_met_goal_names_the_checks_that_no_stop_runs() {
    let project = Project::new(
        "[goal.g.check.quick]\nrun = 'true'\n[goal.g.check.slow]\nrun = 'false'\nat_stop = false",
        &[],
    );
    let session = project.session();
    session.slash("goal g");
    session.stop().tells("Not run: slow; `notyet check --goal g`");
}

#[test]
fn what_is_accepted_under_one_goal_does_not_excuse_the_next() {
    let project = project();
    let session = project.session();
    session.slash("goal migrate");
    session.stop().blocks("gone");
    project.notyet(&["accept"]).exits(0);
    session.stop().tells("is met");
    session.slash("goal migrate");
    session.stop().blocks("gone");
    project.notyet(&["check", "--goal", "migrate"]).exits(1);
}

#[test]
fn typing_a_goal_again_keeps_what_its_guard_found() {
    let project = project();
    let session = project.session();
    session.slash("goal --protect lib/ --protect tets/ Go.");
    project.sh("rm lib/b");
    assert!(
        session.stop().blocks("lib/b").message().contains("protects tets, which does not exist")
    );
    session.hand_over();
    session.slash("goal --protect lib/ Go.");
    session.stop().tells("is not met").tells("lib/b");
}

#[test]
fn a_goal_whose_first_turn_was_interrupted_is_not_forgotten() {
    let project = project();
    let session = project.session();
    session.slash("goal migrate");
    session.prompt("Go on.");
    session.stop().tells("is not met, and stays set");
    project.notyet(&["status"]).exits(1);
}

#[test]
fn the_unattended_verdict_sees_through_ignore_rules_that_the_run_added() {
    let project = project();
    let session = project.turn();
    project.sh("mkdir attic; mv app/a attic/; echo attic >> .git/info/exclude");
    session.stop().passes();
    project.notyet(&["check", "--goal", "migrate", "--base", "HEAD"]).exits(1).prints("attic/a:1");
}
