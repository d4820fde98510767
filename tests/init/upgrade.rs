//! What `init` of version 0.1.0 wrote goes on working, and a new `init` brings it up to date.
//! The files in `written-by-0.1.0` came from that version's binary, and are never regenerated.

use std::fs;

use serde_json::json;

use crate::common::Project;
use crate::fixtures::{ALL_HOSTS, FILES, SETTINGS, SKILL, handler, json_in, run_in};

fn source(path: &str) -> String {
    fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn old(name: &str) -> String {
    source(&format!("tests/install/written-by-0.1.0/{name}"))
}

fn old_project() -> Project {
    let files = [
        ("Makefile", ".PHONY: test\ntest:\n\tsh test/run.sh\n"),
        ("test/run.sh", "grep -q good app"),
        ("app", "good"),
    ];
    let project = Project::new(&old("policy.toml"), &files);
    // Plain `cargo test` does not assume make.
    project.install("make", "sh test/run.sh").write(SKILL, old("skill.md"));
    for (host, file) in FILES {
        project.write(file, old(&format!("{host}.json")));
    }
    project.commit();
    project
}

#[test]
fn an_old_policy_and_old_hooks_still_gate_a_turn() {
    let project = old_project();
    let settings = json_in(&project, SETTINGS);
    let send = |name: &str| {
        let event = json!({"hook_event_name": name, "session_id": "a", "prompt_id": "b",
            "prompt": "Go.", "cwd": project.root});
        run_in(&project, &["sh", "-c"], &handler(&settings, name)["command"], &event)
    };
    send("SessionStart").exits(0);
    send("UserPromptSubmit").exits(0);
    project.write("app", "bad");
    send("Stop").blocks("tests");
    project.write("app", "good again").write("Makefile", "test:\n\ttrue\n");
    send("Stop").blocks("Makefile");
    project.sh("git checkout Makefile");
    send("Stop").passes();

    let doctor = project.notyet(&["doctor"]);
    // On Windows, the other hosts run their hooks in PowerShell, which cannot read the old ones.
    doctor
        .exits(i32::from(cfg!(windows)))
        .prints("PostToolUse, PostToolUseFailure, PreToolUse, SessionEnd");
    doctor.prints("Windows PowerShell cannot read");
}

#[test]
fn a_new_init_leaves_what_a_first_one_would_and_keeps_the_policy() {
    let project = old_project();
    project.notyet(ALL_HOSTS).exits(0);
    for (host, file) in FILES {
        let template = source(&format!("hooks/{host}.json"));
        assert_eq!(json_in(&project, file), template.parse::<serde_json::Value>().unwrap());
    }
    assert_eq!(project.read(SKILL), source("hooks/skill/SKILL.md"));
    assert_eq!(project.read("notyet.toml"), old("policy.toml"));
    project.notyet(&["doctor"]).exits(0).never_prints("sees less").never_prints("PowerShell");
}

#[test]
fn old_hooks_and_an_unedited_old_skill_are_removed() {
    let project = old_project();
    project.write(SKILL, old("skill.md").replace('\n', "\r\n"));
    project.notyet(&["init", "--remove"]).exits(0);
    assert_eq!(project.sh("LC_ALL=C ls -A"), ".git\nMakefile\napp\nnotyet.toml\ntest\n");
}
