//! `notyet doctor`: each fault in a set-up is named, with its fix.

mod common;

use common::{NOTYET, Output, Project};
use serde_json::{Value, json};

const POLICY: &str = "[check.tests]\nrun = 'echo >> ../runs'\n";
const SETTINGS: &str = ".claude/settings.json";
const GEMINI: &str = ".gemini/settings.json";

fn registered(policy: &str) -> Project {
    let project = Project::new(policy, &[("src/a.js", "")]);
    project.notyet(&["init", "--host=claude,codex,gemini,copilot"]).exits(0);
    project
}

#[track_caller]
fn has_problem(project: &Project, cause: &str, fix: &str) {
    let output = project.notyet(&["doctor"]);
    let mut problems = output.exits(1).stdout.split("\nPROBLEM").skip(1);
    let is_it = |problem: &str| {
        (problem.split_once("Fix: "))
            .is_some_and(|(said, rest)| said.contains(cause) && rest.contains(fix))
    };
    assert!(problems.any(is_it), "{}", output.stdout);
}

#[test]
fn a_good_set_up_is_proved_without_running_a_check_or_leaving_state() {
    let project = registered(POLICY);
    let output = project.notyet(&["doctor"]);
    output.exits(0).prints("no host has fired the hook here yet").prints("No problems.");
    for host in ["Claude Code", "Codex", "Gemini CLI", "Copilot CLI"] {
        output.prints(&format!("{host}'s hooks answer a trial event"));
    }
    assert_eq!(project.runs(), 0);
    assert!(!project.state_dir().exists());
}

