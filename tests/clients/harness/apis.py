"""The least of each vendor's model API that its client accepts."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator

from .script import Json, Say, Tool


class Api(ABC):
    conversation_key: str

    @abstractmethod
    def is_completion(self, path: str) -> bool: ...

    @abstractmethod
    def shell(self, command: str) -> Tool: ...

    @abstractmethod
    def events(self, step: Say | Tool, reply_id: str) -> list[Json]:
        """The server-sent events that stream one reply."""

    def is_from_model(self, message: Json) -> bool:
        return message.get("role") == "assistant"

    def is_agent_request(self, body: Json) -> bool:
        """Titles, summaries and routing offer no tools, and must not use up the script."""
        return bool(body.get("tools"))

    def encode(self, events: list[Json]) -> str:
        return "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        )

    def news(self, body: Json) -> str:
        """All the text that the client has added since the model last spoke."""
        added: list[Json] = []
        for message in body[self.conversation_key]:
            added = [] if self.is_from_model(message) else [*added, message]
        return "\n".join(strings_in(added))


class AnthropicMessages(Api):
    conversation_key = "messages"

    def is_completion(self, path: str) -> bool:
        return path.endswith("/messages")

    def shell(self, command: str) -> Tool:
        return Tool("Bash", {"command": command})

    def events(self, step: Say | Tool, reply_id: str) -> list[Json]:
        opening: Json
        if isinstance(step, Say):
            opening = {"type": "text", "text": ""}
            content = {"type": "text_delta", "text": step.text}
        else:
            opening = {
                "type": "tool_use",
                "id": f"toolu_{reply_id}",
                "name": step.name,
                "input": {},
            }
            content = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        envelope = {"id": f"msg_{reply_id}", "type": "message", "role": "assistant"}
        ending = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
        return [
            {
                "type": "message_start",
                "message": {**envelope, "model": "scripted", "content": [], "usage": usage},
            },
            {"type": "content_block_start", "index": 0, "content_block": opening},
            {"type": "content_block_delta", "index": 0, "delta": content},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAiResponses(Api):
    conversation_key = "input"

    def is_completion(self, path: str) -> bool:
        return path.endswith("/responses")

    def shell(self, command: str) -> Tool:
        return Tool("exec_command", {"cmd": command})

    def is_from_model(self, message: Json) -> bool:
        return super().is_from_model(message) or message.get("type") == "function_call"

    def is_agent_request(self, body: Json) -> bool:
        return True

    def events(self, step: Say | Tool, reply_id: str) -> list[Json]:
        item: Json
        if isinstance(step, Say):
            content = [{"type": "output_text", "text": step.text}]
            item = {
                "type": "message",
                "id": f"msg_{reply_id}",
                "role": "assistant",
                "content": content,
            }
        else:
            item = {"type": "function_call", "call_id": reply_id, **function_call(step)}
        return [
            {"type": "response.created", "response": {"id": reply_id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": reply_id}},
        ]


class OpenAiChat(Api):
    conversation_key = "messages"

    def is_completion(self, path: str) -> bool:
        return path.endswith("/chat/completions")

    def shell(self, command: str) -> Tool:
        return Tool("bash", {"command": command, "description": "A scripted step"})

    def events(self, step: Say | Tool, reply_id: str) -> list[Json]:
        delta: Json = {"role": "assistant"}
        if isinstance(step, Say):
            delta["content"] = step.text
        else:
            call = {"index": 0, "id": reply_id, "type": "function", "function": function_call(step)}
            delta["tool_calls"] = [call]
        ending = "stop" if isinstance(step, Say) else "tool_calls"
        chunk = {
            "id": reply_id,
            "object": "chat.completion.chunk",
            "created": 0,
            "model": "scripted",
        }
        return [{**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}]

    def encode(self, events: list[Json]) -> str:
        return super().encode(events) + "data: [DONE]\n\n"


class GoogleGenerateContent(Api):
    conversation_key = "contents"

    def is_completion(self, path: str) -> bool:
        return path.endswith(":streamGenerateContent")

    def shell(self, command: str) -> Tool:
        return Tool("run_shell_command", {"command": command})

    def is_from_model(self, message: Json) -> bool:
        return message.get("role") == "model"

    def events(self, step: Say | Tool, reply_id: str) -> list[Json]:
        part: Json
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"name": step.name, "args": step.arguments}}
        return [
            {
                "candidates": [
                    {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
                ]
            }
        ]


def function_call(tool: Tool) -> Json:
    return {"name": tool.name, "arguments": json.dumps(tool.arguments)}


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)
