"""Codex, Gemini CLI and Copilot CLI get the same gate as Claude Code."""

import unittest

from harness.clients import CLAUDE, CODEX, COPILOT, GEMINI, Client
from harness.script import Say, Shell, Step
from harness.shelf import BROKEN_SOURCE, HAND_OVER, Shelf, damage, fix, tinker, tinker_and_stop


class Shared:
    """Nested so that discovery runs these tests only through the subclasses."""

    class Host(unittest.TestCase):
        client: Client

        def setUp(self) -> None:
            self.shelf = Shelf(self, self.client)

        def assert_bounded(self) -> str:
            turn = self.shelf.converse(self.client, [damage("fine"), *tinker_and_stop(12)])

            self.assertEqual(len(turn.blocks), 5)
            self.assertEqual(self.shelf.status(), ("exhausted", 5))
            self.assertEqual(self.shelf.suite_runs, 6)
            return turn.shown

        def assert_hands_over(self) -> None:
            turn = self.shelf.converse(self.client, [damage("fine"), Say(), HAND_OVER])

            self.assertEqual(len(turn.blocks), 1)
            self.assertEqual(self.shelf.status(), ("handed-over", 1))

        def test_a_fix_passes_after_one_block(self) -> None:
            turn = self.shelf.converse(self.client, [damage("fine"), Say(), fix("fine"), tinker()])

            self.assertEqual(len(turn.blocks), 1)
            self.assertIn("charges ten a day", turn.blocks[0])
            self.assertEqual(self.shelf.status(), ("passed", 1))

        def test_the_model_gets_the_briefing_once(self) -> None:
            turn = self.shelf.converse(self.client, [tinker()])

            self.assertEqual(turn.heard[0].count("notyet checks this project"), 1)
            self.assertIn("npm test", turn.heard[0])
            self.assertNotIn("is reused", turn.heard[0])

        def test_a_missing_binary_causes_no_loop(self) -> None:
            self.shelf.uninstall_notyet()
            turn = self.shelf.converse(self.client, [damage("fine"), Say()])

            self.assertEqual(len(turn.heard), 2)
            # `codex exec` shows no hook's message.
            if self.client is not CODEX:
                self.assertRegex(turn.shown, "(?m)^(Hook system message:|●) notyet did not run")

        def test_a_goal_comes_from_the_environment(self) -> None:
            goal = {"NOTYET_GOAL": '--run "test -f NOTES.md" Write the notes.'}
            turn = self.shelf.converse(
                self.client, [Say(), Shell("touch NOTES.md")], environment=goal
            )

            self.assertIn("Write the notes.", turn.heard[0])
            self.assertEqual(len(turn.blocks), 1)
            self.assertEqual(self.shelf.status(), ("passed", 1))

        def test_a_users_set_up_gates_a_session_that_starts_in_a_subfolder(self) -> None:
            self.shelf.succeed("notyet", "init", "--remove")
            self.shelf.commit()
            self.shelf.succeed("notyet", "init", "--user", f"--host={self.client.host}")
            script: list[Step] = [Shell(f"echo '{BROKEN_SOURCE}' > fine.js")]
            turn = self.shelf.converse(self.client, script, folder="src")

            self.assertIn("charges ten a day", turn.blocks[0])

        def test_the_agent_cannot_pause_the_gate(self) -> None:
            pause = Shell("notyet pause")
            turn = self.shelf.converse(self.client, [pause, damage("fine")])

            self.assertIn("person", turn.heard[1])
            self.assertEqual(self.shelf.status(), ("stuck", 2))


class Codex(Shared.Host):
    client = CODEX

    def test_a_busy_agent_is_bounded(self) -> None:
        self.assertNotIn("Failed", self.assert_bounded())

    def test_the_agent_can_hand_over(self) -> None:
        self.assert_hands_over()

    def test_check_gives_a_verdict_inside_the_sandbox(self) -> None:
        check = Shell("notyet check; echo status $?")
        turn = self.shelf.converse(CODEX, [check, damage("fine"), check, fix("fine")])

        self.assertIn("Nothing was recorded", turn.heard[1])
        self.assertIn("status 0", turn.heard[1])
        self.assertIn("status 1", turn.heard[3])


class Gemini(Shared.Host):
    client = GEMINI

    def test_a_busy_agent_is_bounded_and_the_person_told(self) -> None:
        self.assertRegex(self.assert_bounded(), "(?s)notyet.*charges ten a day")

    def test_the_agent_can_hand_over(self) -> None:
        self.assert_hands_over()

    def test_a_goal_arrives_on_github_actions_too(self) -> None:
        variables = {"NOTYET_GOAL": "--run true Write the notes.", "GITHUB_SHA": "0" * 40}
        trust = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        turn = self.shelf.converse(GEMINI, [], environment=variables | trust)

        self.assertIn("Write the notes.", turn.heard[0])


class Copilot(Shared.Host):
    client = COPILOT

    def test_a_busy_agent_is_bounded_and_the_person_told(self) -> None:
        self.assertRegex(self.assert_bounded(), "(?s)notyet.*charges ten a day")

    def test_with_claudes_registration_too_it_counts_once(self) -> None:
        self.shelf.register(CLAUDE)
        self.assert_bounded()

    def test_claudes_registration_alone_is_enough(self) -> None:
        self.shelf = Shelf(self, CLAUDE)
        self.assert_bounded()

    def test_claudes_tool_hooks_deny_nothing_even_with_no_binary(self) -> None:
        self.shelf = Shelf(self, CLAUDE)
        turn = self.shelf.converse(COPILOT, [Shell("touch first")])
        self.assertNotRegex(turn.shown, "(?i)matcher|invalid")
        self.shelf.uninstall_notyet()
        self.shelf.converse(COPILOT, [Shell("touch second")])

        self.assertTrue((self.shelf.root / "first").exists())
        self.assertTrue((self.shelf.root / "second").exists())

    def test_a_long_goal_ends_before_the_hosts_silent_cap(self) -> None:
        goal = {"NOTYET_GOAL": "--run false --attempts 20 Do the impossible."}
        turn = self.shelf.converse(COPILOT, tinker_and_stop(20), environment=goal)

        self.assertEqual(len(turn.blocks), 7)
        self.assertIn("this host allows 7 blocks", turn.shown)
