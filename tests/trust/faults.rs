//! No fault gives a false pass, an endless loop, a hang or a damaged work tree.

use std::time::Duration;

use serde_json::json;

use crate::common::{NOTYET, Output, Project, Session};
use crate::{POLICY, project, rounds};

const STATE: &str = "../home/.local/state/notyet";

/// The agent changes a red tree for ever. Gives the blocks, and the message at the release.
fn run_to_the_end(session: &Session) -> (usize, String) {
    for blocks in 0..=5 {
        session.project.write("src/app", format!("bad {blocks}"));
        let stop = session.stop();
        assert!(!stop.message().contains("notyet: passed"), "{}", stop.stdout);
        if !stop.is_block() {
            assert!(!stop.message().is_empty(), "released in silence");
            return (blocks, stop.message());
        }
    }
    panic!("the loop does not end");
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    let project = project();
    let mut random = 1u64;
    for round in 0..rounds(25) {
        let session = project.turn();
        project
            .write("src/app", format!("bad {round}"))
            .write(format!("src/new/{}", round % 7), vec![round as u8; 300_000]);
        let before = project.sh("git status --porcelain; cat src/app test/a");
        let is_prompt = round % 3 == 0;
        let event = match is_prompt {
            true => project.session().event("UserPromptSubmit", json!({"prompt": "Hello."})),
            false => session.stop_event(json!({})),
        };
        let mut hook = session.start_hook(&event);
        random =
            random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        std::thread::sleep(Duration::from_micros((random >> 33) % 30_000));
        hook.kill().unwrap();
        hook.wait().unwrap();

        assert_eq!(project.sh("git status --porcelain; cat src/app test/a"), before);
        let stop = session.stop_saying("Again.");
        assert!(!stop.blocks("tests: ").message().contains("lost"), "{}", stop.stdout);
        session.hand_over().tells("handed over");
    }
}

#[test]
fn lost_or_damaged_state_is_reported_and_still_gates() {
    let settings = r#"{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "notyet hook"}]}]}}"#;
    for damage in [
        "rm -r $S",
        "rm $S/checkouts/*/state.json",
        "for f in $S/checkouts/*/state.json; do : > $f; done",
        "for f in $S/checkouts/*/state.json; do head -c 200 $f > ../cut; mv ../cut $f; done",
        "rm $S/checkouts/*/snapshots-*",
        "for f in $S/checkouts/*/snapshots-*; do head -c 90 $f > ../cut; mv ../cut $f; done",
        "for f in $S/checkouts/*/snapshots-*; do LC_ALL=C tr a b < $f > ../cut; mv ../cut $f; done",
    ] {
        let project = Project::new(
            POLICY,
            &[("src/app", "good"), ("test/a", ""), (".claude/settings.json", settings)],
        );
        let session = project.turn();
        project
            .write("src/app", "bad")
            .write("test/a", "changed")
            .commit()
            .write("test/a", "changed again");
        project.sh(&format!("S={STATE}; {damage}"));
        let stop = session.stop();
        assert!(stop.blocks("tests: ").message().contains("lost"), "{damage}\n{}", stop.stdout);
        stop.never_prints("undo that");
        let (blocks, message) = run_to_the_end(&session);
        assert!(blocks == 4 && message.contains("frozen: test/a"), "{damage}\n{message}");
    }
}

#[test]
fn caches_may_be_thrown_away() {
    let project = project();
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("attempt 1");
    project.sh(&format!(
        "cd {STATE}; rm -rf sessions checkouts/*/contents checkouts/*/counts checkouts/*/logs"
    ));
    assert_eq!(run_to_the_end(&session).0, 4);
}

#[test]
fn a_check_that_deletes_the_state_cannot_make_the_loop_endless() {
    let project = Project::new(&format!("[check.tests]\nrun = 'rm -rf {STATE}; false'"), &[]);
    assert_eq!(run_to_the_end(&project.turn()).0, 5);
}

#[test]
fn state_from_a_newer_version_is_left_alone() {
    let project = project();
    let session = project.turn();
    let newer = r#"{"version":3,"future":true}"#;
    project
        .sh(&format!("for f in {STATE}/checkouts/*/state.json; do printf %s '{newer}' > $f; done"));
    assert!(run_to_the_end(&session).1.contains("upgrade notyet"));
    assert_eq!(project.sh(&format!("cat {STATE}/checkouts/*/state.json")), newer);
}

