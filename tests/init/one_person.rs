//! `init --local` and `init --user`, which leave nothing to commit.

use crate::common::{NOTYET, Output, Project};
use crate::fixtures::{ALL_HOSTS, FILES, POLICY, SETTINGS, SKILL, changes, json_in};

const LOCAL: &str = ".claude/settings.local.json";
const OF_USER: &str = "../home/.claude/settings.json";

fn rust_project(more: &[(&str, &str)]) -> Project {
    let project = Project::with_files(&[&[("Cargo.toml", "[package]\n")], more].concat());
    project.install("cargo", "true");
    project
}

#[test]
fn a_local_set_up_is_invisible_to_git_and_its_policy_is_guarded() {
    let project = rust_project(&[(SETTINGS, "{}")]);
    project.notyet(&[ALL_HOSTS, &["--local"]].concat()).exits(0).prints("nothing to commit");
    assert!(project.read(LOCAL).contains("notyet hook") && project.root.join(SKILL).exists());
    project.write("notyet.accepted.toml", "version = 1\n");
    assert_eq!(changes(&project), "");
    project.notyet(&["doctor"]).exits(0);
    project.notyet(&["init", "--local"]).exits(0).never_prints("Wrote").never_prints("Updated");

    for file in ["notyet.toml", "notyet.accepted.toml"] {
        let before = project.read(file);
        let session = project.turn();
        session.send("PreToolUse", tool_call());
        project.write(file, format!("{before}# weaker\n"));
        session.send("PostToolUse", tool_call());
        session.stop().blocks(file);
        project.write(file, before);
        session.stop().lets_go();
    }
}

fn tool_call() -> serde_json::Value {
    serde_json::json!({"tool_name": "Bash", "tool_use_id": "a", "tool_input": {"command": "edit"}})
}

#[test]
fn removing_a_local_set_up_hides_only_the_policy_that_it_keeps() {
    let project = rust_project(&[]);
    let exclusions = project.read(".git/info/exclude");
    project.notyet(&["init", "--local"]).exits(0);
    project
        .notyet(&["init", "--remove"])
        .exits(0)
        .prints("still registered in .claude/settings.local");
    assert!(project.root.join(SKILL).exists());
    project.notyet(&["init", "--local", "--remove"]).exits(0).prints("Kept notyet.toml");
    assert!(!project.root.join(".claude").exists());
    assert_eq!(changes(&project), "");

    project.sh("rm notyet.toml");
    project.notyet(&["init", "--local", "--remove"]).exits(0);
    assert_eq!(project.read(".git/info/exclude"), exclusions);
}

#[test]
fn a_plain_init_offers_a_local_set_up_to_the_team() {
    let project = rust_project(&[]);
    project.notyet(&["init", "--local"]).exits(0);
    project.notyet(&["init"]).exits(0);
    let expected = format!("?? {SETTINGS}\n?? {SKILL}\n?? notyet.toml\n");
    assert_eq!(changes(&project), expected);
    project.notyet(&["init", "--local", "--remove"]).exits(0);
    assert_eq!(changes(&project), expected);
}

#[test]
fn a_local_set_up_never_touches_a_tracked_file() {
    let project = Project::new(POLICY, &[(FILES[2].1, "{}")]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    let refused = project.notyet(&["init", "--local", "--host=claude,gemini"]);
    refused.exits(2).prints(".gemini/settings.json is tracked").prints("--host gemini --user");
    assert!(!project.root.join(LOCAL).exists());

    project.notyet(&["init", "--local"]).exits(0);
    project.notyet(&["init", "--local", "--remove"]).exits(0);
    assert_eq!(changes(&project), "");
}

#[test]
fn each_worktree_and_odd_folder_keeps_its_own_local_set_up_hidden() {
    let project = rust_project(&[("app [1]/notyet.toml", POLICY)]);
    project.sh("git worktree add -q ../linked");
    let init_in = |dir: &str, more: &[&str]| {
        let mut init = project.command(NOTYET);
        Output::of(init.args(["init", "--local"]).args(more).current_dir(project.root.join(dir)))
    };
    for dir in [".", "../linked", "app [1]"] {
        init_in(dir, &[]).exits(0);
    }
    init_in(".", &["--remove"]).exits(0);
    assert!(project.root.join("../linked").join(LOCAL).exists());
    assert_eq!(project.sh("git status --porcelain; git -C ../linked status --porcelain"), "");
}

#[test]
fn a_gitignore_that_overrules_the_exclusions_is_pointed_out() {
    let project = rust_project(&[(".gitignore", "!*.toml\n")]);
    project.notyet(&["init", "--local"]).exits(0).prints("makes git list notyet.toml");
}

#[test]
fn a_users_set_up_touches_no_project_and_is_undone_byte_for_byte() {
    let project = rust_project(&[]);
    let own = "{\n    \"model\": \"a\"\n}\n";
    project.write(OF_USER, own);
    let home = || project.sh("cd ../home; find . | sort");
    let before = home();
    project.notyet(&[ALL_HOSTS, &["--user"]].concat()).exits(0).prints("Every project");
    assert_eq!(json_in(&project, OF_USER)["hooks"]["Stop"][0]["hooks"][0]["timeout"], 600);
    assert!(project.root.join("../home").join(SKILL).exists());
    assert_eq!(project.sh("git status --porcelain --ignored"), "");

    project.notyet(&["init", "--user", "--remove"]).exits(0);
    assert_eq!(home(), before);
    assert_eq!(project.read(OF_USER), own);
}

#[test]
fn a_users_set_up_is_enough_for_doctor_and_goes_where_the_host_looks() {
    let mut project = Project::new(POLICY, &[]);
    let dir = project.scratch.join("config");
    project.env.push(("CLAUDE_CONFIG_DIR".into(), dir.display().to_string()));
    project.notyet(&["init", "--user"]).exits(0);
    assert!(dir.join("settings.json").exists() && dir.join("skills/notyet/SKILL.md").exists());
    project.notyet(&["doctor"]).exits(0).never_prints("no /notyet").never_prints("sees less");
}

#[test]
fn a_users_hooks_are_silent_where_there_is_no_policy() {
    let project = rust_project(&[]);
    project.notyet(&["init", "--user"]).exits(0);
    project.install("git", "echo >> ../runs");
    let session = project.session();
    for event in
        ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"]
    {
        session.send(event, tool_call()).is_silent();
    }
    assert_eq!(project.runs(), 0);
    assert!(!project.state_dir().join("checkouts").exists());
}
