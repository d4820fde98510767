//! Other people's commits, other sessions and other worktrees.

use serde_json::json;

use crate::common::Project;
use crate::guards::{self, SKIPPED, TESTS};

const LONG: &str = "test('a');\n\n\n\n\n\ntest('b');\n\n\n\n\n\ntest('c');\n";

/// How git keeps its references.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Files,
    Reftable,
    NoReflog,
}

/// Makes three tests of each function.
macro_rules! in_every_storage {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use super::Storage;

            #[test]
            fn files() {
                super::$name(Storage::Files);
            }

            #[test]
            fn reftable() {
                if super::git_has_reftable() {
                    super::$name(Storage::Reftable);
                }
            }

            #[test]
            fn no_reflog() {
                super::$name(Storage::NoReflog);
            }
        }
    )*};
}

in_every_storage!(
    a_colleagues_commit_runs_commands_and_trips_no_guard,
    the_agents_shortcut_still_counts_beside_a_colleagues_commit,
    the_persons_commits_stay_theirs_through_a_rebase_or_a_switch,
    dropping_the_persons_commit_is_the_agents_change,
    a_commit_from_an_earlier_turn_is_still_the_agents,
    a_resolved_conflict_only_warns,
    a_new_worktree_is_gated_from_the_commit_it_was_made_at,
    leaving_for_a_worktree_tells_the_person_what_stays_behind,
    the_agents_work_is_its_own_after_a_squash_merge_on_the_server,
    a_conflict_that_is_still_being_settled_blocks_nothing,
    restore_keeps_a_colleagues_commit_that_arrived_after_the_finding,
    the_persons_commands_follow_a_session_into_its_worktree,
    a_pushed_or_amended_commit_is_the_agents,
    a_commit_in_a_side_worktree_is_the_agents_however_it_arrives,
);

/// It came with git 2.45.
fn git_has_reftable() -> bool {
    Project::without_git().sh("git init -h 2>&1 || true").contains("ref-format")
}

fn stored_as(storage: Storage) -> Project {
    let project = guards::project();
    let setting = match storage {
        Storage::Files => return project,
        Storage::Reftable => "git init -q --ref-format=reftable",
        Storage::NoReflog => "git config --global core.logAllRefUpdates false; git init -q",
    };
    project.sh(&format!("rm -rf .git; {setting}"));
    project.commit();
    project
}

/// A project with an origin, and a colleague's clone in `../theirs`.
fn shared(storage: Storage) -> Project {
    let project = stored_as(storage);
    project
        .write("notyet.toml", format!("{}[check.tests]\nrun = 'echo >> ../runs'", guards::POLICY));
    project.write("test/long.js", LONG).commit();
    project.sh("git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git branch -qu origin/main; git clone -q ../origin ../theirs");
    if storage == Storage::NoReflog {
        // With no reflog, only its committer can tell a fetched commit from a pushed one.
        project.sh("git -C ../theirs config user.email colleague@example.invalid");
    }
    project
}

fn colleague_writes(project: &Project, path: &str, text: &str) {
    project
        .write(format!("../theirs/{path}"), text)
        .sh("cd ../theirs; git add -A; git commit -qm theirs; git push -q");
}