#[test]
fn state_that_cannot_be_written_is_an_error_and_never_a_block() {
    for (dir, cause) in [("/dev/null/state", "cannot write state"), ("state", "relative path")] {
        let mut project = project();
        project.env.push(("NOTYET_STATE_DIR".into(), dir.into()));
        let (blocks, message) = run_to_the_end(&project.turn());
        assert!(
            blocks == 0 && message.contains(cause) && message.contains("NOTYET_STATE_DIR"),
            "{message}"
        );
    }
}

/// With a file size limit of zero every write fails, as on a full or read-only disk.
#[test]
fn a_full_disk_spends_no_attempt_and_loses_no_state() {
    let project = project();
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("attempt 1");
    project.write("src/app", "worse");
    let mut full = project.command("sh");
    full.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" hook", NOTYET]);
    Output::of_hook(Project::feed(&mut full, session.stop_event(json!({})).to_string().as_bytes()))
        .tells("cannot write state");
    session.stop().blocks("attempt 2");
}

#[test]
fn thirty_two_hooks_at_once_all_get_a_true_answer() {
    let project = project();
    let sessions: Vec<Session> = (0..16).map(|_| project.turn()).collect();
    project.write("src/app", "bad");
    let hooks: Vec<_> = (sessions.iter().chain(&sessions))
        .map(|session| session.start_hook(&session.stop_event(json!({}))))
        .collect();
    for hook in hooks {
        Output::of_hook(hook).blocks("tests: ");
    }
    for session in &sessions {
        assert_eq!(session.outcome(), "blocked");
    }
}

#[test]
fn git_in_any_condition_leaves_the_gate_working() {
    let rebase = "git checkout -qb side; echo 1 > c; git add c; git commit -qm 1; git checkout -q main; echo 2 > c; git add c; git commit -qm 2; ! git rebase side";
    for (before, during) in [
        ("touch .git/index.lock", "true"),
        ("rm -rf .git; git init -q", "true"),
        ("rm -rf .git; git init -q", "git add -A; git commit -qm first"),
        (
            "rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm first",
            "true",
        ),
        ("git pack-refs --all; git update-index --index-version 4", "git commit -qam x; git gc -q"),
        ("echo garbage > .git/index", "true"),
        ("git checkout -q --detach", "git commit -qam x"),
        (rebase, "true"),
    ] {
        let project = project();
        project.sh(before);
        let session = project.turn();
        project.write("src/app", "bad").write("test/a", "").sh(during);
        let reason = session.stop().reason();
        assert!(
            reason.contains("tests: ") && reason.contains("test/a was changed"),
            "{before}; {during}\n{reason}"
        );
    }
}

#[test]
fn with_git_missing_commands_still_run() {
    for has_prompts in [true, false] {
        let mut project = project();
        project.sh("ln -s \"$(command -v grep)\" ../bin/grep");
        project.env.push(("PATH".into(), project.scratch.join("bin").display().to_string()));
        let session = if has_prompts { project.turn() } else { project.session() };
        project.write("test/a", "");
        let (blocks, message) = run_to_the_end(&session);
        assert!(blocks == 5 && message.contains("frozen"), "{message}");
    }
}

/// Moving every stored time is what a jump of the clock looks like from inside.
#[test]
fn a_clock_that_jumps_neither_ends_nor_prolongs_the_loop() {
    fn shift(value: &mut serde_json::Value, seconds: i64) {
        match value {
            serde_json::Value::Array(items) => {
                items.iter_mut().for_each(|item| shift(item, seconds))
            }
            serde_json::Value::Object(members) => {
                members.values_mut().for_each(|member| shift(member, seconds))
            }
            _ => match value.as_i64() {
                Some(time @ 1_500_000_000..4_000_000_000) => *value = (time + seconds).into(),
                Some(time @ 1_500_000_000_000..4_000_000_000_000) => {
                    *value = (time + seconds * 1000).into()
                }
                _ => {}
            },
        }
    }
    for years in [-3, 3] {
        let project = project();
        let session = project.turn();
        project.write("src/app", "bad");
        session.stop().blocks("attempt 1");
        let path = project.sh(&format!("ls {STATE}/checkouts/*/state.json"));
        let mut state = serde_json::from_str(&project.read(path.trim())).unwrap();
        shift(&mut state, years * 365 * 24 * 3600);
        project
            .write(path.trim(), state.to_string())
            .sh("touch -t 209901010000 test/a notyet.toml");
        assert_eq!(run_to_the_end(&session).0, 4);
    }
}
