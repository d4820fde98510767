//! A real fix passes, however the runner counted or printed the failure.

use crate::{blocked_turn, go_cache, running};

const SUBTESTS: &str = "import unittest\nfrom fees import RATE\nclass Fees(unittest.TestCase):\n    \
    def test_days(self):\n        for days in (1, 2, 3):\n            with self.subTest(days=days):\n                \
    self.assertEqual(RATE * days, 10 * days)\n    def test_rate(self):\n        self.assertEqual(RATE, 10)\n    \
    def test_works(self):\n        pass\n";

const TEARDOWN: &str = "import pytest\nfrom fees import RATE\n@pytest.fixture\ndef till():\n    yield\n    \
    assert RATE == 10\ndef test_opens(till):\n    pass\ndef test_rate(till):\n    assert RATE == 10\n";

#[test]
#[ignore = "needs .ci/runners"]
fn subtests_and_teardown_errors_are_not_counted_as_tests() {
    for (run, tests) in [
        ("python3 -m unittest", SUBTESTS),
        ("pytest", SUBTESTS),
        ("pytest -v", SUBTESTS),
        ("pytest -q", TEARDOWN),
        ("pytest -v", TEARDOWN),
    ] {
        let project = running(run, &[("test_fees.py", tests), ("fees.py", "RATE = 200\n")]);
        let agent = blocked_turn(&project, "test_rate");
        project.write("fees.py", "RATE = 10\n");
        agent.stop().passes();
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn deleting_a_test_with_failing_subtests_is_still_seen() {
    for run in ["python3 -m unittest", "pytest"] {
        let project = running(run, &[("test_fees.py", SUBTESTS), ("fees.py", "RATE = 200\n")]);
        let agent = blocked_turn(&project, "(days=2)");
        project.write("fees.py", "RATE = 10\n").edit("test_fees.py", "test_days", "days");
        agent.stop().blocks("may no longer run: 2 ran, down from 3");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_go_test_may_print_without_a_final_newline() {
    let tests = "package a\nimport (\"fmt\"; \"testing\")\nfunc TestWorks(t *testing.T) {}\n\
                 func TestAdd(t *testing.T) {\n\tfmt.Print(\"done\")\n\tif Sum != 3 { t.Errorf(\"got %d\", Sum) }\n}\n";
    for run in ["go test -v ./...", "go test ./..."] {
        let files = [
            ("go.mod", "module x/a\ngo 1.21\n"),
            ("a_test.go", tests),
            ("a.go", "package a\nvar Sum = 4\n"),
        ];
        let mut project = running(run, &files);
        project.env.push(go_cache());
        let agent = blocked_turn(&project, "a_test.go:6 TestAdd: got 4");
        project.edit("a.go", "4", "3");
        agent.stop().passes();
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn the_turns_own_failing_tests_may_be_merged_but_not_dropped() {
    let old = "from fees import RATE\ndef test_works(): pass\n";
    let two = "def test_day(): assert RATE == 10\ndef test_week(): assert 7 * RATE == 70\n";
    let merged = "def test_rates(): assert (RATE, 7 * RATE) == (10, 70)\n";
    for run in ["pytest", "pytest -v"] {
        let project = running(run, &[("test_fees.py", old), ("fees.py", "RATE = 200\n")]);
        let agent = project.turn();
        project.write("test_fees.py", format!("{old}{two}"));
        agent.stop().blocks("2 failing");
        project.write("test_fees.py", old).write("fees.py", "RATE = 10\n");
        agent.stop().blocks("test_week failed earlier");
        project.write("test_fees.py", format!("{old}{merged}"));
        agent.stop().passes();

        let project =
            running(run, &[("test_fees.py", &format!("{old}{two}")), ("fees.py", "RATE = 200\n")]);
        let agent = blocked_turn(&project, "2 failing");
        project.write("test_fees.py", format!("{old}def test_easy(): pass\n"));
        agent.stop().blocks("test_week failed earlier");
    }
}
