//! A turn is held for what it broke, and the agent is told the rules.

use serde_json::json;

use crate::common::{Project, Session};

const POLICY: &str = "[check.tests]\nrun = 'sh suite'";

/// Prints as `go test -v` does. A test fails if `src/failing` names it, or once if `../NAME` exists.
const SUITE: &str = r#"
echo >> ../runs; result=PASS
for name in a b c d old fresh theirs flaky; do
    if grep -qx $name src/failing || rm ../$name 2>/dev/null
    then echo "--- FAIL: $name (0.00s)"; result=FAIL
    else echo "--- PASS: $name (0.00s)"
    fi
done
if [ $result = PASS ]; then printf 'PASS\nok  \tapp\t0.1s\n'; else printf 'FAIL\nFAIL\tapp\t0.1s\n'; exit 1; fi
"#;

fn project(failing: &str) -> Project {
    let project =
        Project::new(POLICY, &[("suite", SUITE), ("src/failing", failing), ("src/other", "")]);
    project.register_hooks();
    project
}

fn unrelated_turn(agent: &Session, content: &str) {
    agent.prompt("Something else.");
    agent.write("src/other", content);
}

#[test]
fn one_old_failure_costs_one_block_and_a_new_one_still_blocks() {
    let project = project("old\n");
    project.notyet(&["check"]).exits(1);
    let agent = project.session();
    unrelated_turn(&agent, "1");
    agent.stop().blocks("old (old)").blocks("was failing before this turn");
    agent.hand_over().tells("handed over");
    for content in ["2", "3"] {
        unrelated_turn(&agent, content);
        agent.notyet(&["check"]).exits(1).prints("No worse");
        let message = agent.stop().lets_go().message();
        assert_eq!(message, "notyet: no-worse: nothing new fails. Still open: tests (1 failing).");
        project.notyet(&["status"]).exits(1).prints("no-worse");
    }
    agent.prompt("Break it.");
    agent.write("src/failing", "old\nfresh\n");
    agent.hand_over().blocks("\n  fresh").blocks("New in this turn");
}

#[test]
fn a_briefed_agent_hands_an_old_failure_over_with_no_block() {
    let project = project("old\n");
    project.notyet(&["check"]).exits(1);
    let agent = project.session();
    agent
        .send("SessionStart", json!({"source": "startup"}))
        .briefs("NOTYET: <why>")
        .briefs("Failing before this turn: app > old.");
    assert_eq!(agent.prompt("Work.").context(), "", "each fact once");
    agent.write("src/other", "1").hand_over().tells("handed over");
    agent.prompt("Fix it.");
    agent.write("src/failing", "").stop().passes();
    agent.prompt("Next.").briefs("Failing before this turn: nothing.");
}

#[test]
fn four_red_tests_fixed_one_a_stop_are_held_until_the_last() {
    let project = project("a\nb\nc\nd\n");
    project.notyet(&["check"]).exits(1);
    let agent = project.turn();
    agent.write("src/other", "fixes nothing").stop().blocks("4 failing");
    for (left, count) in [("b\nc\nd\n", 3), ("c\nd\n", 2), ("d\n", 1)] {
        agent.write("src/failing", left).stop().blocks(&format!("{count} failing"));
    }
    agent.write("src/failing", "").stop().passes();
}

#[test]
fn a_carried_failure_blocks_again_once_the_turn_fixes_another() {
    let project = project("a\nb\n");
    let agent = project.session();
    unrelated_turn(&agent, "1");
    agent.hand_over().tells("handed over");
    agent.prompt("Fix them.");
    agent.write("src/failing", "b\n").stop().blocks("b (old)");
}

#[test]
fn a_pulled_red_commit_is_told_and_not_blocked() {
    let project = project("");
    project.sh("git clone -q . ../theirs; cd ../theirs; echo theirs > src/failing; git -c user.email=other@example.invalid commit -qam red");
    project.sh("git remote add origin ../theirs");
    let agent = project.turn();
    agent.shell("git pull -q origin main").exits(0);
    agent.stop().tells("no-worse").tells("theirs").never_prints("passed");
}

