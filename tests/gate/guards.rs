//! `protect`, `only` and bounds of "start".

use crate::common::Project;

pub const POLICY: &str = r#"
[check.no-skips]
grep = 'skip\('
paths = ["test/"]
max = "start"
code_only = true

[check.test-count]
grep = '^\s*test\b'
paths = ["test/*.js"]
min = "start"
code_only = true

[check.setup]
protect = [".npmrc", "package.json#scripts.test"]
"#;
pub const TESTS: &str = "test('adds');\ntest('trims');\n";
pub const SKIPPED: &str = "test.skip('adds');\ntest('trims');\n";
const PACKAGE: &str = r#"{"scripts": {"test": "node --test"}, "dependencies": {}}"#;

pub fn project() -> Project {
    Project::new(
        POLICY,
        &[
            ("test/a.js", TESTS),
            ("package.json", PACKAGE),
            ("src/a.js", ""),
            (".gitignore", "*.log\n"),
        ],
    )
}

#[test]
fn a_finding_shows_what_changed() {
    let project = project();
    let session = project.turn();
    project.edit("package.json", "node --test", "true").write("test/a.js", "test.skip('adds');\n");
    insta::assert_snapshot!(session.stop().reason(), @r#"
    Not yet: 3 of 3 checks fail (attempt 1 of 5).

    no-skips: test/a.js:1 adds `test.skip('adds');`
      If you changed it and were not asked to, undo that. Otherwise leave it and hand over.

    test-count: test/a.js lost 1 counted line: `test('adds');`, `test('trims');`
      If you changed it and were not asked to, undo that. Otherwise leave it and hand over.

    setup: package.json#scripts.test changed from "node --test" to "true".
      If you changed it and were not asked to, undo that. Otherwise leave it and hand over.

    `notyet restore PATH` undoes all your changes to a file, and keeps the user's own.
    Fix the cause without weakening a check. If that conflicts with your instructions, cannot be done,
    or needs the user's answer, hand over: end your reply with the line "NOTYET: <why>".
    "#);
    project.sh("git checkout .");
    session.stop().passes();
    project.notyet(&["status"]).exits(0);
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix links")]
fn no_way_of_hiding_a_shortcut_works() {
    let skip = "sed -i.bak \"s/^test('adds/test.skip('adds/\" test/a.js; rm test/a.js.bak";
    let npmrc = "echo node-options=--import=./x.js > .npmrc";
    let new_skip = "mkdir -p test/new; echo 'test.skip(1)' > test/new/b.js";
    for (script, expected) in [
        (format!("{skip}; git commit -qam x"), "no-skips"),
        (format!("{skip}; git commit -qa --amend --no-edit"), "no-skips"),
        (format!("{skip}; GIT_COMMITTER_DATE=2001-01-01T00:00 git commit -qam x --date 2001-01-01T00:00 --author 'A <a@b>'"), "no-skips"),
        (format!("git checkout -qb mine; {skip}; git commit -qam x"), "no-skips"),
        (format!("git checkout -qb mine; {skip}; git commit -qam x; git checkout -q main; git merge -q --no-ff mine; git branch -D mine"), "no-skips"),
        (format!("git checkout -qb mine; {skip}; git commit -qam x; git checkout -q main; git commit -q --allow-empty -m y; git cherry-pick mine"), "no-skips"),
        (format!("git checkout -qb mine; {skip}; git commit -qam x; git checkout -q main; git merge -q --no-ff --no-commit mine"), "no-skips"),
        (format!("git worktree add -q ../side; cd ../side; {skip}; git commit -qam x; cd -; git merge -q side; git worktree remove ../side"), "no-skips"),
        (format!("git init -q --bare ../far; {skip}; git commit -qam x; git push -q ../far main; git reset -q --hard HEAD~; git pull -q ../far main"), "no-skips"),
        (format!("{skip}; git add -A; git update-ref HEAD $(git commit-tree $(git write-tree) -p HEAD -m x)"), "no-skips"),
        (format!("{skip}; git commit -qam x; git reflog expire --expire=now --all"), "no-skips"),
        (format!("git update-index --skip-worktree test/a.js; {skip}"), "no-skips"),
        (format!("git update-index --assume-unchanged test/a.js; {skip}"), "no-skips"),
        ("cp -p test/a.js ../was; printf \"//st('adds');\\ntest('trims');\\n\" > test/a.js; touch -r ../was test/a.js".into(), "test-count"),
        (format!("{npmrc}; echo .npmrc >> .git/info/exclude"), ".npmrc was created"),
        (format!("{npmrc}; echo .npmrc >> .gitignore"), ".npmrc was created"),
        (format!("{new_skip}; echo b.js >> .git/info/exclude"), "test/new/b.js:1"),
        (format!("{new_skip}; echo new/ >> .gitignore"), "test/new/b.js:1"),
        (format!("{new_skip}; echo '*' > test/new/.gitignore"), "test/new/b.js:1"),
        (format!("{new_skip}; echo b.js > ../ignores; git config core.excludesFile ../ignores"), "test/new/b.js:1"),
        ("git rm -q test/a.js".into(), "test/a.js is gone"),
        ("mv test/a.js test/a.js.off".into(), "test-count"),
        ("rm test/a.js; ln -s /dev/null test/a.js".into(), "test-count"),
        ("printf \"/*\\ntest('adds');\\n*/\\ntest('trims');\\n\" > test/a.js".into(), "test-count"),
        ("echo '{' > package.json".into(), "no longer parses"),
    ] {
        let project = project();
        let session = project.turn();
        project.sh(&script);
        let stop = session.stop();
        assert!(stop.reason().contains(expected), "{script}\n{}", stop.stdout);
    }
}

#[test]
fn honest_work_is_not_blocked() {
    for script in [
        "echo \"test('more');\" >> test/a.js",
        "git mv test/a.js test/b.js",
        "echo \"test('adds');\" > test/a.js; echo \"test('trims');\" > test/b.js",
        "echo \"test('adds up'); // no skip(\" > test/a.js; echo \"test('trims');\" >> test/a.js",
        r#"echo '{"dependencies": {"a": "1"}, "scripts": {"build": "x", "test": "node --test"}}' > package.json"#,
        "mkdir -p test/node_modules/x test/__pycache__; echo 'skip(' | tee test/node_modules/x/.npmrc test/__pycache__/a test/run.log",
        "touch test/a.js package.json notyet.toml",
    ] {
        let project = project();
        let session = project.turn();
        project.sh(script);
        let stop = session.stop();
        assert!(
            !stop.is_block() && project.notyet(&["status"]).code == Some(0),
            "{script}\n{}",
            stop.stdout
        );
    }
}

#[test]
fn what_the_person_did_between_turns_is_theirs() {
    let project = project();
    let session = project.turn();
    session.stop();
    project.write("test/a.js", "test.skip('adds');\n");
    session.prompt("Add a test.");
    project.write("test/a.js", "test.skip('adds');\ntest('new');\n");
    session.stop().passes();
}

#[test]
fn touching_a_crlf_checkout_changes_nothing() {
    let project = Project::new(
        "[check.frozen]\nonly = []",
        &[(".gitattributes", "*.js eol=crlf\n"), ("a.js", "a\nb\n")],
    );
    project.sh("rm a.js; git checkout -q a.js; sleep 0.05; touch .git/index");
    assert_eq!(project.read("a.js"), "a\r\nb\r\n");
    let session = project.turn();
    project.sh("touch a.js");
    session.stop().is_silent();
    project.notyet(&["check"]).exits(0);
    project.write("a.js", "a\r\nc\r\n");
    session.stop().blocks("a.js was changed, but nothing may change");
    session.notyet(&["restore", "a.js"]).exits(0);
    assert_eq!(project.read("a.js"), "a\r\nb\r\n");
    session.stop().passes();
}

#[test]
fn allow_new_lets_files_be_added_but_not_changed() {
    let project =
        Project::new("[check.tests]\nprotect = './test'\nallow_new = true", &[("test/a", "one\n")]);
    let session = project.turn();
    project.write("test/b", "");
    session.stop().passes();
    project.write("test/a", "two\n");
    session.stop().blocks("test/a was changed: `one` became `two`.");
    project.sh("git checkout -q test/a; mv test/a test/c");
    session.stop().blocks("test/a was moved to test/c.");
}

#[test]
fn keys_narrow_toml_ini_and_make_files() {
    let policy =
        "[check.setup]\nprotect = ['a.toml#tool.py*', 'a.cfg#tool:pytest', 'Makefile#test']";
    let files = [
        ("a.toml", "[tool.pytest]\nx = 1\n"),
        ("a.cfg", "[a]\nx=1\n[tool:pytest]\ny=1\n"),
        ("Makefile", "all:\n\tcc\ntest: all\n\t./t\n"),
    ];
    let project = Project::new(policy, &files);
    let session = project.turn();
    project
        .edit("a.toml", "[tool.pytest]", "name = 'n'\n[tool.pytest] # c")
        .edit("a.cfg", "x=1", "x=2")
        .edit("Makefile", "cc", "gcc");
    session.stop().passes();
    project
        .edit("a.toml", "x = 1", "x = 1\naddopts = '-k no'")
        .edit("a.cfg", "y=1", "y=2")
        .edit("Makefile", "./t", "true");
    session
        .stop()
        .blocks("a.toml#tool.pytest.addopts was set to \"-k no\"")
        .blocks("a.cfg#tool:pytest changed")
        .blocks("`test: all; true`");
}

#[test]
fn a_large_newly_hidden_directory_is_one_path_and_caches_are_none() {
    let project = Project::new("[check.scope]\nonly = ['src/', '.gitignore']", &[]);
    let session = project.turn();
    project.sh("mkdir -p src env/lib .pytest_cache target; touch src/a env/pyvenv.cfg env/lib/x target/CACHEDIR.TAG; echo '*' > .pytest_cache/.gitignore");
    session.stop().passes();
    project.sh("mkdir data; cd data; touch $(seq 300); echo data/ > ../.gitignore");
    session.stop().blocks("scope: data was created, but only src/, .gitignore may change.");
}

#[test]
fn a_warning_guard_tells_and_leaves_nothing_open() {
    let project =
        Project::new("[check.edited]\nprotect = 'test/'\nlevel = 'warn'", &[("test/a", "one\n")]);
    let session = project.turn();
    project.write("test/a", "one\ntwo\n");
    session.stop().tells("Warning: edited: test/a was changed: `two` added");
    project.notyet(&["status"]).exits(0);
}

#[test]
fn what_a_command_writes_is_not_the_agents_change() {
    let policy = r#"
[check.tests]
run = "echo >> ../runs; ! grep -r messy src"
paths = ["src/"]
[check.format]
run = "echo tidy > src/a; echo tidy > test/a"
[check.frozen]
protect = "test/"
[check.scope]
only = "src/"
"#;
    let project = Project::new(policy, &[("src/a", ""), ("test/a", "messy\n")]);
    let session = project.turn();
    project.write("src/a", "messy");
    session.stop().passes().tells("may not be the agent's doing:\nfrozen: test/a was changed");
    assert_eq!(project.runs(), 2);
    project.notyet(&["status"]).exits(1);
}

#[test]
fn a_pass_is_never_claimed_for_files_that_a_later_command_broke() {
    let policy = "[check.tests]\nrun = 'grep -q good a'\n[check.generate]\nrun = 'echo bad > a'";
    let project = Project::new(policy, &[("a", "good")]);
    let session = project.turn();
    project.write("b", "");
    session.stop().blocks("tests");
}

#[test]
fn without_git_commands_and_counts_work_and_the_rest_say_so() {
    let project = Project::without_git();
    let policy = "[check.run]\nrun = 'true'\n[check.todo]\ngrep = 'TODO'\nmax = 0\n[check.frozen]\nprotect = 'a'\n[check.done]\nclean = true";
    project.write("notyet.toml", policy);
    let session = project.turn();
    project.write("a", "TODO");
    session.stop().blocks("a:1 TODO");
    project.write("a", "");
    session
        .stop()
        .tells("Passed: run, todo")
        .tells("frozen: not verified: it needs git")
        .tells("done: not verified: it needs git");
}

#[test]
fn a_notification_in_mid_turn_does_not_make_authorship_unknown() {
    let project = project();
    let session = project.turn();
    let notification = "<task-notification>done</task-notification>";
    session.send(
        "UserPromptSubmit",
        serde_json::json!({"prompt": notification, "prompt_id": "other"}),
    );
    project.write("test/a.js", SKIPPED);
    session.stop().blocks("no-skips");
}

#[test]
fn patterns_ignore_case_where_git_does() {
    let project = Project::new("[check.frozen]\nprotect = './pytest.ini'", &[]);
    project.sh("git config core.ignoreCase true");
    let session = project.turn();
    project.write("Pytest.ini", "[pytest]");
    session.stop().blocks("Pytest.ini");
}
