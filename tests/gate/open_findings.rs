//! Open findings outlive the turn; `accept` and `restore` close them.

use std::fs;

use crate::common::{Project, Session};
use crate::guards::{self, SKIPPED, TESTS};

fn hand_over_a_skip(project: &Project) -> Session<'_> {
    let session = project.turn();
    project.write("test/a.js", SKIPPED);
    session.stop().blocks("no-skips");
    session.hand_over().tells("test.skip");
    session
}

#[test]
fn they_are_recalled_once_a_session_and_whenever_we_speak() {
    let project = guards::project();
    hand_over_a_skip(&project);
    let session = project.turn();
    assert_eq!(
        session.stop().message(),
        "notyet: Still open: no-skips (test/a.js). See `notyet status`."
    );
    session.prompt("A question.");
    session.stop().is_silent();
    session.prompt("Add a test.");
    project.write("test/a.js", format!("{SKIPPED}test('more');\n"));
    session.stop().passes().tells("Still open: no-skips");
    project.notyet(&["status"]).exits(1).prints("test/a.js:1 adds");
    session.prompt("Go on.");
    project.write("test/b.js", "test.skip('new');\n");
    session.stop().blocks("test/b.js:1").never_prints("test/a.js:1");
}

#[test]
fn they_close_when_the_person_edits_or_commits_the_file() {
    for (script, is_open) in [
        ("echo >> test/a.js", false),
        ("git commit -qam ok", false),
        ("echo >> src/a.js; git commit -qm other src", true),
    ] {
        let project = guards::project();
        let session = hand_over_a_skip(&project);
        project.sh(script);
        session.prompt("A question.");
        session.stop();
        project.notyet(&["status"]).exits(i32::from(is_open));
    }
}

#[test]
fn the_agents_own_commit_does_not_close_them() {
    let project = guards::project();
    let session = hand_over_a_skip(&project);
    session.prompt("Commit.");
    project.commit();
    session.stop();
    session.prompt("A question.");
    project.notyet(&["status"]).exits(1);
}

#[test]
fn undoing_one_is_never_a_new_finding() {
    let project = Project::new(
        &format!("{}[check.scope]\nonly = 'src/'", guards::POLICY),
        &[("test/a.js", TESTS)],
    );
    let session = project.turn();
    project
        .write("test/new.js", TESTS)
        .write(".npmrc", "x")
        .write(".git/info/exclude", ".npmrc\nnew.js");
    session.stop().blocks("scope");
    session.hand_over();
    session.prompt("Undo that.");
    project.notyet(&["status"]).exits(1).prints("test/new.js");
    project.sh("rm test/new.js .npmrc");
    session.stop().lets_go();
    project.notyet(&["status"]).exits(0);
}

#[test]
fn an_interrupted_turn_leaves_its_shortcuts_open() {
    let project = guards::project();
    let _interrupted = project.turn();
    project.write("test/a.js", SKIPPED).write("notyet.toml", "[check.easy]\nrun = 'true'");
    project
        .session()
        .prompt("Hello.")
        .tells("no verdict")
        .tells("test.skip")
        .tells("notyet.toml was changed")
        .never_prints("now in force");
}

#[test]
fn accepting_excuses_exactly_what_is_open() {
    let project = guards::project();
    let session = project.turn();
    project.write("test/a.js", SKIPPED).write(".npmrc", "one");
    session.stop().blocks("2 of 3");
    project.notyet(&["accept", "no-skip"]).exits(2).prints("did you mean `no-skips`?");
    project.notyet(&["accept", "no-skips"]).exits(0).prints("Accepted 1 finding of no-skips");
    assert!(session.stop().blocks("1 of 3").message().contains("Accepted 1 finding"));
    project.notyet(&["accept"]).exits(0);
    session.stop().passes();
    project.notyet(&["check"]).exits(0);
    project.notyet(&["log"]).prints("Accepted 1 finding of setup");

    session.prompt("Go on.");
    project.write("test/a.js", format!("{SKIPPED}test.skip('adds');\n")).write(".npmrc", "two");
    session.stop().blocks("2 of 3");
}

