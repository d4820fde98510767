"""A model server on loopback that plays a script and records what it was sent."""

import json
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from .apis import Api
from .script import Json, Say, Shell, Step, Tool

# Past its script the model only says that it is done. The limit ends a hook that loops.
MAX_REQUESTS = 60


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, api: Api, script: Sequence[Step]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.api = api
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.heard: list[str] = []
        self._steps = iter(script)
        self._news = threading.Condition()

    def answer(self, body: Json) -> Say | Tool | None:
        if not self.api.is_agent_request(body):
            return Say("{}")
        with self._news:
            self.heard.append(self.api.news(body))
            self._news.notify_all()
            if len(self.heard) > MAX_REQUESTS:
                return None
            step = next(self._steps, Say())
        return self.api.shell(step.command) if isinstance(step, Shell) else step

    def wait_to_hear(self, line: str, timeout: float) -> bool:
        with self._news:
            return self._news.wait_for(lambda: line in "\n".join(self.heard).splitlines(), timeout)


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_GET(self) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        api = self.server.api
        if not api.is_completion(urlsplit(self.path).path):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        step = self.server.answer(json.loads(request))
        if step is None:
            self.send_error(HTTPStatus.BAD_REQUEST, "The agent is looping")
            return
        stream = api.encode(api.events(step, uuid.uuid4().hex)).encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the access log out of the test output."""


@contextmanager
def serving(api: Api, script: Sequence[Step]) -> Iterator[ScriptedModel]:
    with ScriptedModel(api, script) as model:
        threading.Thread(target=model.serve_forever, args=(0.05,)).start()
        try:
            yield model
        finally:
            model.shutdown()
