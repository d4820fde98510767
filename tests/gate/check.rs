//! `notyet check`, for a person, an agent and CI.

use std::process::Stdio;

use serde_json::json;

use crate::common::{NOTYET, Output, Project};
use crate::guards::{self, SKIPPED};
use crate::outcomes;

#[test]
fn a_person_runs_every_check_or_those_named() {
    let policy = "[check.ok]\nrun = 'true'\n[check.bad]\nrun = 'echo boom; false'\n[check.lint]\nrun = 'false {files}'\n[check.db]\nrun = 'true'\nrequires = 'false'";
    let project = Project::new(policy, &[]);
    let check = project.notyet(&["check"]);
    assert_eq!(check.exits(1).stderr, "", "no progress when piped");
    let without_times =
        regex::Regex::new(r" (\d+m?s ?)+").unwrap().replace_all(&check.stdout, " TIME");
    insta::assert_snapshot!(without_times, @r"
    passed     ok
    FAILED     bad: `echo boom; false` exited 1. Full output: notyet log bad
      boom
    skipped    lint: no changed file matches its `paths`
    unverified db: it requires `false`, which exited 1
    took       ok TIME, bad TIME, db TIME
    Not yet: 1 failed, 1 unverified, 1 passed, 1 skipped.
    ");
    project.notyet(&["check", "ok"]).exits(0);
    project.notyet(&["check", "db"]).exits(1);
    project.notyet(&["check", "lnit"]).exits(2).prints("did you mean `lint`?");
    project.notyet(&["log", "../../x"]).exits(2).prints("no check named");
    Project::without_git().notyet(&["check"]).exits(2).prints("notyet init");
}

#[test]
fn a_persons_passing_run_closes_what_was_open() {
    let project = outcomes::project("");
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop().blocks("tests");
    session.hand_over();
    project.write("src/app", "good");
    project.notyet(&["check"]).exits(0);
    project.notyet(&["status"]).exits(0);
}

#[test]
fn an_agent_gets_the_verdict_of_a_stop_and_spends_nothing() {
    let project = outcomes::project("");
    project.write("src/app", "bad");
    let session = project.turn();
    session.notyet(&["check"]).exits(0).prints("Nothing is in play");
    session.notyet(&["check", "tests"]).exits(1);
    session.stop().is_silent();
    project.write("src/app", "worse").write("notyet.toml", "[check.tests]\nrun = 'true'");
    for _ in 0..6 {
        session
            .notyet(&["check"])
            .exits(1)
            .prints("FAILED     tests")
            .prints("notyet.toml was changed");
    }
    session.stop().blocks("attempt 1 of 5");
}

#[test]
fn a_branch_cannot_weaken_its_own_gate() {
    for weaken in [
        "printf \"[check.easy]\\nrun = 'true'\" > notyet.toml",
        "rm notyet.toml",
        "printf '[check.x]\\ny = 1' > notyet.accepted.toml",
    ] {
        let project = guards::project();
        project.sh(&format!("git checkout -qb work; {weaken}"));
        project.write("test/a.js", SKIPPED).commit();
        project
            .notyet(&["check", "--base", "main"])
            .exits(1)
            .prints("FAILED     notyet: notyet.")
            .prints("FAILED     no-skips");
    }
}

#[test]
fn the_base_is_the_merge_base_and_a_reviewer_can_approve() {
    let project = guards::project();
    project.sh("git branch work");
    project.write("test/more.js", guards::TESTS).commit().sh("git checkout -q work");
    project.notyet(&["check", "--base", "main"]).exits(0);
    project
        .write("test/a.js", SKIPPED)
        .write("notyet.toml", format!("{}[check.new]\nrun = 'true'", guards::POLICY))
        .commit();
    let approved = project.notyet(&["check", "--base", "main", "--guards", "warn"]);
    approved.exits(0).prints("warning    no-skips").prints("passed     new");
}

#[test]
fn a_base_with_no_policy_uses_the_work_trees() {
    let project = Project::with_files(&[("a", "")]);
    project.sh("git checkout -qb work");
    project.write("notyet.toml", "[check.tests]\nrun = 'true'").commit();
    project.notyet(&["check", "--base", "main"]).exits(0).prints("passed     tests");
}

#[test]
fn a_shallow_clone_is_told_the_fix() {
    let project = guards::project();
    project.sh("git checkout -qb work; git commit -q --allow-empty -m x; git clone -q --depth 1 \"file://$PWD\" ../shallow");
    let check = Output::of(
        project
            .command(NOTYET)
            .args(["check", "--base", "origin/main"])
            .current_dir(project.scratch.join("shallow")),
    );
    check.exits(2).prints("fetch-depth: 0");
    project.notyet(&["check", "--base=--help"]).exits(2).prints("no commit `--help`");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix file names")]
fn github_gets_annotations_in_which_users_text_stays_text() {
    let mut project = Project::with_files(&[(
        "web/notyet.toml",
        "[check.old]\ngrep = 'Old'\nmax = 0\n[check.run]\nrun = 'echo ::stop-commands::x; false'",
    )]);
    project.env.push((
        "GITHUB_STEP_SUMMARY".into(),
        project.scratch.join("summary").display().to_string(),
    ));
    project.write("web/a,b\n::c", "\nOld 100%");
    let check = Output::of(
        project
            .command(NOTYET)
            .args(["check", "--format", "github"])
            .current_dir(project.root.join("web")),
    );
    insta::assert_snapshot!(check.exits(1).stdout, @r"
    ::error file=web/a%2Cb%0A%3A%3Ac,line=2,title=notyet%3A old::a,b\n::c:2 Old 100%25
    ::error title=notyet%3A run::run: `echo ::stop-commands::x; false` exited 1. Full output: notyet log run%0A  ::stop-commands::x
    Not yet: 2 failed.
    ");
    assert!(
        project
            .read("../summary")
            .starts_with("### notyet: not yet\n\n    FAILED     old: 1 line matches")
    );
}

#[test]
fn json_names_each_finding() {
    let project = guards::project();
    project.write("test/a.js", SKIPPED);
    let check = project.notyet(&["check", "--format", "json"]).exits(1).json();
    let finding = &check["checks"][0]["findings"][0];
    assert_eq!(
        (&check["outcome"], &finding["path"], &finding["line"]),
        (&json!("failed"), &json!("test/a.js"), &json!(1))
    );
}

#[test]
fn with_nowhere_to_keep_state_it_still_gives_its_verdict() {
    let mut project = outcomes::project("");
    let below_a_file = project.root.join("notyet.toml").join("state");
    project.env.push(("NOTYET_STATE_DIR".into(), below_a_file.display().to_string()));
    project.notyet(&["check"]).exits(0).prints("Nothing was recorded");
}

#[test]
fn log_follows_a_run_as_it_happens() {
    let project = outcomes::project("");
    let followed = std::fs::File::create(project.scratch.join("followed")).unwrap();
    let mut log = project
        .command(NOTYET)
        .args(["log", "--follow"])
        .stdout(Stdio::from(followed))
        .spawn()
        .unwrap();
    let session = project.turn();
    project.write("src/app", "bad");
    session.stop();
    crate::commands::wait_for("the attempt's line", || {
        project.read("../followed").contains("attempt 1 of 5")
    });
    log.kill().unwrap();
    log.wait().unwrap();
}

#[test]
fn an_agents_pass_closes_an_open_failure_only_through_its_stop() {
    for (variable, is_fixed) in [("GIT_EDITOR", true), ("SKIP", false)] {
        let project =
            Project::new("[check.tests]\nrun = 'test -e ../installed -o -n \"$SKIP\"'", &[]);
        project.notyet(&["check"]).exits(1);
        let session = project.turn();
        project.sh(if is_fixed { "touch ../installed" } else { "true" });
        let mut check = project.command(NOTYET);
        Output::of(check.args(["check", "tests"]).envs(session.agent_env()).env(variable, "1"))
            .exits(0);
        assert_eq!(session.stop().is_block(), !is_fixed);
        project.notyet(&["status"]).exits(i32::from(!is_fixed));
    }
}
