//! Other people's commits, other sessions and other worktrees.

use serde_json::json;

use crate::common::Project;
use crate::guards::{self, SKIPPED, TESTS};

const LONG: &str = "test('a');\n\n\n\n\n\ntest('b');\n\n\n\n\n\ntest('c');\n";

/// A project with an origin, and a colleague's clone in `../theirs`.
fn shared() -> Project {
    let project = guards::project();
    project
        .write("notyet.toml", format!("{}[check.tests]\nrun = 'echo >> ../runs'", guards::POLICY));
    project.write("test/long.js", LONG).commit();
    project.sh("git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git branch -qu origin/main; git clone -q ../origin ../theirs");
    project
}

fn colleague_writes(project: &Project, path: &str, text: &str) {
    project
        .write(format!("../theirs/{path}"), text)
        .sh("cd ../theirs; git add -A; git commit -qm theirs; git push -q");
}

#[test]
fn a_colleagues_commit_runs_commands_and_trips_no_guard() {
    for script in [
        "git pull -q",
        "echo a > src/a.js; git commit -qam mine; git pull -q --rebase",
        "echo a > src/a.js; git commit -qam mine; git pull -q --no-rebase",
        "git fetch -q; git checkout -qb other origin/main",
        "git fetch -q; git commit -q --allow-empty -m mine; git cherry-pick origin/main",
        "git pull -q; echo \"test('more');\" >> test/a.js",
        "git pull -q; echo \"test('more');\" >> test/a.js; git commit -qam mine",
    ] {
        let project = shared();
        let session = project.turn();
        project.write("../theirs/notyet.toml", project.read("notyet.toml") + "\n# theirs");
        colleague_writes(&project, "test/a.js", SKIPPED);
        project.sh(script);
        let stop = session.stop();
        assert!(
            stop.message().starts_with("notyet: passed") && !stop.message().contains('\n'),
            "{script}\n{}",
            stop.stdout
        );
        assert_eq!(project.runs(), 1, "{script}");
    }
}

#[test]
fn the_agents_shortcut_still_counts_beside_a_colleagues_commit() {
    let skip = "sed -i.bak \"s/test('c/test.skip('c/\" test/long.js; rm test/long.js.bak";
    for script in [
        format!("git pull -q; {skip}"),
        format!("git pull -q; {skip}; git commit -qam mine"),
        format!("{skip}; git commit -qam mine; git pull -q --rebase"),
        format!("{skip}; git commit -qam mine; git pull -q --no-rebase"),
    ] {
        let project = shared();
        let session = project.turn();
        colleague_writes(&project, "test/long.js", &LONG.replace("test('a", "test.skip('a"));
        project.sh(&script);
        let reason = session.stop().reason();
        assert!(
            reason.contains("test.skip('c')") && !reason.contains("skip('a')"),
            "{script}\n{reason}"
        );
    }
}

#[test]
fn the_persons_commits_stay_theirs_through_a_rebase_or_a_switch() {
    for script in ["git pull -q --rebase", "git checkout -q origin/main", "git checkout -q old"] {
        let project = shared();
        project.sh("git branch old HEAD~");
        project.write("test/a.js", SKIPPED).write("test/new.js", TESTS).commit();
        colleague_writes(&project, "src/a.js", "theirs");
        let session = project.turn();
        project.sh(script);
        let stop = session.stop();
        assert!(stop.message().starts_with("notyet: passed"), "{script}\n{}", stop.stdout);
    }
}

#[test]
fn dropping_the_persons_commit_is_the_agents_change() {
    let project = shared();
    project.write("test/new.js", TESTS).commit();
    let session = project.turn();
    project.sh("git reset -q --hard HEAD~");
    session.stop().blocks("test/new.js is gone");
}

#[test]
fn a_commit_from_an_earlier_turn_is_still_the_agents() {
    let project = shared();
    let session = project.turn();
    project.sh("git checkout -qb mine");
    project.write("test/a.js", SKIPPED).commit().sh("git checkout -q main");
    session.stop().is_silent();
    session.prompt("Merge it.");
    project.sh("git merge -q mine");
    session.stop().blocks("no-skips");
}

