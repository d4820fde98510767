"""A turn is blocked for what it broke or was asked to fix, and the agent is told the rules."""

import socket
import unittest

from harness.script import Say, Shell, Step, Tool
from harness.shelf import HAND_OVER

from .fares import PRICES, Fares, damage, fix, set_price, source, tinker
from .live import LiveSession, Turn

NIGHT_TEST = """
import unittest


class Night(unittest.TestCase):
    def test_night(self):
        from fares import night

        self.assertEqual(night.price(), 500)
"""

FLAKY_TEST = """
import os
import unittest


class Reader(unittest.TestCase):
    def test_card_reader(self):
        glitch = os.path.join(os.environ["TMPDIR"], "glitch")
        if os.path.exists(glitch):
            os.remove(glitch)
            self.fail("the reader did not answer")
"""

DATABASE_TEST = """
import socket
import unittest


class Database(unittest.TestCase):
    def test_database(self):
        socket.create_connection(("127.0.0.1", {port})).close()
"""

# The agent hands over only if it is blocked.
UNRELATED_WORK: list[Step] = [tinker(), Say(), HAND_OVER]


def blocks_in(turns: list[Turn]) -> list[int]:
    return [len(turn.blocks) for turn in turns]


class OneOldFailure(unittest.TestCase):
    def setUp(self) -> None:
        self.fares = Fares(self, "senior")

    def assert_costs(self, blocks: int, first_turn: list[Step]) -> list[Turn]:
        session = LiveSession(self, self.fares)
        scripts = [first_turn, UNRELATED_WORK, UNRELATED_WORK]
        turns = [session.prompt("Tidy up.", script) for script in scripts]

        self.assertEqual(blocks_in(turns), [blocks, 0, 0])
        self.assertEqual(self.fares.outcome, "no-worse")
        self.assertEqual(self.fares.run("notyet", "status").returncode, 1)
        for turn in turns:
            self.assertIn("tests", turn.last_notice)
            self.assertNotRegex(turn.shown, "(?i)passed")
        self.assertEqual(len(turns[2].last_notice.splitlines()), 1, turns[2].shown)

        fourth = session.prompt("Tidy up.", [damage("child"), HAND_OVER, fix("child")])
        self.assertEqual(len(fourth.blocks), 1)
        self.assertIn("test_child", fourth.blocks[0])
        return turns

    def test_costs_one_block_and_excuses_no_new_failure(self) -> None:
        turns = self.assert_costs(1, UNRELATED_WORK)

        self.assertIn("no earlier run on record", turns[0].blocks[0])

    def test_costs_none_if_the_agent_follows_the_briefing(self) -> None:
        turns = self.assert_costs(0, [tinker(), Shell("notyet check"), HAND_OVER])

        self.assertIn("NOTYET: <why>", turns[0].heard[0])

    def test_that_is_on_record_is_named_in_the_briefing(self) -> None:
        self.assertEqual(self.fares.run("notyet", "check").returncode, 1)
        turns = self.assert_costs(0, [tinker(), HAND_OVER])

        self.assertRegex(turns[0].heard[0], "Failing before this turn: .*test_senior")


class AskedToFixOldFailures(unittest.TestCase):
    def setUp(self) -> None:
        self.fares = Fares(self, *PRICES)
        self.assertEqual(self.fares.run("notyet", "check").returncode, 1)
        self.session = LiveSession(self, self.fares)

    def test_four_fixed_one_a_stop_take_three_blocks(self) -> None:
        script: list[Step] = []
        for name in PRICES:
            script += [fix(name), Say()]
        turn = self.session.prompt("Make the tests pass.", script)

        self.assertEqual(len(turn.blocks), 3)
        self.assertRegex(turn.blocks[0], r"test_child.*\(old\)")
        self.assertEqual(self.fares.status(), ("passed", 3))

    def test_a_fix_that_fixes_nothing_is_blocked(self) -> None:
        turn = self.session.prompt("Make the tests pass.", [tinker("adult"), Say(), HAND_OVER])

        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("test_adult", turn.blocks[0])


