//! What runs at a stop, through the real binary.

use crate::common::{Project, runners};

/// As the first release's `init` wrote it.
const API: &str = "[check.api-tests]\nrun = 'RUN'\ndir = 'api'\npaths = ['api/']\n";

#[test]
#[ignore = "needs .ci/runners"]
fn breaking_a_local_dependency_blocks() {
    let node = [
        (
            "api/package.json",
            r#"{"scripts": {"test": "node --test"}, "dependencies": {"shared": "file:../shared"}}"#,
        ),
        (
            "api/a.test.js",
            "require('node:test')('works', () => require('assert').equal(require('shared'), 1));",
        ),
        ("shared/package.json", r#"{"name": "shared", "version": "1.0.0"}"#),
        ("shared/index.js", "module.exports = 1;"),
        (".gitignore", "node_modules\n"),
    ];
    let project = Project::new(&API.replace("RUN", "npm test"), &node);
    project.sh("cd api && npm install --offline --no-audit --no-package-lock");
    let agent = project.turn();
    project.edit("shared/index.js", "1", "2");
    agent.stop().blocks("works");

    let test = "package api\nimport (\n\"testing\"\n\"example.com/shared\"\n)\n\
                func TestWorks(t *testing.T) { if shared.N != 1 { t.Fail() } }\n";
    let replace = "require example.com/shared v0.0.0\nreplace example.com/shared => ../shared\n";
    for (file, text) in [
        ("go.work", "go 1.21\nuse ./api\nuse ./shared\n".to_owned()),
        ("api/go.mod", format!("module api\ngo 1.21\n{replace}")),
    ] {
        let files = [
            ("api/go.mod", "module api\ngo 1.21\n"),
            ("api/a_test.go", test),
            ("shared/go.mod", "module example.com/shared\ngo 1.21\n"),
            ("shared/a.go", "package shared\nconst N = 1\n"),
            (file, &text),
        ];
        let mut project = Project::new(&API.replace("RUN", "go test ./..."), &files);
        project.env.push(("GOCACHE".into(), runners().join("go-cache").display().to_string()));
        let agent = project.turn();
        project.edit("shared/a.go", "1", "2");
        agent.stop().blocks("TestWorks");
    }
}

/// Each package's command notes its folder in `../runs`, and fails if its source says "broken".
fn workspace() -> Project {
    let run = "echo $NOTYET_PACKAGE >> ../../../runs; ! grep -q broken index.js";
    Project::new(
        &format!("[check.tests]\nrun = '{run}'\ntool = 'node'\ndir = 'p/*'\n"),
        &[
            ("p/app/package.json", r#"{"dependencies": {"lib": "*"}}"#),
            ("p/app/index.js", ""),
            ("p/lib/package.json", r#"{"name": "lib"}"#),
            ("p/lib/index.js", ""),
            ("p/solo/package.json", "{}"),
            ("p/solo/index.js", ""),
        ],
    )
}

fn take_runs(project: &Project) -> String {
    project.sh("touch ../runs; sort ../runs | xargs; rm ../runs").trim().to_owned()
}

#[test]
fn a_stop_runs_the_affected_packages_only() {
    let project = workspace();
    let agent = project.session();
    for (path, ran) in [
        ("p/app/index.js", "p/app"),
        ("README.md", ""),
        ("p/lib/index.js", "p/app p/lib"),
        ("shared.js", "p/app p/lib p/solo"),
    ] {
        agent.prompt("Go on.");
        project.write(path, "edited");
        agent.stop().lets_go();
        assert_eq!(take_runs(&project), ran, "{path}");
    }
}

#[test]
fn a_package_that_the_turn_adds_is_checked_under_its_own_name() {
    let project = workspace();
    let agent = project.turn();
    project.write("p/new/package.json", "{}").write("p/new/index.js", "broken");
    agent.stop().blocks("tests:p/new");
    assert_eq!(take_runs(&project), "p/new");
    project.notyet(&["check", "tests"]).exits(1);
    assert_eq!(take_runs(&project), "p/app p/lib p/new p/solo");
}

#[test]
fn a_pass_is_reused_after_prose_and_not_after_a_dependency() {
    let project = workspace();
    let agent = project.turn();
    project.write("p/app/index.js", "edited");
    agent.notyet(&["check"]).exits(0);
    take_runs(&project);
    project.write("README.md", "edited");
    agent.stop().passes();
    assert_eq!(take_runs(&project), "");

    agent.prompt("Go on.");
    project.write("p/app/index.js", "again");
    agent.notyet(&["check"]).exits(0);
    take_runs(&project);
    project.write("p/lib/index.js", "edited");
    agent.stop().passes();
    assert_eq!(take_runs(&project), "p/app p/lib");
}

#[test]
fn a_pattern_that_matches_no_folder_is_no_pass() {
    let project = Project::new(
        "[check.tests]\nrun = 'true'\ndir = 'pakages/*'\n",
        &[("packages/a/a.js", "")],
    );
    project.notyet(&["check"]).exits(1).prints(&format!("pakages{}*", std::path::MAIN_SEPARATOR));
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_package_may_have_no_tests_but_not_only_skipped_ones() {
    let project = Project::new(
        "[check.tests]\nrun = 'pytest'\ntool = 'pytest'\ndir = '*'\n",
        &[
            ("a/pyproject.toml", ""),
            ("a/test_a.py", "def test_a(): pass\n"),
            ("empty/pyproject.toml", ""),
            ("web/package.json", "{}"),
            (".gitignore", "__pycache__\n"),
        ],
    );
    project.notyet(&["check"]).exits(0).prints("tests:empty").never_prints("tests:web");
    project.write("a/test_a.py", "import pytest\ndef test_a(): pytest.skip()\n").commit();
    project.notyet(&["check"]).exits(1).prints("ran no test");
}