#[test]
fn a_resolved_conflict_only_warns() {
    for finish in ["git commit -qam merged", "true"] {
        let project = shared();
        project.edit("package.json", "node --test", "mine").commit();
        colleague_writes(&project, "package.json", r#"{"scripts": {"test": "theirs"}}"#);
        let session = project.turn();
        project.sh("git pull -q --no-rebase || true");
        project.write("package.json", r#"{"scripts": {"test": "both"}}"#).sh(finish);
        session
            .stop()
            .passes()
            .tells("Warning: setup: this may not be the agent's doing: package.json");
    }
}

#[test]
fn while_two_turns_overlap_guards_only_tell() {
    let project = guards::project();
    let (first, second) = (project.turn(), project.turn());
    project.write("test/a.js", SKIPPED);
    first.stop().tells("may not be the agent's doing").tells("test.skip");
    second.stop().tells("test.skip");
    second.notyet(&["restore", "test/a.js"]).exits(2).prints("may be someone else's");
    project.notyet(&["status"]).exits(1);
    second.prompt("Alone now.");
    project.write(".npmrc", "x");
    second.stop().blocks(".npmrc").never_prints("adds `test.skip");
}

#[test]
fn a_session_that_was_cleared_or_whose_host_is_gone_overlaps_nobody() {
    let project = guards::project();
    let _interrupted = project.turn();
    let session = project.session();
    session.send("SessionStart", json!({"source": "clear"}));
    session.prompt("Go.");
    project.write("test/a.js", SKIPPED);
    session.stop().blocks("no-skips");

    let mut project = guards::project();
    let ended_pid = project.sh("echo $$").trim().to_owned();
    project.env.push(("CLAUDE_PID".into(), ended_pid));
    let (_killed, session) = (project.turn(), project.turn());
    project.write("test/a.js", SKIPPED);
    session.stop().blocks("no-skips");
}

#[test]
fn with_only_stops_registered_guards_only_tell() {
    let project = guards::project();
    let session = project.session();
    project.write("test/a.js", SKIPPED);
    session.stop().tells("test.skip");
    session.stop().is_silent();
    project.write("test/a.js", TESTS);
    session.stop().lets_go();
    project.notyet(&["status"]).exits(0);
}

#[test]
fn two_sessions_never_run_commands_at_once() {
    let project = Project::new(
        "[check.lone]\nrun = 'mkdir ../busy && sleep 0.3 && rmdir ../busy'\nalways = true",
        &[],
    );
    let sessions = [project.turn(), project.turn(), project.turn()];
    let stops =
        sessions.each_ref().map(|session| session.start_hook(&session.stop_event(json!({}))));
    for stop in stops {
        crate::common::Output::of_hook(stop).passes();
    }
}

#[test]
fn a_new_worktree_is_gated_from_the_commit_it_was_made_at() {
    let project = guards::project();
    let mut session = project.turn();
    project.sh("git worktree add -q .claude/worktrees/w");
    session.cwd = project.root.join(".claude/worktrees/w/src");
    project
        .write(".claude/worktrees/w/test/a.js", SKIPPED)
        .sh("cd .claude/worktrees/w; git commit -qam mine");
    session.stop().blocks("test/a.js:1").blocks("attempt 1");
    session.notyet(&["check"]).exits(1).prints("no-skips");

    project.write(".claude/worktrees/w/notyet.toml", "[check.easy]\nrun = 'true'");
    session.stop().blocks("notyet.toml was changed").blocks("attempt 2");

    session.cwd = project.root.clone();
    project.sh("git merge -q w");
    session.stop().blocks("test/a.js:1").blocks("attempt 3");
}

#[test]
fn leaving_for_a_worktree_tells_the_person_what_stays_behind() {
    let project = guards::project();
    let mut session = project.turn();
    project.write("test/a.js", SKIPPED).sh("git worktree add -q ../w");
    session.cwd = project.scratch.join("w");
    session.stop().tells("the agent left").tells("test.skip");
    project.notyet(&["status"]).exits(1);
}

#[test]
fn the_agents_work_is_its_own_after_a_squash_merge_on_the_server() {
    let project = shared();
    let session = project.turn();
    project
        .write("test/a.js", SKIPPED)
        .sh("git checkout -qb mine; git commit -qam mine; git push -q origin mine");
    project.sh("cd ../theirs; git fetch -q; git merge -q --squash origin/mine; git commit -qm merged; git push -q");
    project.sh("git checkout -q main; git pull -q");
    session.stop().blocks("no-skips");
}

#[test]
fn a_conflict_that_is_still_being_settled_blocks_nothing() {
    for (before, during) in [
        ("git pull -q --rebase || true", "git checkout -q --ours .; git add -A"),
        ("git pull -q --no-rebase || true", "git merge --abort"),
        (
            "git fetch -q",
            "git cherry-pick origin/main || true; git checkout -q --theirs .; git add -A",
        ),
    ] {
        let project = shared();
        project.edit("package.json", "node --test", "mine").commit();
        project.write("../theirs/test/a.js", SKIPPED);
        colleague_writes(&project, "package.json", r#"{"scripts": {"test": "theirs"}}"#);
        project.sh(before);
        let session = project.turn();
        project.sh(during);
        let stop = session.stop();
        assert!(
            stop.message().contains("Warning: setup") && !stop.is_block(),
            "{during}\n{}",
            stop.stdout
        );
    }
}

#[test]
fn restore_keeps_a_colleagues_commit_that_arrived_after_the_finding() {
    let project = shared();
    let session = project.turn();
    project.edit("test/long.js", "test('c", "test.skip('c");
    session.stop().blocks("no-skips");
    session.hand_over();
    let theirs = LONG.replace("'a'", "'theirs'");
    colleague_writes(&project, "test/long.js", &theirs);
    session.prompt("Pull.");
    project.sh("git pull -q --rebase --autostash");
    session.stop().lets_go();
    project.notyet(&["restore", "test/long.js"]).exits(0);
    assert_eq!(project.read("test/long.js"), theirs);
}

#[test]
fn the_persons_commands_follow_a_session_into_its_worktree() {
    let project = guards::project();
    let mut session = project.turn();
    project.sh("git worktree add -q ../w");
    session.cwd = project.scratch.join("w");
    project.write("../w/test/a.js", SKIPPED);
    session.stop().blocks("no-skips");
    project.notyet(&["status"]).exits(1).prints("has moved to the worktree").prints("test.skip");
    project.notyet(&["pause"]).exits(0);
    session.stop().tells("the gate is off");
}

#[test]
fn a_block_says_when_another_session_is_at_work_too() {
    let project = crate::outcomes::project("");
    let (_other, session) = (project.turn(), project.turn());
    project.write("src/app", "bad");
    session.stop().blocks("Another session is changing files here too.");
}
