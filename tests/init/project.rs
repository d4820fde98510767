//! The set-up for a team, in the project's own files.

use std::fs;

use serde_json::json;

use crate::common::{NOTYET, Output, Project};
use crate::fixtures::{ALL_HOSTS, FILES, POLICY, SETTINGS, SKILL, changes, json_in};

const WITH_OTHER_HOOKS: &str = r#"{
    "permissions": { "allow": ["Bash(ls)"] },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say done" }] }
        ],
        "PreToolUse": []
    },
    "model": "café"
}
"#;

#[test]
fn a_first_run_writes_a_policy_and_says_what_comes_next() {
    let project = Project::with_files(&[("Cargo.toml", "[package]\n")]);
    project.install("cargo", "true");
    insta::assert_snapshot!(project.notyet(&["init"]).exits(0).stdout, @r"
    Wrote notyet.toml (cargo)
    Wrote .claude/settings.json (the hooks for Claude Code)
    Wrote .claude/skills/notyet/SKILL.md (the /notyet command)

    Claude Code: start it in the project's root and trust the folder. Started in a subfolder, it skips these hooks.

    Next: run `notyet check` to try the checks and `notyet doctor` to try the hooks, then commit these files.
    ");
    project.commit().notyet(&["check"]).exits(0);
}

#[test]
fn fresh_settings_are_the_templates_and_a_second_run_changes_nothing() {
    let project = Project::new(POLICY, &[]);
    project.notyet(ALL_HOSTS).exits(0).prints("Kept notyet.toml").prints("approve each hook");
    for (host, file) in FILES {
        let template = format!("{}/hooks/{host}.json", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(project.read(file), fs::read_to_string(template).unwrap());
    }
    assert_eq!(project.read("notyet.toml"), POLICY);
    project.commit().notyet(ALL_HOSTS).exits(0).never_prints("Wrote").never_prints("Updated");
    assert_eq!(changes(&project), "");
}

#[test]
fn the_stop_timeout_follows_the_deadline_in_each_hosts_unit() {
    let project = Project::new(POLICY, &[]);
    project.notyet(ALL_HOSTS).exits(0);
    project.write("notyet.toml", format!("[limits]\ndeadline = '20m'\n{POLICY}"));
    project.notyet(ALL_HOSTS).exits(0);
    // A longer timeout does no harm, and may be the user's own choice.
    project.write("notyet.toml", POLICY).notyet(ALL_HOSTS).exits(0);
    let [claude, codex, gemini, copilot] =
        FILES.map(|(_, file)| json_in(&project, file)["hooks"].take());
    assert_eq!(claude["Stop"][0]["hooks"][0]["timeout"], 1260);
    assert_eq!(claude["UserPromptExpansion"][0]["hooks"][0]["timeout"], 1260);
    assert_eq!(claude["PreToolUse"][0]["hooks"][0]["timeout"], 20);
    assert_eq!(codex["Stop"][0]["hooks"][0]["timeout"], 1260);
    assert_eq!(gemini["AfterAgent"][0]["hooks"][0]["timeout"], 1_260_000);
    assert_eq!(copilot["Stop"][0]["timeoutSec"], 1260);
}

#[test]
fn settings_keep_their_layout_and_come_back_byte_for_byte() {
    for original in [
        WITH_OTHER_HOOKS.to_owned(),
        WITH_OTHER_HOOKS.replace('\n', "\r\n"),
        WITH_OTHER_HOOKS.replace("    ", "\t"),
        WITH_OTHER_HOOKS.replace("    ", "").replace('\n', ""),
        format!("\u{feff}{}", WITH_OTHER_HOOKS.trim_end()),
        r#"{"model":"a"}"#.to_owned(),
        "{\n  \"model\": \"a\"\n\n}\n\n".to_owned(),
        "{}".to_owned(),
        "{ \"hooks\": { \"Stop\": [] } }".to_owned(),
        String::new(),
        "{\n}\n".to_owned(),
    ] {
        let project = Project::new(POLICY, &[(SETTINGS, &original)]);
        project.notyet(&["init"]).exits(0);
        let edited = project.read(SETTINGS);
        let stops = json_in(&project, SETTINGS)["hooks"]["Stop"].to_string();
        assert!(stops.contains("notyet hook"), "{edited}");
        assert_eq!(stops.contains("say done"), original.contains("say done"));
        assert!(
            !original.contains('\r') || !edited.replace("\r\n", "").contains('\n'),
            "{edited:?}"
        );
        assert!(!original.contains('\t') || !edited.contains("  "), "{edited:?}");

        project.notyet(&["init", "--remove"]).exits(0).prints("Kept notyet.toml");
        assert_eq!(project.read(SETTINGS), original);
    }
}

#[test]
fn comments_survive_where_the_host_reads_them() {
    let (file, original) =
        (FILES[2].1, "// ours\n{\n  \"theme\": \"dark\" // one, two\n  /* end */\n}\n");
    let project = Project::new(POLICY, &[(file, original)]);
    project.notyet(&["init", "--host", "gemini"]).exits(0);
    assert!(project.read(file).contains("\"dark\", // one, two\n  /* end */\n  \"hooks\": {\n"));
    project.notyet(&["init", "--remove"]).exits(0);
    assert_eq!(project.read(file), original);
}

#[test]
#[cfg(unix)]
fn a_link_and_the_mode_of_its_target_are_kept() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new(POLICY, &[("shared.json", "{}\n")]);
    project.sh("chmod 640 shared.json; mkdir .claude; ln -s ../shared.json .claude/settings.json");
    project.notyet(&["init"]).exits(0);
    assert!(project.read("shared.json").contains("notyet hook"));
    project.notyet(&["init", "--remove"]).exits(0);
    assert_eq!(project.read(SETTINGS), "{}\n");
    assert!(project.root.join(SETTINGS).is_symlink());
    let mode = project.root.join("shared.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
}

#[test]
fn settings_that_cannot_be_edited_are_refused_before_anything_is_written() {
    for (settings, why) in [
        (&b"{ \"a\": 1, }"[..], "not valid JSON"),
        (b"{ // no comments here\n}", "not valid JSON"),
        (b"[]", "does not hold a JSON object"),
        (b"{ \"hooks\": [] }", "`hooks` is not an object"),
        (b"{ \"hooks\": { \"Stop\": \"notify\" } }", "`hooks.Stop` is not a list of objects"),
        (b"{ \"hooks\": { \"Stop\": [1] } }", "`hooks.Stop` is not a list of objects"),
        (b"\xff\xfe{\0}\0", "not UTF-8"),
    ] {
        let project = Project::with_files(&[("Cargo.toml", "")]);
        project.write(FILES[1].1, settings).commit();
        project.notyet(ALL_HOSTS).exits(2).prints(FILES[1].1).prints(why);
        assert_eq!(changes(&project), "");
    }
}

#[test]
fn a_broken_policy_is_reported_and_does_not_prevent_removal() {
    let project = Project::new(POLICY, &[]);
    project.notyet(&["init"]).exits(0);
    project.write("notyet.toml", "[check.tests]\nrnu = 'true'\n");
    project.notyet(&["init"]).exits(2).prints("notyet.toml:2");
    project.notyet(&["init", "--remove"]).exits(0);
    assert!(!project.root.join(".claude").exists());
}

#[test]
fn an_entry_written_by_hand_is_completed_not_doubled() {
    let other = json!({"type": "command", "command": "say done"});
    let own = json!({"type": "command", "command": "./bin/notyet hook"});
    let settings = json!({"hooks": {"Stop": [{"hooks": [own, other]}]}});
    let project = Project::new(POLICY, &[(SETTINGS, &format!("{settings:#}"))]);
    project.notyet(&["init"]).exits(0);
    let own = json!({"type": "command", "command": "./bin/notyet hook", "timeout": 600});
    assert_eq!(json_in(&project, SETTINGS)["hooks"]["Stop"], json!([{"hooks": [own, other]}]));

    project.notyet(&["init", "--remove"]).exits(0);
    assert_eq!(json_in(&project, SETTINGS), json!({"hooks": {"Stop": [{"hooks": [other]}]}}));
}

#[test]
fn removal_covers_the_hosts_named_or_else_all() {
    let project = Project::new(POLICY, &[(".github/CODEOWNERS", "")]);
    project.notyet(ALL_HOSTS).exits(0);
    project.notyet(&["init", "--remove", "--host", "codex"]).exits(0);
    assert!(!project.root.join(".codex").exists() && project.root.join(SKILL).exists());
    project.notyet(&["init", "--remove"]).exits(0);
    assert_eq!(
        project.sh("ls -A . .github"),
        ".:\n.git\n.github\nnotyet.toml\n\n.github:\nCODEOWNERS\n"
    );
    project.notyet(&["init", "--remove"]).exits(0).prints("No hooks");
}

#[test]
fn a_skill_that_the_user_edited_is_never_lost() {
    let project = Project::new(POLICY, &[(SKILL, "mine")]);
    project.notyet(&["init"]).exits(0);
    project.notyet(&["init", "--remove"]).exits(0).prints("it has been edited");
    assert_eq!(project.read(SKILL), "mine");
}

#[test]
fn a_dry_run_shows_the_policy_and_writes_nothing() {
    let project = Project::with_files(&[("Cargo.toml", "")]);
    let output = project.notyet(&["init", "--dry-run"]);
    output.exits(0).prints("Would write .claude/settings.json").prints("cargo test --no-fail-fast");
    assert_eq!(changes(&project), "");
}

#[test]
fn with_no_stack_it_shows_what_to_write() {
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    let project = Project::with_files(&[("package.json", placeholder), ("Makefile", "all:\n")]);
    project.notyet(&["init"]).exits(1).prints("No known stack").prints("[check.tests]");
    assert!(!project.root.join("notyet.toml").exists());
}

#[test]
fn a_missing_program_is_named() {
    let project = Project::new("[check.lint]\nrun = 'no-such-linter .'\n", &[]);
    project.notyet(&["init"]).exits(0).prints("needs `no-such-linter`");
}

#[test]
fn from_a_subfolder_it_sets_up_the_whole_project() {
    let init_in = |project: &Project, dir: &str| {
        Output::of(project.command(NOTYET).arg("init").current_dir(project.root.join(dir)))
    };
    let project =
        Project::with_files(&[("Cargo.toml", ""), ("src/lib.rs", ""), ("web/notyet.toml", POLICY)]);
    init_in(&project, "src").exits(0).prints("my project:\n");
    assert!(project.root.join("notyet.toml").exists() && project.root.join(SETTINGS).exists());
    init_in(&project, "web").exits(0);
    assert!(project.root.join("web").join(SETTINGS).exists());

    project.sh("cd ../home; git init -q; mkdir app; touch app/Cargo.toml");
    init_in(&project, "../home/app").exits(0);
    assert!(!project.scratch.join("home/.claude").exists());
}

#[test]
fn a_teammate_without_the_binary_is_told_and_never_blocked() {
    let project = Project::with_files(&[("Cargo.toml", "")]);
    project.notyet(ALL_HOSTS).exits(0);
    assert!(project.read("notyet.toml").contains("cargo install"));
    for (_, file) in FILES {
        for (event, entries) in json_in(&project, file)["hooks"].as_object().unwrap() {
            let handler = entries[0].get("hooks").map_or(&entries[0], |it| &it[0]);
            let script = handler["command"].as_str().unwrap();
            let output =
                Output::of(project.command("/bin/sh").args(["-c", script]).env("PATH", "/nowhere"));
            assert!(!output.exits(0).is_block());
            if matches!(event.as_str(), "Stop" | "AfterAgent") {
                assert!(output.json().to_string().contains("To install it, see notyet.toml"));
            }
        }
    }
}

#[test]
fn new_settings_are_indented_as_the_projects_formatter_expects() {
    let manifest = "{\n\t\"scripts\": { \"test\": \"jest\" }\n}\n";
    let project = Project::with_files(&[("package.json", manifest)]);
    project.notyet(&["init"]).exits(0);
    let settings = project.read(".claude/settings.json");
    assert!(settings.contains("\n\t\t\"Stop\"") && !settings.contains("\n "), "{settings}");
    project.notyet(&["init", "--remove"]).exits(0);
    assert!(!project.root.join(".claude").exists());
}
