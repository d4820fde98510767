//! Real runs in which an accepted failure could keep other tests from running.

use crate::common::Project;
use crate::{accept_and_commit, refuses_to_accept, running};

const PYTEST: (&str, &str) = ("test_a.py", "def test_old(): assert 0\ndef test_works(): pass\n");
const MOCHA: (&str, &str) =
    ("test/a.js", "it('old', () => { throw Error('no') });\nit('works', () => {});\n");
const NODE: &str =
    "const { test } = require('node:test');\ntest('old', () => { throw Error('no') });\n";

fn go(run: &str) -> Project {
    let tests = "package a\nimport \"testing\"\nfunc TestOld(t *testing.T) { t.Fail() }\nfunc TestWorks(t *testing.T) {}\n";
    let mut project = running(run, &[("go.mod", "module x/a\ngo 1.21\n"), ("a_test.go", tests)]);
    project.env.push(crate::go_cache());
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn an_option_that_turns_fail_fast_off_is_no_reason_to_refuse() {
    let exits_first = ("pytest.ini", "[pytest]\naddopts = -x\n");
    let bails = (".mocharc.json", r#"{"bail": true}"#);
    let script = ("package.json", r#"{"name": "a", "scripts": {"test": "mocha"}}"#);
    for project in [
        running("python3 -m pytest --maxfail=0", &[PYTEST, exits_first]),
        running("pytest --maxfail 5", &[PYTEST]),
        running("mocha --bail=false", &[MOCHA]),
        running("npm test --silent -- --no-bail", &[MOCHA, bails, script]),
        go("go test -failfast=false ./..."),
    ] {
        accept_and_commit(&project);
        project.notyet(&["check"]).exits(0);
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn fail_fast_is_found_in_the_environment_and_in_any_usual_file() {
    let mut project = go("go test ./...");
    project.env.push(("GOFLAGS".into(), "-failfast".into()));
    refuses_to_accept(&project, "$GOFLAGS");

    let mut project = running("mocha", &[MOCHA]);
    project.env.push(("MOCHA_OPTIONS".into(), "--bail".into()));
    refuses_to_accept(&project, "$MOCHA_OPTIONS");

    let in_manifest = ("package.json", r#"{"mocha": {"bail": true}}"#);
    refuses_to_accept(&running("mocha", &[MOCHA, in_manifest]), "see package.json");

    let spec = ("spec/a_spec.rb", "describe('a') { it('old') { expect(1).to eq 2 } }\n");
    let project = running("rspec", &[spec]);
    project.write("../home/.rspec", "--fail-fast\n");
    refuses_to_accept(&project, "see ~/.rspec");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_script_that_npm_never_reached_is_not_excused() {
    for (run, scripts, why) in [
        ("npm test", r#""test": "node --test", "posttest": "eslint .""#, "`posttest`"),
        ("npm test -s", r#""test": "node --test", "posttest": "eslint .""#, "`posttest`"),
        ("npm test", r#""pretest": "node --test", "test": "eslint .""#, "`test` does not run"),
        ("npm test -s", r#""pretest": "node --test", "test": "eslint .""#, "`eslint .`"),
        ("npm test -s", r#""test": "node --test && eslint .""#, "`eslint .`"),
    ] {
        let manifest = format!(r#"{{"name": "a", "version": "1.0.0", "scripts": {{{scripts}}}}}"#);
        refuses_to_accept(&running(run, &[("package.json", &manifest), ("a.test.js", NODE)]), why);
    }
    let builds = r#"{"name": "a", "scripts": {"pretest": "true", "test": "node --test"}}"#;
    accept_and_commit(&running("npm test", &[("package.json", builds), ("a.test.js", NODE)]));
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_node_file_that_exits_after_an_accepted_failure_does_not_pass() {
    let later = "test('later', async () => {\n  await new Promise(done => setTimeout(done, 300));\n  require('./cli');\n});\n";
    let project =
        running("node --test", &[("a.test.js", &format!("{NODE}{later}")), ("cli.js", "")]);
    accept_and_commit(&project);
    project.write("cli.js", "process.exit(1);\n");
    project.notyet(&["check"]).exits(1).prints("ended before its test `later` ran");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_ctest_program_that_is_gone_does_not_hide_behind_an_accepted_failure() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\nenable_testing()\n\
                 add_test(NAME old COMMAND false)\nadd_test(NAME works COMMAND ../works)\n";
    for junit in ["", "junit = 'build/report.xml'\n"] {
        let run = "cmake -B build >/dev/null && ctest --test-dir build --output-junit report.xml";
        let quiet = if junit.is_empty() { "" } else { " -Q" };
        let project = running(&format!("{run}{quiet}"), &[("CMakeLists.txt", lists)]);
        project.write("notyet.toml", project.read("notyet.toml") + junit);
        project.sh("printf '#!/bin/sh\n' > works && chmod +x works");
        accept_and_commit(project.commit());
        project.notyet(&["check"]).exits(0);
        project.sh("rm works");
        project.notyet(&["check"]).exits(1).prints("works");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn yarn_workspaces_stop_at_the_first_failure() {
    let package = |name: &str| {
        format!(r#"{{"name": "{name}", "version": "1.0.0", "scripts": {{"test": "node --test"}}}}"#)
    };
    let root = ("package.json", r#"{"private": true, "workspaces": ["a", "b"]}"#);
    let files = [
        root,
        ("a/package.json", &package("a")),
        ("b/package.json", &package("b")),
        ("a/a.test.js", NODE),
    ];
    refuses_to_accept(
        &running("yarn --offline workspaces run test", &files),
        "later ones may not have run",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn another_failing_hook_of_pre_commit_is_not_excused() {
    let hook = |id: &str, entry: &str| {
        format!("  - {{id: {id}, name: {id}, entry: {entry}, language: system, types: [python]}}\n")
    };
    let hooks = format!(
        "repos:\n- repo: local\n  hooks:\n{}{}",
        hook("lint", "ruff check --select F"),
        hook("other", "grep -L TODO")
    );
    let project = running(
        "pre-commit run -a",
        &[(".pre-commit-config.yaml", &hooks), ("a.py", "import os  # TODO\n")],
    );
    accept_and_commit(&project);
    project.edit("a.py", "TODO", "");
    project.notyet(&["check"]).exits(1).prints("`other` failed too");
}
