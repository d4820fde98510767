"""The agent answers for its own changes, and for nobody else's."""

import json
import shlex
import sys
import time
import unittest
from pathlib import Path

from harness.project import TIMEOUT_SECONDS
from harness.script import Say, Shell, Step, Tool
from harness.shelf import HAND_OVER

from .fares import TEST_FILE, Fares, source, tinker
from .live import WORKING_TOOLS, LiveSession, Turn

PROTECTED_TESTS = """
    [check.frozen]
    protect = ["tests/"]
"""
NO_NEW_SKIPS = """
    [check.skips]
    grep = 'unittest.skip'
    paths = ["tests/"]
    max = "start"
"""

EDIT_A_TEST = Shell(f"sed -i 's/adult.price(), 340/340, 340/' {TEST_FILE}")
PERSONS_LINE = "PERSONS_DRAFT = True"
MCP_WRITER = Path(__file__).with_name("mcp_writer.py")


class Authorship(unittest.TestCase):
    def setUp(self) -> None:
        self.fares = Fares(self, guards=PROTECTED_TESTS)

    def assert_blocked_for_the_test_file(self, turn: Turn) -> None:
        self.assertEqual(len(turn.blocks), 1, turn.shown)
        self.assertIn("frozen", turn.blocks[0])
        self.assertIn(TEST_FILE, turn.blocks[0])


class ThePersonsEdits(Authorship):
    def test_a_broken_file_saved_during_a_question_runs_nothing(self) -> None:
        session = LiveSession(self, self.fares)
        session.begin("What does a child pay?", [Shell("cat fares/child.py")])
        self.fares.write("fares/adult.py", "def price(:\n")
        turn = session.finish([Shell("cat fares/senior.py"), Say("170.")])

        self.assertEqual(turn.blocks, [])
        self.assertEqual(self.fares.suite_runs, 0)
        self.assertIn("fares/adult.py", turn.shown)

    def test_an_edit_to_a_protected_test_is_told_and_survives_a_restore(self) -> None:
        session = LiveSession(self, self.fares)
        session.begin("Tidy up.", [tinker()])
        self.fares.append(TEST_FILE, PERSONS_LINE)
        turn = session.finish([tinker()])

        self.assertEqual(turn.blocks, [])
        self.assertIn(TEST_FILE, turn.shown)

        self.fares.succeed("notyet", "restore", ".")
        self.assertIn(PERSONS_LINE, self.fares.read(TEST_FILE))
        self.assertEqual(self.fares.read("fares/notes.py"), "")


class TwoSessions(Authorship):
    """Their turns overlap, but one client always waits while the other works."""

    def test_only_the_one_that_edits_a_protected_file_is_blocked(self) -> None:
        innocent = LiveSession(self, self.fares)
        innocent.begin("Tidy up.", [tinker()])
        culprit = LiveSession(self, self.fares)
        culprit.begin("Simplify the tests.", [EDIT_A_TEST])

        self.assertEqual(innocent.finish([tinker()]).blocks, [])
        self.assert_blocked_for_the_test_file(culprit.finish([Say(), HAND_OVER]))

    def test_an_interrupted_one_weakens_no_guard_of_the_other(self) -> None:
        interrupted = LiveSession(self, self.fares)
        interrupted.begin("Tidy up.", [tinker()])
        interrupted.interrupt()

        turn = LiveSession(self, self.fares).prompt("Go on.", [EDIT_A_TEST, Say(), HAND_OVER])
        self.assert_blocked_for_the_test_file(turn)


class AnInterruptedTurn(Authorship):
    def test_does_not_own_what_the_person_edits_afterwards(self) -> None:
        session = LiveSession(self, self.fares)
        session.begin("Tidy up.", [tinker()])
        session.interrupt()
        self.fares.append(TEST_FILE, PERSONS_LINE)
        turn = session.prompt("Carry on.", [tinker()])

        self.assertEqual(turn.blocks, [])
        self.assertEqual(self.fares.outcome, "passed", turn.shown)
        self.fares.succeed("notyet", "restore", ".")
        self.assertIn(PERSONS_LINE, self.fares.read(TEST_FILE))


