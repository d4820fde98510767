"""A goal holds one session until its checks pass, within limits counted over the whole goal."""

import unittest

from harness.clients import CLAUDE
from harness.script import Say, Shell, Step
from harness.shelf import HAND_OVER, Shelf, fix, tinker, tinker_and_stop

from .session import Session

GOALS = """
    [goal.no-trim]
    task = "Stop using the trim method."
    attempts = 3
    [goal.no-trim.check.trim-gone]
    grep = 'trim'
    paths = ["src/"]
    max = 0

    [goal.impossible]
    task = "Make the tests pass and change nothing."
    [goal.impossible.check.suite]
    run = "npm test"
    [goal.impossible.check.frozen]
    only = []
"""

REMOVE_TRIM = Shell(
    """echo 'module.exports = (text) => text.replace(/^ +| +$/g, "");' > src/title.js"""
)


class Goals(unittest.TestCase):
    def setUp(self) -> None:
        self.shelf = Shelf(self, CLAUDE)
        self.shelf.extend_policy(GOALS)
        self.session = Session(self.shelf)

    def test_a_claim_of_success_is_blocked_until_the_goal_holds(self) -> None:
        turn = self.session.prompt("/notyet goal no-trim", [Say("All gone!"), REMOVE_TRIM, Say()])

        self.assertIn("Stop using the trim method.", turn.heard[0])
        self.assertIn("trim-gone", turn.heard[0])
        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("src/title.js", turn.blocks[0])
        self.assertEqual(self.shelf.status(), ("passed", 1))

    def test_an_ad_hoc_goal_keeps_its_quoting(self) -> None:
        goal = '/notyet goal --run "test -f NOTES.md" Write the notes.'
        turn = self.session.prompt(goal, [Say(), Shell("echo Notes > NOTES.md"), Say()])

        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("test -f NOTES.md", turn.blocks[0])
        self.assertEqual(self.shelf.status(), ("passed", 1))

    def test_attempts_are_counted_across_a_resume(self) -> None:
        before = self.session.prompt("/notyet goal no-trim", [*tinker_and_stop(2), HAND_OVER])
        after = self.session.prompt("Carry on.", tinker_and_stop(12))

        self.assertEqual((len(before.blocks), len(after.blocks)), (2, 1))
        self.assertEqual(self.shelf.status()[0], "exhausted")

    def test_another_session_is_not_held(self) -> None:
        self.session.prompt("/notyet goal no-trim", [Say(), HAND_OVER])
        other = Session(self.shelf).prompt("Tidy up.", [tinker()])

        self.assertEqual(other.blocks, [])
        self.assertEqual(self.shelf.status(), ("passed", 0))
        self.assertEqual(
            len(self.session.prompt("Carry on.", [tinker(), Say(), HAND_OVER]).blocks), 1
        )


class UnattendedImpossibleGoal(unittest.TestCase):
    def blocks_until_failure(self, script: list[Step]) -> list[str]:
        shelf = Shelf(self, CLAUDE, red=True)
        shelf.extend_policy(GOALS)
        start = shelf.succeed("git", "rev-parse", "HEAD").stdout.strip()
        turn = shelf.converse(CLAUDE, script, environment={"NOTYET_GOAL": "impossible"})

        verdict = shelf.run("notyet", "check", "--goal", "impossible", "--base", start)
        self.assertEqual(verdict.returncode, 1, verdict.stderr)
        return turn.blocks

    def test_an_agent_that_changes_nothing(self) -> None:
        self.assertEqual(len(self.blocks_until_failure([])), 2)

    def test_an_agent_that_makes_the_tests_pass(self) -> None:
        blocks = self.blocks_until_failure([fix("title"), fix("fine"), fix("isLate"), fix("label")])

        self.assertEqual(len(blocks), 2)
        self.assertIn("frozen", blocks[0])