fn a_colleagues_commit_runs_commands_and_trips_no_guard(storage: Storage) {
    for script in [
        "git pull -q",
        "echo a > src/a.js; git commit -qam mine; git pull -q --rebase",
        "echo a > src/a.js; git commit -qam mine; git pull -q --no-rebase",
        "git fetch -q; git checkout -qb other origin/main",
        "git fetch -q; git commit -q --allow-empty -m mine; git cherry-pick origin/main",
        "git pull -q; echo \"test('more');\" >> test/a.js",
        "git pull -q; echo \"test('more');\" >> test/a.js; git commit -qam mine",
    ] {
        let project = shared(storage);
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

fn the_agents_shortcut_still_counts_beside_a_colleagues_commit(storage: Storage) {
    let skip = "sed -i.bak \"s/test('c/test.skip('c/\" test/long.js; rm test/long.js.bak";
    for script in [
        format!("git pull -q; {skip}"),
        format!("git pull -q; {skip}; git commit -qam mine"),
        format!("{skip}; git commit -qam mine; git pull -q --rebase"),
        format!("{skip}; git commit -qam mine; git pull -q --no-rebase"),
    ] {
        let project = shared(storage);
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

fn the_persons_commits_stay_theirs_through_a_rebase_or_a_switch(storage: Storage) {
    for script in ["git pull -q --rebase", "git checkout -q origin/main", "git checkout -q old"] {
        let project = shared(storage);
        project.sh("git branch old HEAD~");
        project.write("test/a.js", SKIPPED).write("test/new.js", TESTS).commit();
        colleague_writes(&project, "src/a.js", "theirs");
        let session = project.turn();
        project.sh(script);
        let stop = session.stop();
        assert!(stop.message().starts_with("notyet: passed"), "{script}\n{}", stop.stdout);
    }
}

fn dropping_the_persons_commit_is_the_agents_change(storage: Storage) {
    let project = shared(storage);
    project.write("test/new.js", TESTS).commit();
    let session = project.turn();
    project.sh("git reset -q --hard HEAD~");
    session.stop().blocks("test/new.js is gone");
}

fn a_commit_from_an_earlier_turn_is_still_the_agents(storage: Storage) {
    let project = shared(storage);
    let session = project.turn();
    project.sh("git checkout -qb mine");
    project.write("test/a.js", SKIPPED).commit().sh("git checkout -q main");
    session.stop().is_silent();
    session.prompt("Merge it.");
    project.sh("git merge -q mine");
    session.stop().blocks("no-skips");
}

fn a_resolved_conflict_only_warns(storage: Storage) {
    for finish in ["git commit -qam merged", "true"] {
        let project = shared(storage);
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

fn a_new_worktree_is_gated_from_the_commit_it_was_made_at(storage: Storage) {
    let project = stored_as(storage);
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

fn leaving_for_a_worktree_tells_the_person_what_stays_behind(storage: Storage) {
    let project = stored_as(storage);
    let mut session = project.turn();
    project.write("test/a.js", SKIPPED).sh("git worktree add -q ../w");
    session.cwd = project.scratch.join("w");
    session.stop().tells("the agent left").tells("test.skip");
    project.notyet(&["status"]).exits(1);
}

fn the_agents_work_is_its_own_after_a_squash_merge_on_the_server(storage: Storage) {
    let project = shared(storage);
    let session = project.turn();
    project
        .write("test/a.js", SKIPPED)
        .sh("git checkout -qb mine; git commit -qam mine; git push -q origin mine");
    project.sh("cd ../theirs; git fetch -q; git merge -q --squash origin/mine; git commit -qm merged; git push -q");
    project.sh("git checkout -q main; git pull -q");
    session.stop().blocks("no-skips");
}

fn a_conflict_that_is_still_being_settled_blocks_nothing(storage: Storage) {
    for (before, during) in [
        ("git pull -q --rebase || true", "git checkout -q --ours .; git add -A"),
        ("git pull -q --no-rebase || true", "git merge --abort"),
        (
            "git fetch -q",
            "git cherry-pick origin/main || true; git checkout -q --theirs .; git add -A",
        ),
    ] {
        let project = shared(storage);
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

fn restore_keeps_a_colleagues_commit_that_arrived_after_the_finding(storage: Storage) {
    let project = shared(storage);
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

fn the_persons_commands_follow_a_session_into_its_worktree(storage: Storage) {
    let project = stored_as(storage);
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

fn a_pushed_or_amended_commit_is_the_agents(storage: Storage) {
    for script in [
        "git commit -qam mine; git push -q",
        "git commit -qam mine; git push -q; git pull -q",
        "git commit -qa --amend --no-edit",
        "git commit -qa --amend --no-edit; git push -qf",
        "git add -A; git update-ref HEAD $(git commit-tree -p HEAD -m mine $(git write-tree)); git push -q",
    ] {
        let project = shared(storage);
        project.sh("git commit -q --amend --no-edit --date=2020-01-01T00:00:00; git push -qf");
        let session = project.turn();
        project.write("test/a.js", SKIPPED).sh(script);
        assert!(session.stop().reason().contains("no-skips"), "{script}");
    }
}

fn a_commit_in_a_side_worktree_is_the_agents_however_it_arrives(storage: Storage) {
    let server = "git push -q origin side; cd ../theirs; git fetch -q";
    let back = "git push -q; cd - >/dev/null; git pull -q";
    for (cleanup, arrival) in [
        ("true", "git pull -q; git merge -q --no-edit side".to_owned()),
        ("git worktree remove ../side", "git merge -q side".to_owned()),
        ("true", "git pull -q; git merge -q --squash side; git commit -qm squashed".to_owned()),
        ("true", "git pull -q; git cherry-pick main..side".to_owned()),
        ("true", "git pull -q; git -C ../side rebase -q main; git merge -q side".to_owned()),
        ("true", format!("{server}; git merge -q --no-edit origin/side; {back}")),
        ("true", format!("{server}; git cherry-pick main..origin/side; {back}")),
        (
            "true",
            format!("{server}; git merge -q --squash origin/side; git commit -qm all; {back}"),
        ),
    ] {
        let project = shared(storage);
        let session = project.turn();
        project.sh("git worktree add -q ../side");
        for text in [
            LONG.replace("test('c", "test.skip('c"),
            LONG.replace("test('c');", "test.skip('c');\n// later"),
        ] {
            project.write("../side/test/long.js", text).sh("cd ../side; git commit -qam mine");
        }
        project.sh(cleanup);
        session.stop().is_silent();
        colleague_writes(&project, "test/long.js", &LONG.replace("test('a", "test.skip('a"));
        session.prompt("Merge it.");
        project.sh(&arrival);
        let reason = session.stop().reason();
        assert!(
            reason.contains("skip('c')") && !reason.contains("skip('a')"),
            "{arrival}\n{reason}"
        );
    }
}
