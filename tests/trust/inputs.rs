//! Whatever the hook is fed, it exits 0, tells the person, and calls nothing a pass.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::common::{NOTYET, Output, Project};
use crate::project;

#[test]
fn bad_input_gets_a_message_that_names_the_cause() {
    let project = project();
    for (input, cause) in [
        ("", "is empty"),
        ("{\"hook_event_name\": \"St", "not a valid JSON event"),
        ("[1]", "not a JSON object"),
        ("{}", "no `hook_event_name`"),
        (r#"{"hook_event_name": "Stop"}"#, "no `session_id`"),
        (r#"{"hook_event_name": 7}"#, "invalid type"),
        (
            r#"{"hook_event_name": "Lunch\u001b", "session_id": "s"}"#,
            "the event `Lunch\\u{1b}` is unknown",
        ),
    ] {
        project.hook(&[], input).tells("notyet: error").tells(cause).tells("Fix: ");
    }
    project.hook(&["--loud"], "{}").tells("unexpected argument '--loud'");
    project.hook(&["--host", "vim"], "{}").tells("invalid value 'vim'");
    project.notyet(&["chek"]).exits(2);
}

#[test]
fn byte_order_marks_half_an_emoji_and_an_open_stdin_are_no_obstacle() {
    let project = project();
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("tests");
    let event = session.stop_event(
        json!({"last_assistant_message": "NOTYET: cut HALF \u{1b}[2J", "extra": "HALF"}),
    );
    let mut hook = project.command(NOTYET).arg("hook").stdin(Stdio::piped()).spawn().unwrap();
    let mut still_open = hook.stdin.take().unwrap();
    write!(still_open, "\u{feff}\u{feff}{}", event.to_string().replace("HALF", r"\ud83d")).unwrap();
    Output::of_hook(hook).tells("handed over: cut \u{fffd}").tells("\\u{1b}[2J");
}

/// Resident memory cannot be capped portably, so the data segment is.
fn under_a_memory_cap(project: &Project, input: &str) -> Output {
    let mut capped = project.command("sh");
    capped
        .args(["-c", "ulimit -d 262144 2>/dev/null; exec \"$0\" hook", NOTYET])
        .env("RAYON_NUM_THREADS", "2");
    Output::of_hook(Project::feed(&mut capped, input.as_bytes()))
}

#[test]
fn the_stated_limits_hold_under_a_memory_cap() {
    let project = Project::new(
        "[check.loud]\nrun = 'head -c 400000000 /dev/zero; false'\n[check.old]\ngrep = 'Old'\nmax = 0",
        &[],
    );
    let session = project.turn();
    project.sh("dd if=/dev/zero of=huge bs=1 count=0 seek=300000000 2>&1");
    let saying = |megabytes: usize| {
        session
            .stop_event(json!({"last_assistant_message": "WORDS"}))
            .to_string()
            .replace("WORDS", &"x".repeat(megabytes << 20))
    };
    under_a_memory_cap(&project, &saying(4)).blocks("loud: ");
    under_a_memory_cap(&project, &saying(33)).tells("limit of 32 MiB");

    for (megabytes, limit) in [(2, "limit of 1 MiB"), (5, "limit of 4 MiB")] {
        let project = Project::new(&"#".repeat(megabytes << 20), &[]);
        let session = project.turn();
        under_a_memory_cap(&project, &session.stop_event(json!({})).to_string()).tells(limit);
    }
}

#[test]
fn state_is_private_and_no_name_reaches_outside_it() {
    let project =
        Project::new("[check.\"../../../../../../escaped $(x)\"]\nrun = 'echo out; false'", &[]);
    let mut session = project.session();
    session.id = "../../../../../escaped/\n".into();
    session.prompt("Go.");
    project.write("a", "secret");
    session.stop().blocks("notyet log '../../../../../../escaped $(x)'");
    assert_eq!(project.notyet(&["log", "../../../../../../escaped $(x)"]).stdout, "out\n");

    let state = project.state_dir();
    let found = project.sh(&format!("find '{}' -name '*escaped*'", project.scratch.display()));
    assert!(
        found.lines().count() >= 2
            && found.lines().all(|path| path.starts_with(state.to_str().unwrap())),
        "{found}"
    );
    for path in project.sh(&format!("find '{}'", state.display())).lines() {
        assert_eq!(std::fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn the_reason_stays_within_its_size_and_names_every_check() {
    for count in [3, 12, 40, 150] {
        let check =
            |n| format!("[check.c{n}]\ngrep = '.'\nmax = 0\nhint = '{}'\n", "é".repeat(400));
        let project = Project::new(&(0..count).map(check).collect::<String>(), &[]);
        let session = project.turn();
        project
            .write("a", (0..50).map(|n| format!("{n}{}\n", "日".repeat(99))).collect::<String>());
        let stop = session.stop();
        stop.blocks("NOTYET: <why>");
        (0..count).for_each(|n| _ = stop.blocks(&format!("c{n}")));
    }
}
