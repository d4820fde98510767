//! Each host's captured events, and its dialect of answer.

use serde_json::{Value, json};

use crate::common::{Output, Project};
use crate::outcomes;

/// Sends a captured event, moved to this project and session, with `fields` replaced.
fn send(project: &Project, arguments: &[&str], fixture: &str, fields: Value) -> Output {
    let path = format!("{}/tests/fixtures/events/{fixture}.json", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path)
        .unwrap()
        .replace("/home/user/project", json!(project.root).to_string().trim_matches('"'));
    let mut event: Value = serde_json::from_str(&text).unwrap();
    for (key, value) in event.as_object_mut().unwrap() {
        if ["session_id", "sessionId", "prompt_id"].contains(&key.as_str()) {
            *value = "one".into();
        }
    }
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    project.hook(arguments, event.to_string())
}

fn at(second: u32) -> String {
    format!("2027-01-02T12:00:{second:02}.000Z")
}

#[test]
fn claudes_events_are_understood() {
    let project = outcomes::project("attempts = 9");
    let send = |fixture: &str| send(&project, &[], &format!("claude-{fixture}"), json!({}));
    send("session_start_startup").briefs("its pass is reused");
    send("user_prompt_submit").tells("is in force");
    project.write("src/app", "bad");
    for quiet in [
        "subagent_stop",
        "session_end_exit",
        "pre_compact_auto",
        "stop_failure",
        "user_prompt_expansion",
        "config_change",
    ] {
        send(quiet).is_silent();
    }
    for deferred in ["stop_plan_mode", "stop_background_subagent"] {
        send(deferred).tells("deferred");
    }
    for (attempt, stop) in
        ["stop_first", "stop_active", "stop_background_shell", "stop_subdir", "stop_session_crons"]
            .iter()
            .enumerate()
    {
        project.write("src/app", stop);
        send(stop).blocks(&format!("attempt {} of 9", attempt + 1));
    }
}

#[test]
fn codex_gets_only_keys_that_it_knows_and_a_new_turn_id_starts_a_turn() {
    let project = outcomes::project("");
    let send = |fixture: &str, turn: &str| {
        send(
            &project,
            &[],
            &format!("codex-{fixture}"),
            json!({"turn_id": turn, "last_assistant_message": null}),
        )
    };
    for turn in ["first", "second"] {
        send("UserPromptSubmit", turn);
        project.write("src/app", turn);
        let stop = send("Stop", turn);
        stop.blocks("attempt 1 of 5").blocks("NOTYET");
        assert!(
            stop.json().as_object().unwrap().keys().all(|key| [
                "decision",
                "reason",
                "systemMessage"
            ]
            .contains(&key.as_str()))
        );
    }
    assert_eq!(project.status()["host"], "codex");
}

#[test]
fn geminis_echo_of_our_reason_starts_no_turn_and_old_words_hand_nothing_over() {
    let project = outcomes::project("");
    let send = |fixture: &str, fields| {
        send(&project, &["--host", "gemini"], &format!("gemini-{fixture}"), fields)
    };
    project.notyet(&["check"]).exits(0);
    send("SessionStart", json!({})).briefs("run `notyet check`. If you knowingly");
    send("BeforeAgent", json!({}));
    project.write("src/app", "bad");
    let reason =
        send("AfterAgent", json!({"timestamp": at(1), "prompt_response": "NOTYET: early"}))
            .blocks("attempt 1")
            .reason();
    send("BeforeAgent", json!({"prompt": reason})).is_silent();
    send("AfterAgent", json!({"timestamp": at(2), "prompt_response": "NOTYET: early\nDone."}))
        .blocks("attempt 2");
    send(
        "AfterAgent",
        json!({"timestamp": at(3), "prompt_response": "NOTYET: early\nDone.\nNOTYET: late"}),
    )
    .tells("handed over: late");
}

#[test]
fn copilots_two_registrations_count_once_and_stay_inside_its_cap() {
    let project = outcomes::project("attempts = 20");
    send(&project, &[], "copilot-claude-UserPromptSubmit", json!({}));
    send(&project, &["--host", "copilot"], "copilot-userPromptSubmitted", json!({}));
    send(&project, &[], "copilot-claude-SessionStart", json!({}))
        .briefs("notyet checks")
        .never_prints("NOTYET:")
        .never_prints("reused");
    project.write("src/app", "bad");
    send(&project, &[], "copilot-claude-Stop-subagent", json!({})).is_silent();
    for attempt in 1..=7 {
        project.write("src/app", attempt.to_string());
        let first = send(&project, &[], "copilot-claude-Stop", json!({"timestamp": at(attempt)}));
        first.blocks(&format!("attempt {attempt} of")).never_prints("NOTYET");
        let native = json!({"timestamp": 1_798_891_200_000 + u64::from(attempt) * 1000});
        assert_eq!(
            send(&project, &["--host", "copilot"], "copilot-agentStop", native).stdout,
            first.stdout
        );
        send(&project, &[], "copilot-claude-UserPromptSubmit", json!({"prompt": first.reason()}))
            .is_silent();
    }
    project.write("src/app", "last");
    let last = send(&project, &[], "copilot-claude-Stop", json!({"timestamp": at(9)})).json();
    assert_eq!(last["type"], "progress");
    assert!(last["message"].as_str().unwrap().contains("this host allows 7 blocks"), "{last}");
}

#[test]
fn cursor_gets_a_follow_up_only_for_a_completed_turn() {
    let project = outcomes::project("");
    project.write("src/app", "bad");
    send(&project, &[], "cursor-stop.docs", json!({"status": "aborted"})).is_silent();
    let answer = send(&project, &[], "cursor-stop.docs", json!({})).json();
    assert!(answer["followup_message"].as_str().unwrap().starts_with("Not yet:"), "{answer}");
    assert_eq!(answer.as_object().unwrap().len(), 1);
}
