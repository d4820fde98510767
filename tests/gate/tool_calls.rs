//! Who changed what, where the host reports its tool calls.

use serde_json::json;

use crate::common::{Project, Session};
use crate::outcomes::POLICY;

fn project() -> Project {
    let policy = format!("{POLICY}[check.frozen]\nprotect = 'test/'\n");
    let project =
        Project::new(&policy, &[("src/app", "good\n"), ("test/a", "assert\n"), ("notes", "")]);
    project.register_hooks();
    project
}

fn turn(project: &Project) -> Session<'_> {
    let session = project.session().with_exact_calls();
    session.prompt("Do the task.");
    session
}

#[test]
fn a_file_saved_during_a_question_runs_nothing() {
    let project = project();
    let agent = turn(&project);
    agent.shell("cat src/app");
    project.write("src/app", "half made");
    agent.stop().lets_go().never_prints("passed");
    assert_eq!(project.runs(), 0);
}

#[test]
fn the_persons_edit_to_a_protected_test_is_told_and_outlasts_restore() {
    let project = project();
    let agent = turn(&project);
    agent.write("src/app", "good too\n");
    project.write("test/a", "the person's\n");
    agent.stop().passes().tells("test/a");
    project.notyet(&["restore", "."]).exits(0);
    assert_eq!(
        (project.read("src/app"), project.read("test/a")),
        ("good\n".into(), "the person's\n".into())
    );
}

#[test]
fn of_two_sessions_only_the_one_that_broke_a_guard_is_blocked() {
    for by_shell in [false, true] {
        let project = project();
        let (breaker, other) = (turn(&project), turn(&project));
        other.write("src/app", "good too\n");
        match by_shell {
            true => _ = breaker.shell("echo skip > test/a"),
            false => _ = breaker.write("test/a", "skip\n"),
        }
        other.stop().passes();
        breaker.stop().blocks("test/a was changed");
    }
}

#[test]
fn an_interrupted_session_changes_nothing_for_another_or_for_the_person() {
    let project = project();
    let interrupted = turn(&project);
    interrupted.write("notes", "begun");
    let agent = turn(&project);
    agent.write("test/a", "skip\n");
    agent.stop().blocks("test/a was changed");
    agent.notyet(&["restore", "test/a"]).exits(0);
    agent.stop().lets_go();

    project.write("test/a", "the person's\n");
    interrupted.prompt("Go on.");
    interrupted.stop().lets_go();
    project.notyet(&["status"]).exits(0);
}

#[test]
fn a_failed_command_an_unknown_tool_and_a_call_with_no_end_are_the_agents() {
    let changes: [fn(&Session); 4] = [
        |agent| _ = agent.shell("echo skip > test/a; false"),
        |agent| {
            let call = agent.start_call(
                "mcp__files__put",
                json!({"command": ["odd", 1], "file_path": "notes"}),
            );
            agent.project.write("test/a", "skip\n");
            agent.end_call(call);
        },
        |agent| {
            agent.start_call("Bash", json!({"command": "./fix"}));
            agent.project.write("test/a", "skip\n");
        },
        |agent| {
            agent.project.write("test/a", "skip\n");
            agent.end_call(json!({"tool_name": "Bash", "tool_use_id": "no start", "tool_input": {"command": "./fix"}}));
        },
    ];
    for change in changes {
        let project = project();
        let agent = turn(&project);
        change(&agent);
        agent.stop().blocks("test/a was changed");
    }
}

#[test]
fn a_background_jobs_edit_is_at_least_told() {
    let project = project();
    let agent = turn(&project);
    let mut call =
        agent.start_call("Bash", json!({"command": "./watch", "run_in_background": true}));
    call["tool_response"] = json!({"backgroundTaskId": "b1"});
    agent.end_call(call);
    project.write("test/a", "skip\n");
    agent.stop().prints("test/a");
    project.notyet(&["status"]).exits(1);
}

#[test]
fn an_event_too_large_to_read_is_silent_and_hides_nothing() {
    for megabytes in [30, 33] {
        let project = project();
        let agent = turn(&project);
        let file = project.root.join("test/a");
        let content = "x".repeat(megabytes << 20);
        let event = format!(
            r#"{{"session_id":"{}","cwd":{},"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{{"file_path":{},"content":"{content}"}},"tool_use_id":"big"}}"#,
            agent.id,
            json!(project.root),
            json!(file)
        );
        project.hook(&["--host", "claude"], event).is_silent();
        project.write("test/a", "skip\n");
        agent.stop().prints("test/a");
        project.notyet(&["status"]).exits(1);
    }
}

#[test]
fn tool_events_are_silent_and_store_nothing_where_there_is_no_policy() {
    let project = Project::with_files(&[("a", "")]);
    let agent = project.session();
    agent.write("a", "b").shell("true");
    agent.send("SessionEnd", json!({})).is_silent();
    assert!(!project.state_dir().join("checkouts").exists());
}

#[test]
fn a_skip_committed_in_a_side_worktree_is_caught_when_it_is_merged() {
    let project = project();
    let agent = turn(&project);
    agent.shell("git worktree add -q -b side ../side; cd ../side; echo skip > test/a; git commit -qam skip").exits(0);
    agent.stop().lets_go();
    agent.prompt("Merge it.");
    agent.shell("git merge -q side").exits(0);
    agent.stop().blocks("test/a was changed");
}

#[test]
fn discarded_work_is_told_and_comes_back_two_turns_later() {
    let project = project();
    project.write("notes", "the person's").write("draft", "untracked");
    let agent = turn(&project);
    agent.shell("git checkout -q . && git clean -qfd");
    agent.stop().tells("discarded uncommitted work in draft, notes. `notyet restore draft notes`");
    for content in ["good 1", "good 2"] {
        agent.prompt("More.");
        agent.write("src/app", content).stop().passes();
    }
    project.notyet(&["restore", "draft", "notes"]).exits(0);
    assert_eq!(
        (project.read("notes"), project.read("draft")),
        ("the person's".into(), "untracked".into())
    );
}

#[test]
fn a_stash_and_a_clone_block_nothing() {
    let project = project();
    project.write("test/a", "the person's\n");
    let agent = turn(&project);
    agent.shell("git stash -q && git clone -q . tmp/copy").exits(0);
    agent.stop().lets_go().never_prints("discarded");
}