#[test]
fn a_failure_after_other_peoples_changes_may_be_theirs() {
    let project = project("");
    project.notyet(&["check"]).exits(0);
    project.write("src/failing", "theirs\n");
    let agent = project.turn();
    agent.write("src/other", "1").stop().blocks("Other people also changed src/failing");
}

#[test]
fn what_cannot_run_costs_one_block_a_session() {
    for (command, advice) in [
        ("not-installed", "PATH"),
        ("echo \"SyntaxError at $(date +%T.%N) in /tmp/run$$\"; exit 2", "/notyet pause tests"),
        ("for n in $(seq 200); do echo Connection refused; done; exit 1", "`requires`"),
    ] {
        let project =
            Project::new(&format!("[check.tests]\nrun = '{command}'"), &[("src/other", "")]);
        let agent = project.session();
        unrelated_turn(&agent, "1");
        assert!(agent.stop().blocks("tests").reason().matches("Connection refused").count() <= 2);
        agent.hand_over().tells(advice).never_prints("notyet accept");
        project.notyet(&["accept"]).exits(1).prints("/notyet pause tests");
        unrelated_turn(&agent, "2");
        agent.stop().tells("unverified").never_prints("passed");
    }
}

#[test]
fn a_timeout_says_what_to_do_and_a_check_that_never_finishes_is_skipped() {
    let project = Project::new(
        "[check.tests]\nrun = 'echo >> ../runs; sleep 60'\ntimeout = '2s'",
        &[("src/other", "")],
    );
    let agent = project.session();
    unrelated_turn(&agent, "1");
    agent.stop().blocks("Look for a hang");
    agent.write("src/other", "2").stop().tells("unverified");
    unrelated_turn(&agent, "3");
    agent.stop().tells("skipped for this session");
    assert_eq!(project.runs(), 2);
}

#[test]
fn a_flaky_test_is_named_and_blocks_no_second_time() {
    let project = project("");
    let agent = project.session().with_exact_calls();
    unrelated_turn(&agent, "1");
    project.sh("touch ../flaky");
    agent.stop().blocks("flaky");
    agent.stop().passes().tells("Flaky in tests: app > flaky");
    unrelated_turn(&agent, "2");
    project.sh("touch ../flaky");
    agent.stop().passes();
}

#[test]
fn a_paused_check_is_not_run_and_the_others_still_hold() {
    let project = Project::new(
        "[check.slow]\nrun = 'echo >> ../runs; false'\n[check.lint]\nrun = '! grep bad a'",
        &[("a", "")],
    );
    let agent = project.session();
    agent.slash("pause slwo").blocks("slow");
    agent.slash("pause slow").blocks("paused for slow");
    agent.prompt("Work.");
    agent.write("a", "bad").stop().blocks("lint");
    agent.write("a", "fine").stop().tells("passed: lint.").tells("Paused, so not checked: slow");
    assert_eq!(project.runs(), 0);
    agent.slash("resume slow");
    agent.prompt("Work.");
    agent.write("a", "finer").stop().blocks("slow");
}

#[test]
fn the_agents_own_check_is_reused_after_a_command_that_writes_nothing() {
    let project = project("");
    let agent = project.session().with_exact_calls();
    unrelated_turn(&agent, "1");
    agent.shell("notyet check").exits(0).prints("took       tests");
    agent.shell("git diff");
    agent.stop().passes();
    assert_eq!(project.runs(), 1);
}

#[test]
fn the_log_and_help_are_slash_commands() {
    let project = project("old\n");
    let agent = project.turn();
    agent.write("src/other", "1").stop().blocks("old");
    agent.slash("log").blocks("attempt 1 of 5");
    agent.slash("log tests").blocks("FAIL: old");
    agent.slash("help").blocks("/notyet pause [NAME...]");
}

#[test]
fn the_policy_is_printed_with_what_its_tool_supplies() {
    let project =
        Project::new("[check.tests]\nrun = 'pytest'\ntool = 'pytest'", &[("README.md", "")]);
    project.notyet(&["policy"]).exits(0).prints("defined_by").prints("conftest.py");
}