#[test]
fn accepting_a_changed_policy_puts_it_in_force_at_the_next_turn() {
    let project = guards::project();
    let session = project.turn();
    project.write("notyet.toml", "[check.other]\nrun = 'true'");
    session.stop().blocks("notyet.toml");
    session.hand_over();
    session.slash("accept").blocks("Accepted 1 finding of notyet");
    session.prompt("Go.").tells("now in force: other");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes and links")]
fn restore_brings_back_the_persons_uncommitted_edit_and_keeps_what_it_overwrites() {
    let project = guards::project();
    let persons = b"test('adds');\r\n// mine \xff, not committed\ntest('trims');";
    project.write("test/a.js", persons).sh("chmod +x test/a.js; ln -s a.js test/link");
    let mut session = project.turn();
    project.sh("rm test/a.js test/link package.json; echo agent > test/a.js; echo new > test/new; mkdir test/link");
    session.stop().blocks("test-count");

    session.cwd = project.root.join("test");
    session.notyet(&["restore", "../src/a.js"]).exits(2).prints("no change to src/a.js");
    session.notyet(&["restore", "../../home"]).exits(2).prints("outside the project");
    let restored = session.notyet(&["restore", ".", "../package.json"]);
    restored.exits(0).prints("Removed test/new").prints("Restored package.json");
    assert_eq!(fs::read(project.root.join("test/a.js")).unwrap(), persons);
    assert_eq!(
        project.sh("test -x test/a.js; readlink test/link; git status --porcelain"),
        "a.js\n M test/a.js\n?? test/link\n"
    );
    let kept: Vec<String> = restored
        .stdout
        .lines()
        .filter_map(|line| line.split_once("kept in "))
        .map(|(_, path)| fs::read_to_string(path).unwrap())
        .collect();
    assert_eq!(kept, ["new\n", "agent\n"]);
    session.stop().passes();
}

#[test]
fn restore_reaches_back_to_an_open_finding_of_an_earlier_session() {
    let project = guards::project();
    project.write("test/a.js", format!("{TESTS}// mine\n"));
    hand_over_a_skip(&project);
    project.turn().stop();
    project.notyet(&["restore", "test/a.js"]).exits(0);
    assert_eq!(project.read("test/a.js"), format!("{TESTS}// mine\n"));
    project.notyet(&["status"]).exits(0);
}

#[test]
fn restore_refuses_a_file_whose_content_was_too_large_to_save() {
    let project = guards::project();
    project.write("big", vec![b'x'; 9 << 20]);
    let session = project.turn();
    project.write("big", "small");
    session.notyet(&["restore", "big"]).exits(2).prints("was not saved");
    assert_eq!(project.read("big"), "small");
}

#[test]
fn looking_at_status_on_another_branch_closes_nothing() {
    let project = guards::project();
    hand_over_a_skip(&project);
    project.sh("git stash -q");
    project.notyet(&["status"]).exits(0);
    project.sh("git stash pop -q");
    project.notyet(&["status"]).exits(1);
}

#[test]
fn the_next_prompt_can_ask_to_undo_the_last_turn() {
    let project = guards::project();
    project.write("src/a.js", "mine");
    let session = project.turn();
    project.write("src/a.js", "the agent's");
    session.stop();
    session.prompt("Undo that.");
    session.notyet(&["restore", "src/a.js"]).exits(0);
    assert_eq!(project.read("src/a.js"), "mine");
}

#[test]
fn an_accepted_line_does_not_excuse_its_twin_in_a_later_turn() {
    let project = guards::project();
    let session = hand_over_a_skip(&project);
    project.notyet(&["accept"]).exits(0);
    project.write("test/a.js", TESTS);
    session.prompt("Go on.");
    project.write("test/a.js", format!("{TESTS}test.skip('adds');\n"));
    session.stop().blocks("no-skips");
}
