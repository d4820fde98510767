"""A scratch git repository with a home of its own, in which clients and notyet run."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import processes
from .clients import Client
from .model import serving
from .packages import NODE
from .script import Json, Step

# Only a hung client gets near this.
TIMEOUT_SECONDS = 300

GIT_CONFIG = """
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
"""


@dataclass(frozen=True)
class Conversation:
    """One run of a client."""

    heard: list[str]
    """For each request to the model, the text that was new in it."""
    notices: list[str]
    """What the client showed the person, in order."""

    @property
    def shown(self) -> str:
        return "\n".join(self.notices)

    @property
    def last_notice(self) -> str:
        return self.notices[-1]

    @property
    def blocks(self) -> list[str]:
        return [news for news in self.heard if "Not yet:" in news]


class Project:
    def __init__(self, test: unittest.TestCase) -> None:
        scratch = Path(tempfile.mkdtemp(prefix="notyet-client-")).resolve()
        self.root = scratch / "my project"
        self.home = scratch / "home"
        self._notyet = scratch / "bin" / "notyet"
        for folder in (self.root, self.home / "tmp", self._notyet.parent):
            folder.mkdir(parents=True)
        test.addCleanup(shutil.rmtree, scratch, ignore_errors=True)
        test.addCleanup(processes.end_all_in, self.home)

        self._notyet.symlink_to(os.environ["NOTYET_BIN"])
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        folders = [self._notyet.parent, NODE.programs, *folders_of("git", "npm")]
        search_path = os.pathsep.join([*map(str, folders), "/usr/bin", "/bin"])
        # Codex runs commands in a login shell, which resets PATH.
        (self.home / ".profile").write_text(f"PATH='{search_path}'\n")
        self.environment = {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PATH": search_path,
            "SHELL": "/bin/bash",
            "TMPDIR": str(self.home / "tmp"),
        }
        self.succeed("git", "init", "--quiet")

    def write(self, path: str, text: str) -> None:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"))

    def read(self, path: str) -> str:
        return (self.root / path).read_text()

    def commit(self) -> None:
        self.succeed("git", "add", "--all")
        self.succeed("git", "commit", "--quiet", "--message=The person's work")

    def register(self, *clients: Client) -> None:
        self.succeed("notyet", "init", *(f"--host={client.host}" for client in clients))
        self.commit()

    def record_hook_events(self) -> None:
        """From now on, each event that reaches `notyet hook` is kept for `hook_events`."""
        real, log = shlex.quote(os.environ["NOTYET_BIN"]), shlex.quote(str(self.home / "events"))
        self._notyet.unlink()
        self._notyet.write_text(
            f'#!/bin/sh\n[ "$1" = hook ] || exec {real} "$@"\n'
            f'event=$(cat); printf "%s\\n" "$event" >> {log}; printf %s "$event" | {real} "$@"\n'
        )
        self._notyet.chmod(0o755)

    def hook_events(self) -> list[Json]:
        return [json.loads(line) for line in (self.home / "events").read_text().splitlines()]

    def uninstall_notyet(self) -> None:
        self._notyet.unlink()

    def status(self) -> tuple[str, int]:
        """The latest outcome and the attempts spent."""
        result = self.run("notyet", "status", "--format=json")
        assert result.returncode in (0, 1), result.stderr
        status = json.loads(result.stdout)
        return status["outcome"], status["attempts"]

    def converse(
        self,
        client: Client,
        script: Sequence[Step],
        prompt: str = "Do the task.",
        arguments: Sequence[str] = (),
        environment: Mapping[str, str] = {},
        folder: str = ".",
    ) -> Conversation:
        """Runs the client in `folder`, which is relative to the project."""
        start = (self.root / folder).resolve()
        with serving(client.api, script) as model:
            launch = client.prepare(self.home, start, model.url, prompt)
            result = self.succeed(
                client.program,
                *launch.arguments,
                *arguments,
                environment={**launch.environment, **environment},
                folder=folder,
            )
        return Conversation(model.heard, client.notices(result.stdout, result.stderr))

    def succeed(
        self, *command: str, environment: Mapping[str, str] = {}, folder: str = "."
    ) -> subprocess.CompletedProcess[str]:
        result = self.run(*command, environment=environment, folder=folder)
        assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
        return result

    def run(
        self, *command: str, environment: Mapping[str, str] = {}, folder: str = "."
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.root / folder,
            env={**self.environment, **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )


def folders_of(*programs: str) -> list[Path]:
    return [Path(found).parent for program in programs if (found := shutil.which(program))]
