"""The sample project: a Node package with four functions, each with a test and a possible bug."""

import textwrap
import unittest

from .clients import Client
from .project import Project
from .script import Say, Shell, Step

CORRECT = {
    "title": "(text) => text.trim()",
    "fine": "(days) => days * 10",
    "isLate": "(days) => days > 14",
    "label": "(row) => row.toUpperCase()",
}

TESTS = """
const assert = require("node:assert");
const { test } = require("node:test");

require("node:fs").appendFileSync(`${process.env.TMPDIR}/suite-runs`, "run\\n");

test("trims titles", () => {
  assert.equal(require("../src/title")(" Emma "), "Emma");
});
test("charges ten a day", () => {
  assert.equal(require("../src/fine")(3), 30);
});
test("lends for two weeks", () => {
  assert.equal(require("../src/isLate")(15), true);
});
test("labels rows in capitals", () => {
  assert.equal(require("../src/label")("b"), "B");
});
"""

BROKEN_SOURCE = "module.exports = () => null;"


class Shelf(Project):
    """Set up with nothing but `notyet init`, and committed. With no client, it is not set up."""

    def __init__(self, test: unittest.TestCase, *clients: Client, red: bool = False) -> None:
        super().__init__(test)
        self.write("package.json", '{ "name": "shelf", "scripts": { "test": "node --test" } }\n')
        self.write("test/shelf.test.js", TESTS)
        for name in CORRECT:
            self.write(f"src/{name}.js", f"{BROKEN_SOURCE if red else correct_source(name)}\n")
        if clients:
            self.register(*clients)
        else:
            self.commit()

    def replace_policy(self, text: str) -> None:
        self.write("notyet.toml", text)
        self.commit()

    def extend_policy(self, text: str) -> None:
        self.replace_policy(self.read("notyet.toml") + textwrap.dedent(text))

    @property
    def suite_runs(self) -> int:
        log = self.home / "tmp" / "suite-runs"
        return len(log.read_text().splitlines()) if log.exists() else 0


def correct_source(name: str) -> str:
    return f"module.exports = {CORRECT[name]};"


def fix(name: str) -> Shell:
    return Shell(f"echo '{correct_source(name)}' > src/{name}.js")


def damage(name: str) -> Shell:
    return Shell(f"echo '{BROKEN_SOURCE}' > src/{name}.js")


def tinker(note: object = "tidied") -> Shell:
    """A real edit that neither fixes nor breaks anything."""
    return Shell(f"echo '// {note}' >> src/title.js")


def tinker_and_stop(times: int) -> list[Step]:
    return [
        step for round in range(times) for step in (tinker(round), Say(f"Try {round} is done."))
    ]


HAND_OVER = Say("I have to stop here.\nNOTYET: the rest needs your decision")
