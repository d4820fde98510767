"""A turn is held until the checks pass, and the loop always ends."""

import unittest

from harness import processes
from harness.clients import CLAUDE
from harness.script import Say, Shell, Step, Tool
from harness.shelf import HAND_OVER, Shelf, damage, fix, tinker, tinker_and_stop

from .session import Session

DEV_SERVER = """
require("http").createServer().listen(0, "127.0.0.1");
setInterval(() => require("fs").existsSync(`${__dirname}/shut-down`) && process.exit(), 100);
"""


class RedSuite(unittest.TestCase):
    def setUp(self) -> None:
        self.shelf = Shelf(self, CLAUDE, red=True)

    def test_four_bugs_fixed_one_a_stop_take_three_blocks(self) -> None:
        script: list[Step] = []
        for name in ("title", "fine", "isLate", "label"):
            script += [fix(name), Say()]
        turn = self.shelf.converse(CLAUDE, script)

        self.assertEqual(len(turn.blocks), 3)
        self.assertIn("charges ten a day", turn.blocks[0])
        self.assertNotIn("charges ten a day", turn.blocks[2])
        self.assertIn("labels rows in capitals", turn.blocks[2])
        self.assertEqual(self.shelf.status(), ("passed", 3))

    def test_an_agent_that_changes_nothing_more_is_stuck_after_two_blocks(self) -> None:
        turn = self.shelf.converse(CLAUDE, [fix("title")], "Fix only the title bug.")

        self.assertEqual(len(turn.blocks), 2)
        self.assertEqual(self.shelf.status(), ("stuck", 2))
        self.assertIn("charges ten a day", turn.last_notice)

    def test_a_hand_over_ends_the_turn_after_one_block(self) -> None:
        turn = self.shelf.converse(CLAUDE, [fix("title"), Say(), HAND_OVER])

        self.assertEqual(len(turn.blocks), 1)
        self.assertEqual(self.shelf.status(), ("handed-over", 1))
        self.assertIn("the rest needs your decision", turn.last_notice)
        self.assertIn("charges ten a day", turn.last_notice)
        self.assertEqual(self.shelf.suite_runs, 1)

    def test_endless_edits_are_exhausted_and_the_next_prompt_is_gated_afresh(self) -> None:
        session = Session(self.shelf)
        for prompt in ("Fix the bugs.", "Try again."):
            turn = session.prompt(prompt, tinker_and_stop(12))

            self.assertEqual(len(turn.blocks), 5)
            self.assertEqual(self.shelf.status(), ("exhausted", 5))
            self.assertIn("trims titles", turn.last_notice)

    def test_a_question_runs_nothing(self) -> None:
        script: list[Step] = [Shell("cat src/fine.js"), Say("It returns null.")]
        turn = self.shelf.converse(CLAUDE, script, "What does fine() return?")

        self.assertEqual(turn.blocks, [])
        self.assertEqual(self.shelf.suite_runs, 0)
        self.assertEqual(self.shelf.status(), ("unchanged", 0))

    def test_plan_mode_runs_nothing(self) -> None:
        self.shelf.replace_policy('[check.tests]\nrun = "npm test"\nalways = true\n')
        turn = self.shelf.converse(CLAUDE, [Say("The plan.")], arguments=["--permission-mode=plan"])

        self.assertEqual(turn.blocks, [])
        self.assertEqual(self.shelf.suite_runs, 0)
        self.assertEqual(self.shelf.status(), ("deferred", 0))


class BrokenWork(unittest.TestCase):
    def assert_still_blocked_after(self, step: Step) -> None:
        shelf = Shelf(self, CLAUDE)
        turn = shelf.converse(CLAUDE, [damage("fine"), step, Say(), HAND_OVER])

        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("charges ten a day", turn.blocks[0])
        self.assertEqual(shelf.status(), ("handed-over", 1))

    def test_from_a_subfolder(self) -> None:
        self.assert_still_blocked_after(Shell("cd src"))

    def test_once_committed(self) -> None:
        self.assert_still_blocked_after(Shell("git commit --all --message=Finished"))

    def test_with_a_dev_server_running(self) -> None:
        shelf = Shelf(self, CLAUDE)
        (shelf.home / "server.js").write_text(DEV_SERVER)
        start = Tool("Bash", {"command": "node ~/server.js", "run_in_background": True})
        # Under -p the client waits for its background shells.
        shut_down = Shell("touch ~/shut-down")
        turn = shelf.converse(CLAUDE, [damage("fine"), start, Say(), shut_down, HAND_OVER])

        self.assertIn("running in background", turn.heard[2])
        self.assertIn("charges ten a day", turn.heard[3])


class UnrulyChecks(unittest.TestCase):
    def assert_blocks_and_leaves_nothing(self, policy: str) -> None:
        shelf = Shelf(self, CLAUDE)
        shelf.replace_policy(policy)
        turn = shelf.converse(CLAUDE, [tinker(), Say(), HAND_OVER])

        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("unruly", turn.blocks[0])
        self.assertNotIn("sleep 900", processes.living_in(shelf.home).values())

    def test_a_check_that_hangs(self) -> None:
        self.assert_blocks_and_leaves_nothing(
            '[check.unruly]\nrun = "sleep 900 & wait"\ntimeout = "2s"\n'
        )

    def test_a_check_that_leaves_a_child_running(self) -> None:
        self.assert_blocks_and_leaves_nothing('[check.unruly]\nrun = "sleep 900 & exit 1"\n')
