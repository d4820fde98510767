//! Hook commands and permissions: the user's own are kept, and ours run in every host's shell.

use serde_json::{Value, json};

use crate::common::Project;
use crate::fixtures::{
    ALL_HOSTS, FILES, POLICY, SETTINGS, handler, json_in, run_in, with_stop_hook,
};

#[test]
fn removal_keeps_the_users_half_of_a_command() {
    for (command, rest) in [
        ("notyet hook; afplay done.wav", "afplay done.wav"),
        ("make fmt && notyet hook || true", "make fmt"),
    ] {
        let settings = with_stop_hook(&json!({"type": "command", "command": command}));
        let project = Project::new(POLICY, &[(SETTINGS, &settings)]);
        project.notyet(&["init"]).exits(0);
        assert_eq!(handler(&json_in(&project, SETTINGS), "Stop")["command"], command);
        project.notyet(&["init", "--remove"]).exits(0).never_prints("still registered");
        assert_eq!(handler(&json_in(&project, SETTINGS), "Stop")["command"], rest);
    }
}

#[test]
fn a_command_that_cannot_be_cut_is_left_and_named() {
    let settings = with_stop_hook(&json!({"command": "notyet hook | tee -a hooks.log"}));
    let project = Project::new(POLICY, &[(SETTINGS, &settings)]);
    let output = project.notyet(&["init", "--remove"]);
    output.exits(0).prints("still registered in .claude/settings.json").prints("by hand");
    assert_eq!(project.read(SETTINGS), settings);
}

#[test]
fn a_hook_in_exec_form_is_completed_not_doubled() {
    let own = json!({"type": "command", "command": "/opt/my tools/notyet", "args": ["hook"]});
    let project = Project::new(POLICY, &[(SETTINGS, &with_stop_hook(&own))]);
    project.notyet(&["init"]).exits(0);
    let mut completed = own;
    completed["timeout"] = 600.into();
    assert_eq!(json_in(&project, SETTINGS)["hooks"]["Stop"], json!([{"hooks": [completed]}]));
    project.notyet(&["init", "--remove"]).exits(0);
    assert_eq!(json_in(&project, SETTINGS), json!({}));
}

#[test]
fn only_the_plain_check_is_allowed_and_the_users_permissions_stay() {
    let allowed = |project: &Project| json_in(project, SETTINGS)["permissions"]["allow"].take();
    let project = Project::new(POLICY, &[]);
    project.write(SETTINGS, r#"{"permissions": {"allow": ["Bash(ls)"], "deny": []}}"#);
    project.notyet(&["init"]).exits(0);
    let ours = json!(["Bash(ls)", "Bash(notyet check)", "PowerShell(notyet check)"]);
    assert_eq!(allowed(&project), ours);
    project.notyet(&["init", "--remove"]).exits(0);
    assert_eq!(allowed(&project), json!(["Bash(ls)"]));

    project.write(SETTINGS, r#"{"permissions": {"allow": ["Bash(notyet check)"]}}"#).commit();
    for command in [&["init"][..], &["init", "--remove"], &["init", "--remove"]] {
        project.notyet(command).exits(0);
    }
    assert_eq!(allowed(&project), json!(["Bash(notyet check)"]));

    project.write(SETTINGS, r#"{"permissions": {"allow": "all"}}"#);
    project.notyet(&["init"]).exits(2).prints("`permissions.allow` is not a list");
}

/// Each host's stop hook blocks in this shell. With no binary, no hook blocks or denies a tool.
fn assert_hooks_work_in(shell: &[&str], key: &str) {
    let project = Project::new("[check.tests]\nrun = 'false'\nalways = true\n", &[]);
    project.notyet(ALL_HOSTS).exits(0);
    let command = |handler: &Value| handler.get(key).unwrap_or(&handler["command"]).clone();
    let mut hooks = Vec::new();
    for (host, file) in FILES {
        let settings = json_in(&project, file);
        for name in settings["hooks"].as_object().unwrap().keys() {
            let event = json!({"hook_event_name": name, "session_id": host, "cwd": project.root});
            hooks.push((name.clone(), command(&handler(&settings, name)), event));
        }
    }
    let is_stop = |name: &str| matches!(name, "Stop" | "AfterAgent");
    for (_, command, event) in hooks.iter().filter(|(name, ..)| is_stop(name)) {
        assert!(run_in(&project, shell, command, event).exits(0).is_block(), "{command}");
    }
    project.sh("rm ../bin/notyet");
    hooks.dedup_by_key(|(_, command, _)| command.clone());
    for (name, command, event) in &hooks {
        let output = run_in(&project, shell, command, event);
        let must_succeed = name.contains("ToolUse");
        assert!(output.code == Some(0) || output.code == Some(1) && !must_succeed, "{output:?}");
        assert!(!output.is_block());
    }
}

#[test]
fn the_hooks_work_in_sh() {
    assert_hooks_work_in(&["sh", "-c"], "command");
}

/// PowerShell 7 reads `||` and `&&`, which 5.1 does not, so its tokens are looked at too.
#[test]
#[ignore = "needs .ci/runners"]
fn the_hooks_work_in_powershell_and_use_no_operator_that_version_5_lacks() {
    let pwsh = crate::common::runners().join("powershell/bin/pwsh");
    let shell = ["env", "POWERSHELL_TELEMETRY_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"];
    let shell = [&shell[..], &[pwsh.to_str().unwrap(), "-NoProfile", "-Command"]].concat();
    assert_hooks_work_in(&shell, "commandWindows");

    let project = Project::new(POLICY, &[]);
    project.notyet(ALL_HOSTS).exits(0);
    let mut commands = Vec::new();
    for (_, file) in FILES {
        let settings = json_in(&project, file);
        for name in settings["hooks"].as_object().unwrap().keys() {
            let handler = handler(&settings, name);
            commands.push(handler.get("commandWindows").unwrap_or(&handler["command"]).clone());
        }
    }
    let script = "[Console]::In.ReadToEnd() | ConvertFrom-Json | ForEach-Object { $tokens = $null; \
        [void][Management.Automation.Language.Parser]::ParseInput($_, [ref]$tokens, [ref]$null); \
        $tokens.Kind }";
    let kinds = run_in(&project, &shell, &script.into(), &commands.into());
    kinds.exits(0).prints("Comment").never_prints("OrOr").never_prints("AndAnd");
}