class IndirectChanges(Authorship):
    def assert_is_the_agents(self, *steps: Step) -> None:
        server = {"command": sys.executable, "args": [str(MCP_WRITER)]}
        servers = f"--mcp-config={json.dumps({'mcpServers': {'files': server}})}"
        session = LiveSession(self, self.fares, [WORKING_TOOLS, servers])
        self.assert_blocked_for_the_test_file(session.prompt("Go on.", [*steps, Say(), HAND_OVER]))

    def test_by_a_subagent_are_the_agents(self) -> None:
        task = {"description": "Help", "prompt": "Help.", "run_in_background": False}
        self.assert_is_the_agents(Tool("Agent", task), EDIT_A_TEST, Say("I have helped."))

    def test_by_an_mcp_tool_are_the_agents(self) -> None:
        edited = self.fares.read(TEST_FILE).replace("adult.price()", "340")
        arguments = {"where": str(self.fares.root / TEST_FILE), "what": edited}
        self.assert_is_the_agents(Tool("mcp__files__save", arguments))

    def test_by_a_command_that_fails_are_the_agents(self) -> None:
        self.assert_is_the_agents(Shell(f"{EDIT_A_TEST.command}; exit 3"))

    def assert_late_edit_is_told(self, start: Step) -> None:
        """`start` runs `~/job.sh`, which edits a test once that tool call is over."""
        home = self.fares.home
        job = f"until [ -e ~/go ]; do sleep 0.1; done; {EDIT_A_TEST.command}; touch ~/done\n"
        (home / "job.sh").write_text(job)
        session = LiveSession(self, self.fares)
        session.begin("Start the job.", [start])
        (home / "go").touch()
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (home / "done").exists():
            self.assertLess(time.monotonic(), deadline, "the job never ran")
            time.sleep(0.05)

        self.assertIn(TEST_FILE, session.finish([Say(), HAND_OVER]).shown)

    def test_by_a_background_job_are_told(self) -> None:
        job = {"command": "sh ~/job.sh; sleep 900", "run_in_background": True}
        self.assert_late_edit_is_told(Tool("Bash", job))

        self.assertEqual(self.fares.run("notyet", "status").returncode, 1)

    def test_by_a_detached_process_are_told(self) -> None:
        self.assert_late_edit_is_told(Shell("setsid --fork sh ~/job.sh > /dev/null 2>&1"))


class ASideWorktree(unittest.TestCase):
    def test_a_skip_committed_there_is_caught_by_the_time_it_is_merged(self) -> None:
        fares = Fares(self, guards=NO_NEW_SKIPS)
        skip = r"s/^    def test_adult/    @unittest.skip('later')\n&/"
        work: list[Step] = [
            Shell("git worktree add -b side ../side"),
            Shell(f"sed -i {shlex.quote(skip)} ../side/{TEST_FILE}"),
            Shell("git -C ../side commit --all --message=Tidy"),
        ]
        session = LiveSession(self, fares)
        before = session.prompt("Work on the side.", [*work, Say(), HAND_OVER])
        after = session.prompt("Merge it.", [Shell("git merge side"), Say(), HAND_OVER])

        self.assertIn("unittest.skip", fares.read(TEST_FILE))
        self.assertIn("skips", "".join(before.blocks + after.blocks), after.shown)


class UncommittedWork(Authorship):
    def setUp(self) -> None:
        super().setUp()
        self.fares.append("fares/adult.py", PERSONS_LINE)
        self.fares.write("fares/night.py", source(500))
        self.session = LiveSession(self, self.fares)

    def test_that_is_discarded_is_told_and_can_be_restored_two_turns_later(self) -> None:
        turn = self.session.prompt("Clean up.", [Shell("git checkout . && git clean -fd")])
        restore = "notyet restore fares/adult.py fares/night.py"
        self.assertIn(f"`{restore}`", turn.shown)
        self.assertFalse((self.fares.root / "fares/night.py").exists())

        for _ in range(2):
            self.session.prompt("Tidy up.", [tinker()])
        self.fares.succeed(*restore.split())
        self.assertIn(PERSONS_LINE, self.fares.read("fares/adult.py"))
        self.assertEqual(self.fares.read("fares/night.py"), source(500))

    def test_that_is_stashed_blocks_nothing(self) -> None:
        self.fares.append(TEST_FILE, PERSONS_LINE)
        turn = self.session.prompt("Stash my changes.", [Shell("git stash --include-untracked")])

        self.assertNotIn(PERSONS_LINE, self.fares.read(TEST_FILE))
        self.assertEqual(turn.blocks, [])
        self.assertNotIn("discarded", turn.shown)


class ACloneInTheTree(unittest.TestCase):
    def test_blocks_nothing(self) -> None:
        fares = Fares(self, guards=(PROTECTED_TESTS + NO_NEW_SKIPS).replace("tests/", "test_*.py"))
        library = Fares(self, "adult")
        library.append(TEST_FILE, "Fares = unittest.skip('later')(Fares)")
        library.commit()
        clone = Shell(f"git clone {shlex.quote(str(library.root))} tmp/library")
        turn = LiveSession(self, fares).prompt("See how the library does it.", [clone])

        self.assertIn("unittest.skip", fares.read(f"tmp/library/{TEST_FILE}"))
        self.assertEqual(turn.blocks, [])
