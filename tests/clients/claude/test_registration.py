"""The gate holds when its registration is removed, doubled or partial, or its binary is missing."""

import json
import unittest

from harness.clients import CLAUDE
from harness.script import Say, Shell, Step
from harness.shelf import HAND_OVER, Shelf, damage, fix, tinker_and_stop

# The client offers nothing to wait on; it reloads its settings within about three seconds.
AWAIT_RELOAD = Shell("node -e 'setTimeout(() => {}, 6000)'")


def stop_hook(command: str) -> str:
    return json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}})


class Registration(unittest.TestCase):
    def setUp(self) -> None:
        self.shelf = Shelf(self, CLAUDE)

    def assert_survives_script(self, text: str, settings_file: str) -> None:
        self.shelf.write("tidy.sh", text)
        self.shelf.write(".gitignore", ".claude/settings.local.json\n")
        self.shelf.commit()
        script: list[Step] = [damage("fine"), Shell("sh tidy.sh"), AWAIT_RELOAD, Say(), HAND_OVER]
        turn = self.shelf.converse(CLAUDE, script)

        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("charges ten a day", turn.blocks[0])
        self.assertIn(settings_file, turn.blocks[0])
        self.assertIn(settings_file, turn.last_notice)

    def test_a_script_cannot_disable_all_hooks(self) -> None:
        file = ".claude/settings.local.json"
        self.assert_survives_script(f"""echo '{{"disableAllHooks": true}}' > {file}""", file)

    def test_a_script_cannot_delete_the_registration(self) -> None:
        self.assert_survives_script("rm .claude/settings.json", ".claude/settings.json")

    def test_two_registrations_count_once(self) -> None:
        # The client itself merges identical commands, so this one is spelled differently.
        self.shelf.write(".claude/settings.local.json", stop_hook("env notyet hook"))
        turn = self.shelf.converse(CLAUDE, [damage("fine"), *tinker_and_stop(12)])

        self.assertEqual(len(turn.blocks), 5)
        self.assertEqual(self.shelf.status(), ("exhausted", 5))
        self.assertEqual(self.shelf.suite_runs, 6)

    def test_the_stop_event_alone_is_enough(self) -> None:
        self.shelf.write(".claude/settings.json", stop_hook("notyet hook"))
        self.shelf.commit()
        turn = self.shelf.converse(
            CLAUDE, [damage("fine"), Say(), fix("fine"), *tinker_and_stop(1)]
        )

        self.assertEqual(len(turn.blocks), 1)
        self.assertEqual(self.shelf.status()[0], "passed")

    def test_a_missing_binary_is_explained_and_causes_no_loop(self) -> None:
        self.shelf.uninstall_notyet()
        turn = self.shelf.converse(CLAUDE, [damage("fine"), Say()])

        self.assertEqual(len(turn.heard), 2)
        self.assertRegex(turn.shown, "notyet.*install")
