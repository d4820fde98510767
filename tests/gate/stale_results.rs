//! A verdict or a command never rests on files that have changed since.

use serde_json::json;

use crate::common::{Output, Project};
use crate::outcomes;

#[test]
fn a_pass_is_not_reused_after_an_ignored_file_changes() {
    let policy = "[check.tests]\nrun = 'grep -q good .env && test -e deps/a/lib'";
    for change in ["echo bad > .env", "rm deps/a/lib"] {
        let project = Project::new(
            policy,
            &[(".gitignore", ".env\ndeps/\n"), (".env", "good"), ("deps/a/lib", "")],
        );
        let agent = project.turn();
        project.write("a", "");
        agent.notyet(&["check"]).exits(0);
        project.sh(change);
        agent.stop().blocks("tests");
    }
}

#[test]
fn a_run_during_which_the_files_moved_is_no_pass() {
    let saves_twice = "grep -q good a || exit 1; if [ -e ../once ]; then echo bad > a; else touch ../once; echo good too > a; fi";
    let stashes_and_pops = "git stash -q; grep -q good a; git stash pop -q";
    for (command, content) in [(saves_twice, "good 1\n"), (stashes_and_pops, "bad\n")] {
        // The edits come from a process that is not the check's.
        let project = Project::new(
            "[check.tests]\nrun = 'echo > ../ask; read code < ../answer; exit $code'",
            &[("a", "good\n")],
        );
        project.sh("mkfifo ../ask ../answer");
        let editor = format!("while read _ < ../ask; do ({command}); echo $? > ../answer; done");
        let mut editor = project.command("sh").args(["-c", &editor]).spawn().unwrap();
        let agent = project.turn();
        project.write("a", content);
        let answer = agent.stop();
        editor.kill().unwrap();
        editor.wait().unwrap();
        answer.never_prints("passed");
        project.notyet(&["status"]).exits(1);
    }
}

#[test]
fn a_suite_that_writes_its_expected_output_anew_and_asks_git_passes() {
    let policy = "[check.tests]\nrun = 'rm golden; echo same > golden; git status --porcelain'";
    let project = Project::new(policy, &[("golden", "same\n")]);
    let agent = project.turn();
    project.write("a", "");
    agent.stop().passes();
}

#[test]
fn an_edit_during_the_agents_own_check_is_a_finding() {
    let policy = "[check.tests]\nrun = 'if [ -e ../gate ]; then read _ < ../gate; fi'\n[check.frozen]\nprotect = 'test/'";
    let project = Project::new(policy, &[("test/a", "assert")]);
    let agent = project.turn();
    project.write("a", "").sh("mkfifo ../gate");
    let check = project.command("notyet").arg("check").envs(agent.agent_env()).spawn().unwrap();
    project.sh("{ echo skip > test/a; rm ../gate; echo; } > ../gate");
    Output::of_child(check);
    agent.stop().prints("test/a");
    project.notyet(&["status"]).exits(1).prints("test/a");
}

#[test]
fn a_stop_with_the_same_words_is_no_duplicate_once_the_files_differ() {
    let project = outcomes::project("");
    let agent = project.turn();
    project.write("src/app", "good too");
    let event = agent.stop_event(json!({}));
    Output::of_hook(agent.start_hook(&event)).passes();
    project.write("src/app", "bad");
    agent.send_to_second_registration(&event).never_prints("passed");
}

#[test]
fn a_turn_that_starts_on_a_branch_with_no_policy_is_gated_or_told() {
    let project = outcomes::project("");
    project.sh("git checkout -qb bare; git rm -q notyet.toml; git commit -qm bare");
    let agent = project.turn();
    project.sh("git checkout -q main; echo bad > src/app");
    agent.stop().prints("tests").never_prints("passed");
}

#[test]
fn restore_keeps_what_the_person_edited_or_committed_afterwards() {
    let project = outcomes::project("");
    let agent = project.turn();
    project.write("src/app", "good too").write("src/f", "new");
    agent.stop().passes();
    project.write("src/app", "good, and the person's");
    project.notyet(&["restore", "src/app"]).exits(2).prints("someone has edited src/app");
    project.commit();
    agent.prompt("More.");
    project.write("src/g", "newer");
    agent.notyet(&["restore", "src"]).exits(0);
    assert_eq!(project.sh("ls src; cat src/app"), "app\nf\ngood, and the person's");
}

#[test]
fn a_save_that_fails_accepts_nothing() {
    let project =
        Project::new("[check.old]\ngrep = 'Old'\npaths = 'src/'\nmax = 0", &[("src/a", "")]);
    let agent = project.turn();
    project.write("src/a", "Old\n").write("notyet.accepted.toml", "# planted\n");
    agent.stop().blocks("old");
    agent.hand_over();
    agent.slash("accept old --save").blocks("nothing was accepted");
    project.notyet(&["status"]).exits(1).prints("src/a");
}

#[test]
fn a_save_reruns_a_check_whose_command_has_changed() {
    let suite = r"printf -- '--- FAIL: a (0.00s)\nFAIL\nFAIL\tapp\t0.1s\n'; exit $1";
    let policy = |code: u8| format!("[check.tests]\nrun = 'sh suite {code}'");
    let project = Project::new(&policy(137), &[("suite", suite)]);
    project.notyet(&["check"]).exits(1);
    project.notyet(&["accept", "--save"]).exits(1);
    project.write("notyet.toml", policy(1));
    project.notyet(&["accept", "--save"]).exits(0).prints("Saved 1 finding");
}
