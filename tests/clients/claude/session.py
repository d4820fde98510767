"""One Claude Code session, resumed for each further prompt."""

import json
import subprocess
import uuid
from collections.abc import Sequence

from harness.clients import CLAUDE
from harness.model import serving
from harness.project import TIMEOUT_SECONDS, Conversation, Project
from harness.script import Step


class Session:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._id = uuid.uuid4()
        self._started = False

    def prompt(self, text: str, script: Sequence[Step] = ()) -> Conversation:
        return self._project.converse(CLAUDE, script, text, [self._session_flag()])

    def prompt_and_idle(self, text: str, script: Sequence[Step], awaited: Sequence[str]) -> None:
        """Keeps the client open until the scheduled prompts in `awaited` have reached the model."""
        project = self._project
        with serving(CLAUDE.api, script) as model:
            launch = CLAUDE.prepare(project.home, project.root, model.url, prompt="")
            streaming = [self._session_flag(), "--input-format=stream-json"]
            client = subprocess.Popen(
                [CLAUDE.program, *launch.arguments, *streaming],
                cwd=project.root,
                env={**project.environment, **launch.environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                text=True,
            )
            message = {"type": "user", "message": {"role": "user", "content": text}}
            print(json.dumps(message), file=client.stdin, flush=True)
            for prompt in awaited:
                assert model.wait_to_hear(prompt, TIMEOUT_SECONDS), f"{prompt} never arrived"
            client.communicate(timeout=TIMEOUT_SECONDS)

    def _session_flag(self) -> str:
        flag = "--resume" if self._started else "--session-id"
        self._started = True
        return f"{flag}={self._id}"
