"""One Claude Code process that stays open, and that a test can hold in the middle of a turn."""

import json
import re
import subprocess
import threading
import unittest
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Queue

from harness.clients import CLAUDE
from harness.model import ScriptedModel
from harness.project import TIMEOUT_SECONDS, Conversation, Project
from harness.script import Json, Say, Shell, Step, Tool

STREAMING = ["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose"]
WORKING_TOOLS = "--allowedTools=Bash,Read,Edit,Write,Agent,mcp__files"


class Turn(Conversation):
    @property
    def blocks(self) -> list[str]:
        """`notyet check` says "Not yet:" too, but only a block spends an attempt."""
        return [news for news in self.heard if re.search(r"Not yet: .*\(attempt \d", news)]


@dataclass(frozen=True)
class Request:
    """The client waits for the model, so none of its tools is running."""

    news: str
    reply: Queue[Step] = field(default_factory=Queue)


# A request, a line of the client's output, or `None` once the client has exited.
Event = Request | Json | None


class HeldModel(ScriptedModel):
    """Leaves each request unanswered until the test replies to it."""

    def __init__(self, events: Queue[Event]) -> None:
        super().__init__(CLAUDE.api, [])
        self._events = events

    def answer(self, body: Json) -> Say | Tool | None:
        default = super().answer(body)
        if default is None or not self.api.is_agent_request(body):
            return default
        request = Request(self.api.news(body))
        self._events.put(request)
        step = request.reply.get()
        return self.api.shell(step.command) if isinstance(step, Shell) else step

    def handle_error(self, request: object, client_address: object) -> None:
        """An interrupted client hangs up before its reply."""


class LiveSession:
    def __init__(
        self,
        test: unittest.TestCase,
        project: Project,
        arguments: Sequence[str] = (WORKING_TOOLS,),
    ) -> None:
        self._events: Queue[Event] = Queue()
        self._waiting: Request | None = None
        self._turn = Turn([], [])
        self._model = HeldModel(self._events)
        threading.Thread(target=self._model.serve_forever, args=(0.05,), daemon=True).start()
        launch = CLAUDE.prepare(project.home, project.root, self._model.url, prompt="")
        self._client = subprocess.Popen(
            [CLAUDE.program, *STREAMING, *arguments],
            cwd=project.root,
            env={**project.environment, **launch.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._read_output, daemon=True).start()
        test.addCleanup(self._close)

    def prompt(self, text: str, script: Sequence[Step] = ()) -> Turn:
        """A whole turn. Steps that it does not reach are dropped."""
        self.begin(text)
        return self.finish(script)

    def begin(self, text: str, script: Sequence[Step] = ()) -> None:
        """Plays the start of a turn, and returns while the client waits for the next step."""
        self._turn = Turn([], [])
        self._send({"type": "user", "message": {"role": "user", "content": text}})
        assert self._await_request(), f"the model was not called: {self._turn.shown}"
        for step in script:
            self._reply(step)
            assert self._await_request(), f"the turn ended early: {self._turn.shown}"

    def finish(self, script: Sequence[Step] = ()) -> Turn:
        steps = iter(script)
        self._reply(next(steps, Say()))
        while self._await_request():
            self._reply(next(steps, Say()))
        return self._turn

    def interrupt(self) -> None:
        """What Esc does: the turn ends with no Stop event."""
        request = {"subtype": "interrupt"}
        self._send({"type": "control_request", "request_id": uuid.uuid4().hex, "request": request})
        assert not self._await_request(), "the turn went on"
        self._reply(Say())

    def _await_request(self) -> bool:
        """False if the turn ends instead."""
        while True:
            event = self._events.get(timeout=TIMEOUT_SECONDS)
            assert event is not None, "the client exited"
            if isinstance(event, Request):
                self._waiting = event
                self._turn.heard.append(event.news)
                return True
            if event.get("subtype") == "informational":
                self._turn.notices.append(event["content"])
            if event["type"] == "result":
                return False

    def _reply(self, step: Step) -> None:
        assert self._waiting, "the client is not waiting for the model"
        self._waiting.reply.put(step)
        self._waiting = None

    def _send(self, message: Json) -> None:
        print(json.dumps(message), file=self._client.stdin, flush=True)

    def _read_output(self) -> None:
        assert self._client.stdout
        with self._client.stdout as output:
            for line in output:
                self._events.put(json.loads(line))
        self._events.put(None)

    def _close(self) -> None:
        self._client.kill()
        self._client.wait()
        assert self._client.stdin
        with suppress(BrokenPipeError):
            self._client.stdin.close()
        self._model.shutdown()
        self._model.server_close()
