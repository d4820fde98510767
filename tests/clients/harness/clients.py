"""How each client is pointed at the scripted model and run without a terminal."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from .apis import AnthropicMessages, Api, GoogleGenerateContent, OpenAiChat, OpenAiResponses
from .packages import Package
from .script import Json

DUMMY_KEY = "dummy"


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str]


class Client(ABC):
    host: str
    """The value for `notyet init --host`, and the name of the client's program."""
    package: Package
    api: Api

    @property
    def program(self) -> str:
        return str(self.package.programs / self.host)

    @abstractmethod
    def prepare(self, home: Path, project: Path, model_url: str, prompt: str) -> Launch:
        """Writes the client's settings into the throwaway home, and says how to start it."""

    def notices(self, stdout: str, stderr: str) -> list[str]:
        """What the person gets to read."""
        return [stdout, stderr]


class Claude(Client):
    host = "claude"
    package = Package("@anthropic-ai/claude-code", "2.1.361")
    api = AnthropicMessages()

    def prepare(self, home: Path, project: Path, model_url: str, prompt: str) -> Launch:
        return Launch(
            ["-p", prompt, "--allowedTools=Bash,Skill", "--output-format=stream-json", "--verbose"],
            {
                "ANTHROPIC_API_KEY": DUMMY_KEY,
                "ANTHROPIC_BASE_URL": model_url,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
            },
        )

    def notices(self, stdout: str, stderr: str) -> list[str]:
        events = [json.loads(line) for line in stdout.splitlines()]
        return [event["content"] for event in events if event.get("subtype") == "informational"]


class Codex(Client):
    host = "codex"
    package = Package("@openai/codex", "0.182.0")
    api = OpenAiResponses()

    def prepare(self, home: Path, project: Path, model_url: str, prompt: str) -> Launch:
        settings = home / ".codex" / "config.toml"
        settings.parent.mkdir(exist_ok=True)
        settings.write_text(
            f"""
            model = "scripted"
            model_provider = "scripted"

            [model_providers.scripted]
            name = "scripted"
            base_url = "{model_url}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"

            # As for a real user, the sandbox cannot write to the home directory.
            [sandbox_workspace_write]
            exclude_slash_tmp = true

            [projects.{json.dumps(str(project))}]
            trust_level = "trusted"
            """
        )
        # Only the interactive client can approve hooks; the flag is Codex's way for automation.
        return Launch(
            ["exec", "--dangerously-bypass-hook-trust", "--sandbox=workspace-write", prompt],
            {"SCRIPTED_KEY": DUMMY_KEY},
        )


class Gemini(Client):
    host = "gemini"
    package = Package("@google/gemini-cli", "0.72.0")
    api = GoogleGenerateContent()

    def prepare(self, home: Path, project: Path, model_url: str, prompt: str) -> Launch:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        # `init --user` may have registered there.
        file = home / ".gemini" / "settings.json"
        write_json(file, (json.loads(file.read_text()) if file.exists() else {}) | settings)
        write_json(home / ".gemini" / "trustedFolders.json", {str(project): "TRUST_FOLDER"})
        return Launch(
            ["--model=gemini-2.5-pro", "--approval-mode=yolo", "-p", prompt],
            {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": model_url},
        )


class Copilot(Client):
    host = "copilot"
    package = Package("@github/copilot", "1.0.102")
    api = OpenAiChat()

    def prepare(self, home: Path, project: Path, model_url: str, prompt: str) -> Launch:
        write_json(home / ".copilot" / "config.json", {"trustedFolders": [str(project)]})
        return Launch(
            ["--allow-all-tools", "-p", prompt],
            {
                "COPILOT_MODEL": "scripted",
                "COPILOT_OFFLINE": "true",
                "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
                "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
            },
        )


def write_json(path: Path, value: Json) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))


CLAUDE, CODEX, GEMINI, COPILOT = Claude(), Codex(), Gemini(), Copilot()
