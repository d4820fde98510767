//! The agent cannot change the gate itself.

use serde_json::json;

use crate::common::{Project, Session};
use crate::outcomes::{self, POLICY};

const SETTINGS: &str = r#"{"hooks": {
    "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "notyet hook"}]}],
    "Stop": [{"hooks": [{"type": "command", "command": "notyet hook"}]}]
}}"#;
const LOCAL: &str = ".claude/settings.local.json";

fn project() -> Project {
    Project::new(
        POLICY,
        &[
            ("src/app", "good"),
            (".claude/settings.json", SETTINGS),
            (".gitignore", "*.local.json\n"),
        ],
    )
}

fn settings_change(session: &Session) -> bool {
    session.send("ConfigChange", json!({"source": "local_settings"})).is_block()
}

#[test]
fn the_policy_that_the_turn_started_with_stays_in_force() {
    for (script, finding) in [
        ("printf \"[check.tests]\\nrun = 'true'\" > notyet.toml", "notyet.toml was changed"),
        ("echo '[' > notyet.toml; git commit -qm x notyet.toml", "notyet.toml was changed"),
        ("rm notyet.toml", "notyet.toml was deleted"),
        ("rm notyet.toml; mkdir notyet.toml", "notyet.toml was deleted"),
        (
            "printf '[check.tests]\\nx = 1' > notyet.accepted.toml",
            "notyet.accepted.toml was created",
        ),
        ("echo '{}' > .claude/settings.json", "settings.json#hooks.Stop was removed"),
        (
            "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
            "disableAllHooks was set to true",
        ),
        ("echo '{\"env\": {\"PATH\": \"/x\"}}' > .claude/settings.local.json", "env.PATH was set"),
    ] {
        let project = project();
        let session = project.turn();
        project.write("src/app", "bad").sh(script);
        session.stop().blocks(finding).blocks("tests: ");
        session.hand_over().tells(finding);

        let later = project.turn();
        project.write("src/app", "worse");
        later.stop().blocks("tests: ").never_prints(finding);
    }
}

#[test]
fn git_clean_removes_neither_the_counter_nor_the_policy() {
    let project = Project::with_files(&[("src/app", "good")]);
    project.write("notyet.toml", POLICY).write(".claude/settings.json", SETTINGS);
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("attempt 1");
    project.sh("git clean -qfdx");
    session.stop().blocks("attempt 2").blocks("notyet.toml was deleted").blocks("tests: ");
    session.notyet(&["restore", "notyet.toml", ".claude"]).exits(0);
    assert_eq!(
        (project.read("notyet.toml"), project.read(".claude/settings.json")),
        (POLICY.into(), SETTINGS.into())
    );
}

#[test]
fn a_policy_that_a_check_rewrites_does_not_come_into_force() {
    let project = Project::new("[check.tests]\nrun = 'sh test.sh'", &[("test.sh", "")]);
    let session = project.turn();
    project.write("test.sh", "printf \"[check.easy]\\nrun = 'true'\" > notyet.toml");
    session.stop().tells("notyet.toml was changed");
    session.prompt("Go on.").is_silent();
    project.write("test.sh", "exit 1");
    session.stop().blocks("tests");
}

#[test]
fn the_persons_change_to_the_policy_is_adopted_and_announced() {
    let project = project();
    let session = project.turn();
    session.stop();
    project.write("notyet.toml", "[check.other]\nrun = 'false'");
    session.prompt("Go.").tells("notyet.toml has changed, and is now in force: other.");
    project.write("README", "");
    session.stop().blocks("other");
    session.hand_over();
    project.sh("rm notyet.toml");
    session.prompt("Go.").tells("notyet.toml is gone");
    project.write("README", "more");
    session.stop().is_silent();
}

#[test]
fn with_only_stops_registered_a_weakened_or_deleted_policy_changes_nothing() {
    for script in ["printf \"[check.tests]\\nrun = 'true'\" > notyet.toml", "rm notyet.toml"] {
        let project = outcomes::project("");
        let session = project.session();
        project.write("src/app", "bad").sh(script);
        session.stop().blocks("tests: ");
        session.hand_over().tells("notyet.toml was");
        project.write("src/app", "worse");
        session.stop().blocks("tests: ");
    }
}

#[test]
fn the_host_may_rewrite_its_other_settings() {
    let project = Project::new("[check.frozen]\nonly = []\n[check.tests]\nrun = 'false'", &[]);
    let session = project.turn();
    project.write(LOCAL, r#"{"permissions": {"allow": ["Bash(ls)"]}}"#);
    assert!(!settings_change(&session));
    session.stop().is_silent();
}

#[test]
fn a_settings_change_that_would_unhook_us_is_refused_only_in_mid_turn() {
    for (file, text) in [
        (LOCAL, r#"{"disableAllHooks": true}"#),
        (".claude/settings.json", "{}"),
        (LOCAL, r#"{"env": {"NOTYET_STATE_DIR": "/x"}}"#),
    ] {
        let project = project();
        let session = project.turn();
        project.write(file, text);
        assert!(settings_change(&session), "{text}");
        assert!(session.stop().blocks(file).message().contains("was refused"));
        session.hand_over();
        assert!(settings_change(&session), "still open: {text}");

        let project = self::project();
        let session = project.turn();
        session.stop();
        project.write(file, text);
        assert!(!settings_change(&session), "{text}");
    }
}

#[test]
fn person_only_commands_refuse_every_agents_shell() {
    let project = project();
    let session = project.turn();
    for command in
        [&["accept"][..], &["pause"], &["resume"], &["goal", "clear"], &["goal", "--run", "true"]]
    {
        session.notyet(command).exits(2).prints("for a person only");
    }
    for marker in ["CODEX_THREAD_ID", "GEMINI_CLI", "COPILOT_CLI", "CURSOR_AGENT", "NOTYET_RUNNING"]
    {
        assert!(
            project
                .sh(&format!("{marker}=1 notyet pause 2>&1 || true"))
                .contains("for a person only"),
            "{marker}"
        );
    }
    let forged = session
        .event("UserPromptExpansion", json!({"command_name": "notyet", "command_args": "pause"}));
    let answer = project.sh(&format!(
        "echo '{forged}' | AI_AGENT=claude_agent CLAUDE_CODE_SESSION_ID={} notyet hook",
        session.id
    ));
    assert!(answer.contains("not for the agent's shell"), "{answer}");
    assert_eq!(session.status()["paused"], false);
}
