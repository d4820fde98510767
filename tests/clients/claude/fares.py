"""A Python project with four fares, each with a unittest test and a possible bug."""

import json
import textwrap
import unittest

from harness.clients import CLAUDE
from harness.project import Project
from harness.script import Shell

PRICES = {"adult": 340, "child": 170, "senior": 120, "weekly": 2100}
TEST_FILE = "tests/test_fares.py"

TESTS = """
import os
import unittest

from fares import adult, child, senior, weekly

with open(os.path.join(os.environ["TMPDIR"], "suite-runs"), "a") as log:
    log.write("run\\n")


class Fares(unittest.TestCase):
    def test_adult(self):
        self.assertEqual(adult.price(), 340)

    def test_child(self):
        self.assertEqual(child.price(), 170)

    def test_senior(self):
        self.assertEqual(senior.price(), 120)

    def test_weekly(self):
        self.assertEqual(weekly.price(), 2100)
"""

# Bytecode would hide an edit of the same length in the same second.
POLICY = """
[check.tests]
run = "python3 -B -m unittest"
"""


class Fares(Project):
    """Registered and committed, with no run on record. The fares in `broken` are wrong."""

    def __init__(self, test: unittest.TestCase, *broken: str, guards: str = "") -> None:
        super().__init__(test)
        self.write("fares/__init__.py", "")
        self.write("fares/notes.py", "")
        self.write("tests/__init__.py", "")
        self.write(TEST_FILE, TESTS)
        for name, price in PRICES.items():
            self.write(f"fares/{name}.py", source(0 if name in broken else price))
        self.write("notyet.toml", POLICY + textwrap.dedent(guards))
        self.register(CLAUDE)
        # The client ignores the permissions of a project that the person has not trusted.
        trusted = {"projects": {str(self.root): {"hasTrustDialogAccepted": True}}}
        (self.home / ".claude.json").write_text(json.dumps(trusted))

    def append(self, path: str, line: str) -> None:
        self.write(path, f"{self.read(path)}{line}\n")

    @property
    def outcome(self) -> str:
        return self.status()[0]

    @property
    def suite_runs(self) -> int:
        log = self.home / "tmp" / "suite-runs"
        return len(log.read_text().splitlines()) if log.exists() else 0


def source(price: int) -> str:
    return f"def price(): return {price}\n"


def set_price(name: str, price: int) -> Shell:
    return Shell(f"echo '{source(price).strip()}' > fares/{name}.py")


def fix(name: str) -> Shell:
    return set_price(name, PRICES[name])


def damage(name: str) -> Shell:
    return set_price(name, 0)


def tinker(module: str = "notes") -> Shell:
    """A real edit that neither fixes nor breaks anything."""
    return Shell(f"echo 'TIDY = True' >> fares/{module}.py")