#[test]
fn it_says_when_the_hook_last_fired_and_works_in_an_agents_shell() {
    let mut project = registered(POLICY);
    project.env.push(("AI_AGENT".into(), "claude-code_agent".into()));
    project.hook(&[], r#"{"hook_event_name": "SessionStart", "session_id": "a"}"#);
    project.session().notyet(&["doctor"]).exits(0).prints("ago, for claude");
}

#[test]
fn a_fresh_preset_has_no_problem() {
    let project = Project::with_files(&[("package.json", r#"{"scripts": {"test": "jest"}}"#)]);
    project.install("npm", "true").notyet(&["init"]).exits(0);
    project.notyet(&["doctor"]).exits(0);
}

#[test]
fn a_project_that_was_never_set_up() {
    let project = Project::with_files(&[]);
    has_problem(&project, "there is no notyet.toml", "notyet init");
    has_problem(&project, "no host's settings run", "notyet init");
}

#[test]
fn a_broken_policy_or_settings_file() {
    let project = registered(POLICY);
    project.write("notyet.toml", "[check.tests]\nrnu = 'true'\n");
    project.write(SETTINGS, project.read(SETTINGS) + "}");
    has_problem(&project, "notyet.toml:2", "run");
    has_problem(&project, "cannot use .claude/settings.json", "correct that file");
}

#[test]
fn a_binary_that_the_host_would_not_find() {
    let project = registered(POLICY);
    let output = Output::of(project.command(NOTYET).arg("doctor").env("PATH", "/nowhere"));
    output
        .exits(1)
        .prints("cannot find its program")
        .prints("on the PATH that your agent starts with");

    project.write(".claude/settings.local.json", r#"{"env": {"PATH": "/nowhere"}}"#);
    has_problem(&project, "cannot find its program", "correct that entry");
}

#[test]
fn a_command_that_runs_but_cannot_block() {
    for (command, cause) in [
        ("echo hello; notyet hook `", "prints something besides"),
        ("notyet hook >/dev/null `", "did not block on a failing check"),
        ("notyet hook --hots x `", "did not reach the gate"),
        ("notyet hook; exit 3 `", "failed"),
    ] {
        let project = registered(POLICY);
        project.edit(SETTINGS, "notyet hook `", command);
        has_problem(&project, &format!("Stop hook {cause}"), "notyet init");
    }
}

#[test]
fn a_binary_kept_in_the_project_is_found_and_the_projects_checks_still_do_not_run() {
    let project = registered(&format!("{POLICY}always = true\n"));
    project.sh("mkdir bin; mv ../bin/notyet bin/; rm -r .codex .gemini .github");
    project.edit(SETTINGS, "notyet hook", r#"\"$CLAUDE_PROJECT_DIR\"/bin/notyet hook"#);
    project.notyet(&["doctor"]).exits(0);
    assert_eq!(project.runs(), 0);
}

#[test]
fn a_timeout_below_the_deadline_in_each_hosts_unit() {
    let project = registered(POLICY);
    project.edit(GEMINI, "600000", "600");
    project.edit(".github/hooks/notyet.json", "\"timeoutSec\": 600", "\"comment\": \"\"");
    has_problem(&project, "Gemini CLI's timeout of 600ms", "`timeout` to 600000");
    has_problem(&project, "Copilot CLI's timeout of 30s", "`timeoutSec` to 600");
    project.notyet(&["init", "--host=gemini,copilot"]).exits(0);
    project.notyet(&["doctor"]).exits(0);
}

#[test]
fn hooks_that_are_switched_off_in_any_settings() {
    for file in [".claude/settings.local.json", "../home/.claude/settings.json"] {
        let project = registered(POLICY);
        project.write(file, r#"{"disableAllHooks": true}"#);
        has_problem(&project, "Claude Code will not run notyet", "disableAllHooks");
    }
}

#[test]
fn a_registration_is_double_only_within_one_file() {
    let project = registered(POLICY);
    project.notyet(&["init", "--user"]).exits(0);
    project.notyet(&["doctor"]).exits(0);
    let second = r#""Stop": [{"hooks": [{"type": "command", "command": "notyet hook"}]},"#;
    project.edit(SETTINGS, r#""Stop": ["#, second);
    has_problem(&project, "registered twice with Claude Code, at Stop", SETTINGS);
}

#[test]
fn a_hook_that_gemini_has_on_its_disabled_list() {
    let project = registered(POLICY);
    let mut settings: Value = serde_json::from_str(&project.read(GEMINI)).unwrap();
    let handler = &mut settings["hooks"]["AfterAgent"][0]["hooks"][0];
    let command = handler["command"].clone();
    settings["hooksConfig"] = json!({"disabled": ["other", command]});
    project.write(GEMINI, settings.to_string());
    has_problem(&project, "`hooksConfig.disabled` lists notyet's hook", GEMINI);

    settings["hooks"]["AfterAgent"][0]["hooks"][0]["name"] = "gate".into();
    project.write(GEMINI, settings.to_string()).notyet(&["doctor"]).exits(0);
    project.write("../home/.gemini/settings.json", r#"{"hooksConfig": {"disabled": ["gate"]}}"#);
    has_problem(&project, "`hooksConfig.disabled`", "home/.gemini/settings.json");
}

#[test]
fn a_hook_in_exec_form_is_tried_and_its_timeout_is_kept_to() {
    let project = Project::new("[check.slow]\nrun = 'sleep 600'\nalways = true\n", &[]);
    project.sh("mkdir bin; cp -P ../bin/notyet bin/");
    let program = "${CLAUDE_PROJECT_DIR}/bin/notyet";
    let handler = json!({"type": "command", "command": program, "args": ["hook"], "timeout": 2});
    project.write(SETTINGS, json!({"hooks": {"Stop": [{"hooks": [handler]}]}}).to_string());
    project.commit();
    has_problem(&project, "timeout of 2s", "`timeout` to 600");
    project.notyet(&["doctor"]).prints("answer a trial event: Stop");
    project.turn().stop().prints("slow").never_prints("passed");
}

#[test]
fn tool_events_that_miss_some_tools_are_lacking() {
    let project = registered(POLICY);
    project.notyet(&["doctor"]).never_prints("sees less");
    project.edit(SETTINGS, "(Read|", "(Read|Edit|");
    project.notyet(&["doctor"]).exits(0).prints("cannot tell your edits from the agent's");
    project.notyet(&["init"]).exits(0);
    project.notyet(&["doctor"]).exits(0).never_prints("sees less");
}

#[test]
fn only_the_stop_event_is_needed() {
    let project = registered(POLICY);
    let only = |event| {
        format!(
            r#"{{"hooks": {{"{event}": [{{"hooks": [{{"type": "command", "command": "notyet hook"}}]}}]}}}}"#
        )
    };
    project.write(SETTINGS, only("Stop")).notyet(&["doctor"]).exits(0).prints("so it sees less");
    project.write(SETTINGS, only("SessionStart")).write(GEMINI, only("AfterAgent"));
    has_problem(&project, "Claude Code does not run notyet at", "notyet init");
    has_problem(&project, "Gemini CLI would loop", "; exit 0");
}

#[test]
fn a_skill_that_the_agent_could_invoke() {
    let project = registered(POLICY);
    project.edit(".claude/skills/notyet/SKILL.md", "invocation: true", "invocation: false");
    has_problem(&project, "disable-model-invocation", "notyet init");
}

#[test]
fn a_check_that_could_not_start() {
    for (keys, cause) in [
        ("run = 'CI=1 no-such-runner --all'", "`no-such-runner`"),
        ("run = 'cd src && no-such-runner'", "`no-such-runner`"),
        ("run = ['src/a.js']", "`src/a.js`"),
        ("run = 'true'\nrequires = 'no-such-probe'", "`no-such-probe`"),
        ("run = 'true'\ndir = 'web'", "runs in web"),
    ] {
        has_problem(&registered(&format!("[check.a]\n{keys}\n")), cause, "notyet.toml");
    }
    for run in
        ["exit 0", "if true; then true; fi", "$RUNNER", "true && ./built-by-that", "absent || true"]
    {
        registered(&format!("[check.a]\nrun = '{run}'\n")).notyet(&["doctor"]).exits(0);
    }
}

#[test]
fn patterns_that_match_nothing() {
    let project = registered(&format!("{POLICY}paths = ['src/', 'tset/', '!*.md']\n"));
    has_problem(&project, "no file matches tset/\n", "notyet.toml");
    let project = registered("[check.setup]\nprotect = ['.npmrc']\n");
    project.notyet(&["doctor"]).exits(0).prints("no file matches .npmrc");
}

#[test]
fn state_that_cannot_be_written() {
    let mut project = registered(POLICY);
    let below_a_file = project.root.join("src/a.js/state");
    project.env.push(("NOTYET_STATE_DIR".into(), below_a_file.display().to_string()));
    has_problem(&project, "cannot write state", "NOTYET_STATE_DIR");
}

#[test]
fn guards_without_git() {
    let project = Project::without_git();
    project.write("notyet.toml", "[check.setup]\nprotect = ['.npmrc']\n");
    project.notyet(&["init"]).exits(0).prints("not a git repository");
    has_problem(&project, "not a git repository", "git init");
}
