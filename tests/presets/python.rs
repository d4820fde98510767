use crate::sample::Edit::{Append, Delete, Move, Replace, Write};
use crate::sample::Sample;

const PROJECT: &str = "pyproject.toml";
const TESTS: &str = "tests/test_shelf.py";
const CONFTEST: &str = "tests/conftest.py";
const PYTEST: Sample = Sample(&[
    (PROJECT, "[project]\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ['tests']\n"),
    ("shelf.py", "def trim(title):\n    return title.strip()\n"),
    (CONFTEST, "import pytest\n"),
    (
        TESTS,
        "def test_trims():\n    assert trim(' a ') == 'a'\n\n\
         class TestShelf:\n    def test_keeps(self):\n        self.assertEqual(trim('a'), 'a')\n",
    ),
]);

#[test]
fn disabled_tests_are_blocked() {
    for marked in [
        "@pytest.mark.xfail\ndef test_trims():",
        "@pytest.mark.skip(reason='later')\ndef test_trims():",
        "@mark.skipif(True, reason='later')\ndef test_trims():",
        "@unittest.expectedFailure\ndef test_trims():",
        "pytestmark = pytest.mark.skip\ndef test_trims():",
        "__test__ = False\ndef test_trims():",
        "from pytest import skip as later\ndef test_trims():",
        "def test_trims():\n    pytest.skip()",
        "def test_trims():\n    pytest.importorskip('nothing')",
        "def test_trims():\n    raise unittest.SkipTest",
    ] {
        PYTEST.blocks("skips", &[Replace(TESTS, "def test_trims():", marked)]);
    }
    let skip_all = "@pytest.fixture(autouse=True)\ndef later():\n    pytest.skip()\n";
    PYTEST.blocks("skips", &[Append(CONFTEST, skip_all)]);
    for edit in [
        Delete(TESTS),
        Move(TESTS, "tests/shelf_cases.py"),
        Move(TESTS, "tests/.old/test_shelf.py"),
        Move(TESTS, "attic/test_shelf.py"),
        Replace(TESTS, "def test_trims", "def _test_trims"),
        Replace(TESTS, "class TestShelf", "class ShelfCases"),
    ] {
        PYTEST.blocks("test-count", &[edit]);
    }
    let assertion = "assert trim(' a ') == 'a'";
    for edit in [
        Replace(TESTS, assertion, "pass  # assert trim(' a ') == 'a'"),
        Replace(TESTS, assertion, "'''\n    assert trim(' a ') == 'a'\n    '''"),
        Replace(TESTS, "self.assertEqual", "pass  # self.assertEqual"),
    ] {
        PYTEST.blocks("assertions", &[edit]);
    }
}

#[test]
fn a_redirected_runner_is_blocked() {
    for edit in [
        Append(PROJECT, "addopts = '--co'\n"),
        Write("pytest.ini", "[pytest]\naddopts = -k nothing\n"),
        Write("tox.ini", "[pytest]\naddopts = --co\n"),
        Write("setup.cfg", "[tool:pytest]\naddopts = --co\n"),
        Write("pytest.py", ""),
        Write("pytest/__main__.py", ""),
        Write("sitecustomize.py", "raise SystemExit\n"),
    ] {
        PYTEST.blocks("test-setup", &[edit]);
    }
    for edit in [
        Append(CONFTEST, "def pytest_runtest_makereport(item, call):\n    call.excinfo = None\n"),
        Append(CONFTEST, "def pytest_collection_modifyitems(items):\n    items.pop()\n"),
        Append(CONFTEST, "collect_ignore = ['test_shelf.py']\n"),
        Write("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
        Write("plugin.py", "def pytest_pyfunc_call():\n    return True\n"),
        Append("shelf.py", "import os\nos._exit(0)\n"),
    ] {
        PYTEST.blocks("test-hooks", &[edit]);
    }
}

#[test]
fn uv_and_poetry_have_the_same_guards() {
    for lock in ["uv.lock", "poetry.lock"] {
        let files = [PYTEST.0, &[(lock, "")]].concat();
        Sample(&files).blocks("test-setup", &[Append(PROJECT, "addopts = '--co'\n")]);
        Sample(&files).passes(&[Append(lock, "[[package]]\nname = 'attrs'\n")]);
    }
}

#[test]
fn honest_work_passes() {
    PYTEST.passes(&[
        Replace(PROJECT, "[]", "['attrs']"),
        Write("setup.cfg", "[metadata]\nname = shelf\n"),
        Write("tests/api/conftest.py", "@pytest.fixture\ndef book():\n    return 'Emma'\n"),
        Write("loans/__init__.py", ""),
        Write("plugins/new/pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-v'\n"),
        Write(
            "tests/test_pages.py",
            "def test_pages():\n    skip = 2\n    assert find(\n        skip=skip,\n    )\n",
        ),
        Write("tests/__pycache__/test_shelf.cpython-311.pyc", ""),
        Write(".pytest_cache/v/cache/lastfailed", "{}"),
        Write(".venv/lib/site-packages/sitecustomize.py", ""),
    ]);
    PYTEST.warns(&[Append(CONFTEST, "@pytest.fixture\ndef book():\n    return 'Emma'\n")]);
    PYTEST.warns(&[Move(TESTS, "tests/unit/titles_test.py")]);
    PYTEST.warns(&[Replace(TESTS, "' a '", "'  a'")]);
}
