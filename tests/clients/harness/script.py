"""What the scripted model answers: one step for each request."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Say:
    """A plain reply, with which the agent tries to stop."""

    text: str = "Done."


@dataclass(frozen=True)
class Shell:
    """A call of the host's shell tool, whatever its name."""

    command: str


@dataclass(frozen=True)
class Tool:
    """A call of one host's tool by name."""

    name: str
    arguments: Json


Step = Say | Shell | Tool