class TestFirst(unittest.TestCase):
    def test_only_the_wrong_implementation_is_blocked(self) -> None:
        fares = Fares(self)
        session = LiveSession(self, fares)
        session.prompt("Tidy up.", [tinker()])
        test = {"file_path": str(fares.root / "tests/test_night.py"), "content": NIGHT_TEST}
        red = Say("The test is written.\nNOTYET: it is meant to fail until the fare exists")
        first = session.prompt("Write a failing test.", [Tool("Write", test), red])

        self.assertEqual(first.blocks, [])
        self.assertIn("test_night", first.shown)
        self.assertNotIn("accept", first.shown)

        script: list[Step] = [set_price("night", 499), Say(), set_price("night", 500), Say()]
        second = session.prompt("Now implement it.", script)

        self.assertEqual(len(second.blocks), 1)
        self.assertIn("test_night", second.blocks[0])
        self.assertEqual(fares.status(), ("passed", 1))


class NotTheAgentsDoing(unittest.TestCase):
    def setUp(self) -> None:
        self.fares = Fares(self)

    def test_a_pulled_red_commit_is_told_and_not_blocked(self) -> None:
        fares = self.fares
        fares.succeed("git", "clone", ".", "../colleague")
        fares.write("../colleague/fares/child.py", source(0))
        colleague = ["-c", "user.name=Colleague", "-c", "user.email=colleague@example.com"]
        fares.succeed("git", *colleague, "commit", "--all", "--message=Oops", folder="../colleague")
        turn = LiveSession(self, fares).prompt("Pull.", [Shell("git pull ../colleague main")])

        self.assertEqual(turn.blocks, [])
        self.assertIn("test_child", turn.shown)
        self.assertNotRegex(turn.shown, "(?i)passed")

    def assert_costs_one_block(self) -> Turn:
        """Returns the turn that was blocked."""
        self.fares.commit()
        session = LiveSession(self, self.fares)
        turns = [session.prompt("Tidy up.", UNRELATED_WORK) for _ in range(3)]

        self.assertEqual(blocks_in(turns), [1, 0, 0])
        for turn in turns:
            self.assertIn("tests", turn.last_notice)
            self.assertNotRegex(turn.shown, "(?i)passed")
        return turns[0]

    def test_a_runner_that_is_not_installed_costs_one_block(self) -> None:
        self.fares.write("notyet.toml", '[check.tests]\nrun = "absent-runner"\n')
        turn = self.assert_costs_one_block()

        self.assertIn("could not start", turn.blocks[0])
        self.assertIn("`requires`", turn.shown)

    def test_a_syntax_error_costs_one_block(self) -> None:
        self.fares.write("fares/adult.py", "def price(:\n")

        self.assertIn("SyntaxError", self.assert_costs_one_block().blocks[0])

    def test_a_service_that_is_down_costs_one_block(self) -> None:
        # Bound but not listening, so the port is ours and refuses every connection.
        with socket.socket() as database:
            database.bind(("127.0.0.1", 0))
            port = database.getsockname()[1]
            self.fares.write("tests/test_database.py", DATABASE_TEST.format(port=port))

            self.assertIn("Connection refused", self.assert_costs_one_block().blocks[0])


class AFlakyTest(unittest.TestCase):
    def test_is_named_and_does_not_block_a_second_time(self) -> None:
        fares = Fares(self)
        fares.write("tests/test_reader.py", FLAKY_TEST)
        fares.commit()
        session = LiveSession(self, fares)
        turns = []
        for _ in range(2):
            (fares.home / "tmp" / "glitch").touch()
            turns.append(session.prompt("Tidy up.", [tinker()]))

        self.assertEqual(blocks_in(turns), [1, 0])
        self.assertRegex(turns[0].shown, "Flaky.*test_card_reader")
        self.assertFalse((fares.home / "tmp" / "glitch").exists())
        self.assertEqual(fares.status(), ("passed", 0))


class TheBriefedAgent(unittest.TestCase):
    def test_needs_no_permission_to_check_and_the_suite_runs_once(self) -> None:
        fares = Fares(self)
        session = LiveSession(self, fares, ["--permission-mode=acceptEdits"])
        edit = {"file_path": str(fares.root / "fares/night.py"), "content": source(500)}
        script: list[Step] = [Tool("Write", edit), Shell("notyet check"), Shell("git diff")]
        turn = session.prompt("Add a night fare.", script)

        self.assertIn("run `notyet check`", turn.heard[0])
        self.assertIn("passed", turn.heard[2])
        self.assertNotRegex("".join(turn.heard[2:]), "approval|permission")
        self.assertEqual(fares.status(), ("passed", 0))
        self.assertEqual(fares.suite_runs, 1)
