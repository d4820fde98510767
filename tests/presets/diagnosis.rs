//! What `doctor` says of a policy's checks.

use crate::common::{Output, Project};
use crate::written::{Files, PYTEST};

fn doctor(check: &str, files: Files) -> Output {
    let project = Project::new(&format!("[check.it]\n{check}\n"), files);
    // Doctor only looks for these, and starts none.
    project.install("npm", "false");
    project.sh("for it in pytest python3 tsc make go; do cp ../bin/npm ../bin/$it; done");
    project.notyet(&["init"]).exits(0);
    project.notyet(&["doctor"])
}

#[test]
fn a_runner_that_cannot_run_the_projects_tests_is_a_problem() {
    let django = [("manage.py", ""), ("shop/tests.py", "from django.test import TestCase\n")];
    doctor("run = 'pytest'", &django)
        .exits(1)
        .prints("without pytest-django")
        .prints("manage.py test");
    doctor("run = 'pytest'", &[django[0], django[1], ("requirements.txt", "pytest-django")])
        .exits(0);
    doctor("run = 'make test'", &[("Makefile", "test:\n\tpytest\n")])
        .exits(1)
        .prints("no test file");
    doctor("run = 'python3 -m unittest'", &[PYTEST]).exits(1).prints("plain functions");
    let outside_a_package = [("tests/test_a.py", "class A(unittest.TestCase): ...\n")];
    doctor("run = 'python3 -m unittest'", &outside_a_package).exits(1).prints("no __init__.py");
    doctor("run = 'python3 -m unittest discover -s tests'", &outside_a_package).exits(0);
    doctor("run = 'tsc'", &[("tsconfig.json", r#"{"files": []}"#)])
        .exits(1)
        .prints("checks no file");
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    doctor("run = 'npm test'", &[("package.json", placeholder)]).exits(1).prints("no such script");
}

#[test]
fn a_command_that_never_ends_is_a_problem_and_one_that_fixes_is_noted() {
    let with_script = |script: &str| {
        doctor(
            "run = 'npm test'",
            &[("package.json", &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#))],
        )
    };
    with_script("jest --watchAll").exits(1).prints("would never end").prints("make it run `jest`");
    with_script("ng test").exits(1).prints("--watch=false");
    with_script("nodemon -x mocha").exits(1).prints("would never end");
    with_script("jest --watchAll=false").exits(0);
    with_script("vitest").exits(0);
    with_script("eslint --fix").exits(0).prints("rewrites files");
}

#[test]
fn a_folder_with_a_star_stands_for_its_packages() {
    let check = "run = 'npm test'\ntool = 'jest'\ndir = 'packages/*'";
    let a = ("packages/a/package.json", r#"{"scripts": {"test": "jest"}}"#);
    doctor(check, &[a, ("packages/notes/a.txt", "")]).exits(0);
    doctor(check, &[a, ("packages/b/package.json", "{}")]).exits(1).prints("in packages/b");
    doctor(check, &[("package/a/package.json", a.1)]).exits(1).prints("matches no package");
}

#[test]
fn a_protected_key_that_matches_nothing_is_named() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("ci.yml", "jobs:\n  test: {a: 1}\n"),
    ];
    let protecting = |patterns: &str| doctor(&format!("protect = [{patterns}]"), &files);
    protecting("'package.json#scripts.test', 'ci.yml#jobs.test'").exits(0).never_prints("no key");
    protecting("'package.json#script.test', 'ci.yml'")
        .exits(1)
        .prints("did you mean `scripts.test`?");
    protecting("'ci.yml#jobs.deploy'").exits(1).prints("no key matches ci.yml#jobs.deploy");
    protecting("'package.json#scripts.pretest', 'ci.yml'")
        .exits(0)
        .prints("no key matches package.json#scripts.pretest");
}

#[test]
fn a_command_that_names_what_is_not_there_is_a_problem() {
    let workspace = [
        ("package.json", r#"{"name": "all", "workspaces": ["*"], "scripts": {"lint": "eslint"}}"#),
        ("web/package.json", r#"{"name": "web", "scripts": {"test": "jest"}}"#),
        ("tsconfig.json", r#"{"files": []}"#),
        ("go.work", ""),
        PYTEST,
    ];
    for (wrong, said, right) in [
        ("npm test -w wbe", "no such script, target or package", "npm test -w web"),
        ("npm lint", "only with `run`", "npm run lint"),
        ("tsc -p .", "checks no file", "tsc -p web"),
        ("tsc --project tsconfig.json", "checks no file", "tsc --build"),
        ("go test ./...", "takes no module", "go test ./web/..."),
        ("source env.sh && pytest", "no `source`", ". ./env.sh && pytest"),
        ("pytest test/", "needs `test/`", "pytest --basetemp tmp/ tests/"),
        ("cd backend && pytest", "needs `backend/`", "cd tests && pytest"),
        ("make test", "needs `Makefile`", "python3 configure.py && make test"),
    ] {
        doctor(&format!("run = '{wrong}'"), &workspace).exits(1).prints(said);
        doctor(&format!("run = '{right}'"), &workspace).exits(0);
    }
}
