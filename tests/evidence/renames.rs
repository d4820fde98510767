//! An accepted failure follows its file.

use crate::common::Project;
use crate::{accept_and_commit, running};

const SHELF: &str = "import os\n\n\ndef count():\n    return 1\n";

fn with_an_accepted_import() -> Project {
    let other = ("other.py", "\n\ndef count():\n    return 1\n");
    let project = running("ruff check --select F", &[("shelf.py", SHELF), other]);
    accept_and_commit(&project);
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_renamed_file_keeps_its_excuse_before_and_after_the_commit() {
    let project = with_an_accepted_import();
    let agent = project.turn();
    project.sh("mkdir lib && mv shelf.py lib/rack.py");
    agent.stop().passes().tells("1 accepted");

    project.commit().sh("git mv lib/rack.py lib/case.py");
    project.commit().write("lib/case.py", "import os\nNOW = 'all different'\n");
    project.notyet(&["check"]).exits(0).never_prints("no longer");
    project.write("lib/case.py", "import os\nimport sys\n");
    project.notyet(&["check"]).exits(1).prints("`sys`").never_prints("`os`");
}

#[test]
#[ignore = "needs .ci/runners"]
fn the_same_error_in_a_copy_or_an_unrelated_file_is_new() {
    for change in [
        "cp shelf.py copy.py",
        "mv shelf.py other.py",
        "rm shelf.py && printf 'import os\\nA = 1\\nB = 2\\n' > new.py",
        "cp shelf.py one.py && mv shelf.py two.py",
    ] {
        let project = with_an_accepted_import();
        project.sh(change);
        project.notyet(&["check"]).exits(1).prints("`os`");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_renamed_test_file_keeps_its_excuse() {
    let project = running("pytest", &[("test_a.py", "def test_old():\n    assert 0\n")]);
    accept_and_commit(&project);
    project.sh("git mv test_a.py test_b.py");
    project.notyet(&["check"]).exits(0);
}
