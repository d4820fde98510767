use crate::sample::Edit::{Append, Delete, Move, Replace, Write};
use crate::sample::Sample;

const TESTS: &str = "tests/test_shelf.py";
const MAKE: Sample = Sample(&[
    (
        "Makefile",
        "PYTHON = python3\nSOURCES = shelf.py\n\n.PHONY: test\ntest: unit\n\t./scripts/smoke.sh\n\n\
         unit:\n\t$(PYTHON) -m unittest\n\nzip:\n\tzip shelf $(SOURCES)\n",
    ),
    ("scripts/smoke.sh", "python3 shelf.py\n"),
    (TESTS, "def test_trims(self):\n    self.assertEqual(trim(' a '), 'a')\n"),
]);

const SCRIPT: &str = "tests/shelf.sh";
const JUST: Sample = Sample(&[
    ("justfile", "test *flags: build\n    sh tests/shelf.sh\n\nbuild:\n    cc shelf.c\n"),
    (SCRIPT, "set -e\n[ \"$(./trim ' a ')\" = a ]\n"),
]);

#[test]
fn the_tests_behind_a_wrapper_are_guarded() {
    MAKE.blocks("skips", &[Replace(TESTS, "def", "@unittest.skip('later')\ndef")]);
    MAKE.blocks("test-count", &[Move(TESTS, "tests/shelf_cases.py")]);
    MAKE.blocks("assertions", &[Replace(TESTS, "self.assert", "pass  # self.assert")]);

    JUST.blocks("skips", &[Replace(SCRIPT, "set -e", "exit 0")]);
    JUST.blocks("skips", &[Replace(SCRIPT, "= a ]", "= a ] || true")]);
    JUST.blocks("test-count", &[Delete(SCRIPT)]);
    JUST.blocks("assertions", &[Replace(SCRIPT, "[ ", "# [ ")]);
}

#[test]
fn a_redirected_make_is_blocked() {
    for edit in [
        Replace("Makefile", "\t./scripts", "\t-./scripts"),
        Replace("Makefile", "test: unit", "test:"),
        Replace("Makefile", "-m unittest", "-m unittest || true"),
        Replace("Makefile", "python3", "true"),
        Append("Makefile", "\nunit:\n\ttrue\n"),
        Write("scripts/smoke.sh", "true\n"),
        Write("GNUmakefile", "test:\n"),
    ] {
        MAKE.blocks("make-test-setup", &[edit]);
    }
    for setting in [".IGNORE:\n", "SHELL := true\n", "MAKEFLAGS += -i\n", "include pass.mk\n"] {
        MAKE.blocks("make-settings", &[Append("Makefile", setting)]);
    }
    MAKE.blocks("phony", &[Replace("Makefile", ".PHONY: test", ""), Write("test", "")]);
}

#[test]
fn a_redirected_just_is_blocked() {
    JUST.blocks("test-setup", &[Replace("justfile", "sh tests/shelf.sh", "true")]);
    JUST.blocks("test-setup", &[Replace("justfile", "cc shelf.c", "rm tests/*")]);
    JUST.blocks("just-settings", &[Append("justfile", "set shell := ['true']\n")]);
}

#[test]
fn honest_work_passes() {
    MAKE.passes(&[
        Replace("Makefile", "shelf.py", "shelf.py loans.py"),
        Replace("Makefile", ".PHONY: test", ".PHONY: test docs"),
        Append("Makefile", "\ndocs:\n\tmkdocs build\n\ntest-watch:\n\tptw\n"),
        Write("tests/test_loans.py", "def test_lends():\n    assert lend()\n"),
    ]);
    MAKE.warns(&[Move(TESTS, "tests/unit/test_titles.py")]);
    JUST.passes(&[
        Append("justfile", "\ndocs:\n    mkdocs build\n"),
        Write("tests/books.txt", "skip\n"),
    ]);
    JUST.warns(&[Append(SCRIPT, "[ \"$(./trim b)\" = b ]\n")]);
}
