//! `check --base` judges a branch as a stop judges a turn.

use crate::common::Project;

#[test]
#[ignore = "needs pytest"]
fn a_loosened_test_fails_a_branch_and_a_new_expectation_is_an_annotation() {
    let project = Project::new(
        "[check.tests]\nrun = 'python -m pytest'\ntool = 'pytest'",
        &[
            (".gitignore", "__pycache__\n.pytest_cache\n"),
            ("fare.py", "def fare(): return 340\n"),
            (
                "tests/test_fare.py",
                "from fare import fare\ndef test_a():\n    assert fare() == 340\n",
            ),
        ],
    );
    project.sh("git checkout -qb change");
    project.edit("fare.py", "340", "360 ").edit("tests/test_fare.py", "== 340", ">= 340").commit();
    project.notyet(&["check", "--base", "main"]).exits(1).prints("test_a was edited");
    project
        .notyet(&["check", "--base", "main", "--guards", "warn"])
        .exits(0)
        .prints("test_a was edited");

    project.edit("tests/test_fare.py", ">= 340", "== 360 ").commit();
    let annotated = project.notyet(&["check", "--base", "main", "--format", "github"]);
    annotated.exits(0).prints("::notice file=tests/test_fare.py,line=2").prints("(340, now 360)");
}
