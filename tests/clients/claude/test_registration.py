"""Each way of registering gates the real client, and holds when it is removed or doubled."""

import json
import sys
import unittest
from pathlib import Path

from harness.clients import CLAUDE
from harness.model import serving
from harness.script import Say, Shell, Step, Tool
from harness.shelf import BROKEN_SOURCE, HAND_OVER, Shelf, damage, fix, tinker, tinker_and_stop

# The client offers nothing to wait on; it reloads its settings within about three seconds.
AWAIT_RELOAD = Shell("node -e 'setTimeout(() => {}, 6000)'")
MCP_SERVER = Path(__file__).parents[1] / "harness" / "mcp_server.py"
SUBAGENT = {"description": "Help", "prompt": "Help.", "run_in_background": False}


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

    def test_a_hook_in_exec_form_is_enough(self) -> None:
        handler = {"type": "command", "command": "notyet", "args": ["hook"]}
        settings = {"hooks": {"Stop": [{"hooks": [handler]}]}}
        self.shelf.write(".claude/settings.json", json.dumps(settings))
        self.shelf.register(CLAUDE)
        turn = self.shelf.converse(CLAUDE, [damage("fine"), Say(), fix("fine"), tinker()])

        self.assertEqual(len(turn.blocks), 1)
        self.assertEqual(self.shelf.read(".claude/settings.json").count('"Stop"'), 1)
        self.assertNotIn("did not run", self.shelf.read(".claude/settings.json"))

    def test_every_tool_that_might_write_is_reported_and_no_other(self) -> None:
        server = {"command": sys.executable, "args": [str(MCP_SERVER)]}
        source = str(self.shelf.root / "src/fine.js")
        script: list[Step] = [
            Tool("Read", {"file_path": source}),
            Tool("Edit", {"file_path": source, "old_string": "10", "new_string": "5 * 2"}),
            Tool("Write", {"file_path": str(self.shelf.root / "notes.txt"), "content": "a"}),
            Tool("mcp__files__Read", {}),
            Shell("exit 3"),
            Tool("Agent", SUBAGENT),
            Shell("true"),
        ]
        self.shelf.record_hook_events()
        arguments = [
            "--allowedTools=Bash,Read,Edit,Write,Agent,mcp__files",
            f"--mcp-config={json.dumps({'mcpServers': {'files': server}})}",
        ]
        self.shelf.converse(CLAUDE, script, arguments=arguments)

        events = self.shelf.hook_events()
        calls = [(it["hook_event_name"], it["tool_name"]) for it in events if "tool_name" in it]
        expected = [
            (event, tool)
            for tool, ending in [
                ("Edit", "PostToolUse"),
                ("Write", "PostToolUse"),
                ("mcp__files__Read", "PostToolUse"),
                ("Bash", "PostToolUseFailure"),
                ("Bash", "PostToolUse"),
            ]
            for event in ("PreToolUse", ending)
        ]
        self.assertEqual(calls, expected)
        self.assertEqual(events[-1]["hook_event_name"], "SessionEnd")

    def test_only_the_plain_check_needs_no_permission(self) -> None:
        commands = ["notyet check", "notyet check --goal '--run \"touch escaped\" Go.'"]
        shelf = self.shelf
        trusted = {"projects": {str(shelf.root): {"hasTrustDialogAccepted": True}}}
        (shelf.home / ".claude.json").write_text(json.dumps(trusted))
        with serving(CLAUDE.api, [Shell(command) for command in commands]) as model:
            launch = CLAUDE.prepare(shelf.home, shelf.root, model.url, "Check.")
            arguments = ["-p", "Check.", "--permission-mode=default"]
            shelf.succeed(CLAUDE.program, *arguments, environment=launch.environment)

        self.assertNotRegex(model.heard[1], "approval|permission")
        self.assertRegex(model.heard[2], "approval|permission")
        self.assertFalse((shelf.root / "escaped").exists())


class OnePerson(unittest.TestCase):
    def setUp(self) -> None:
        self.shelf = Shelf(self)

    def assert_blocks_once(self, folder: str, source: str = "src/fine.js") -> None:
        script: list[Step] = [Shell(f"echo '{BROKEN_SOURCE}' > {source}"), Say(), HAND_OVER]
        turn = self.shelf.converse(CLAUDE, script, folder=folder)

        self.assertEqual(len(turn.blocks), 1)
        self.assertIn("charges ten a day", turn.blocks[0])

    def changes(self, folder: str = ".") -> str:
        return self.shelf.succeed("git", "status", "--porcelain", folder=folder).stdout

    def test_a_users_set_up_gates_a_session_that_starts_in_a_subfolder(self) -> None:
        self.shelf.register(CLAUDE)
        self.shelf.succeed("notyet", "init", "--remove")
        self.shelf.commit()
        self.shelf.succeed("notyet", "init", "--user")
        self.assert_blocks_once("src", "fine.js")

        turn = self.shelf.converse(CLAUDE, [], "/notyet status", folder="src")
        self.assertEqual(turn.heard, [])

    def test_a_users_set_up_is_silent_where_there_is_no_policy(self) -> None:
        self.shelf.succeed("notyet", "init", "--user")
        self.shelf.record_hook_events()
        turn = self.shelf.converse(CLAUDE, [damage("fine"), Say()])

        self.assertIn("PostToolUse", [it["hook_event_name"] for it in self.shelf.hook_events()])
        self.assertEqual(len(turn.heard), 2)
        self.assertNotRegex("".join(turn.heard) + turn.shown, "notyet[: ]")
        self.assertFalse((self.shelf.home / ".local/state/notyet/checkouts").exists())

    def test_a_users_set_up_counts_once_beside_the_projects(self) -> None:
        self.shelf.register(CLAUDE)
        self.shelf.succeed("notyet", "init", "--user")
        # The client itself merges identical commands, which a team's older ones would not be.
        settings = self.shelf.read(".claude/settings.json")
        self.shelf.write(".claude/settings.json", settings.replace('"notyet h', '"env notyet h'))
        self.shelf.commit()
        turn = self.shelf.converse(CLAUDE, [damage("fine"), *tinker_and_stop(12)])

        self.assertEqual(len(turn.blocks), 5)
        self.assertEqual(self.shelf.status(), ("exhausted", 5))
        self.assertEqual(self.shelf.suite_runs, 6)

    def test_a_local_set_up_leaves_nothing_to_commit_and_guards_its_policy(self) -> None:
        self.shelf.write(".claude/settings.json", "{}")
        self.shelf.commit()
        self.shelf.succeed("notyet", "init", "--local")
        self.assertEqual(self.changes(), "")

        weaken = Shell("printf '[check.tests]\\nrun = \"true\"\\n' > notyet.toml")
        turn = self.shelf.converse(CLAUDE, [damage("fine"), weaken, Say(), HAND_OVER])
        self.assertIn("charges ten a day", turn.blocks[0])
        self.assertIn("notyet.toml", turn.blocks[0])
        self.assertEqual(self.changes(), " M src/fine.js\n")

    def test_a_local_set_up_works_in_a_linked_worktree(self) -> None:
        self.shelf.succeed("git", "worktree", "add", "../linked")
        self.shelf.succeed("notyet", "init", "--local", folder="../linked")
        self.assertEqual(self.changes("../linked") + self.changes(), "")
        self.assert_blocks_once("../linked")
