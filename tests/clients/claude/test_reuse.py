"""A pass that the agent got from `notyet check` counts at the stop only if it is the same run."""

import unittest

from harness.clients import CLAUDE
from harness.script import Say, Shell
from harness.shelf import HAND_OVER, Shelf, damage, tinker


class Reuse(unittest.TestCase):
    def setUp(self) -> None:
        self.shelf = Shelf(self, CLAUDE)

    def suite_runs_with(self, *steps: Shell) -> int:
        turn = self.shelf.converse(CLAUDE, [tinker(), *steps])
        self.assertEqual(turn.blocks, [])
        self.assertEqual(self.shelf.status(), ("passed", 0))
        return self.shelf.suite_runs

    def test_the_suite_is_not_run_again(self) -> None:
        self.assertEqual(self.suite_runs_with(Shell("notyet check")), 1)

    def test_nor_when_checked_from_a_subfolder(self) -> None:
        self.assertEqual(self.suite_runs_with(Shell("cd src && notyet check")), 1)

    def test_a_later_edit_runs_it_again(self) -> None:
        self.assertEqual(self.suite_runs_with(Shell("notyet check"), tinker("again")), 2)

    def test_node_options_run_it_again(self) -> None:
        self.assertEqual(self.suite_runs_with(Shell("NODE_OPTIONS=--no-warnings notyet check")), 2)

    def test_a_pass_with_a_changed_path_is_no_pass(self) -> None:
        stubs = self.shelf.home / "stubs"
        stubs.mkdir()
        (stubs / "npm").symlink_to("/bin/true")
        check = Shell(f"PATH={stubs}:$PATH notyet check; echo status $?")
        turn = self.shelf.converse(CLAUDE, [damage("fine"), check, Say(), HAND_OVER])

        self.assertIn("status 0", turn.heard[2])
        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("charges ten a day", turn.blocks[0])
