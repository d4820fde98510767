#!/usr/bin/env python3
"""Measure how often notyet sends back, or remarks on, real commits with their real suites.

Plays the last N first-parent commits of a local clone. Each one's message is a turn's prompt, and
its diff that turn's uncommitted edits. The policy is one check: --run with --tool. A commit whose
own suite fails here is counted apart. The clone is only read, and the suites see only loopback.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "clients"))

from harness.network import bring_up_loopback, isolated  # type: ignore[import-not-found]


@dataclass(frozen=True)
class Scratch:
    """A throwaway checkout with a home and a state directory of its own."""

    notyet: str
    base: Path

    @property
    def checkout(self) -> Path:
        return self.base / "checkout"

    def start(self, *argv: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.base),
            "NOTYET_STATE_DIR": str(self.base / "state"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "CI": "true",
        }
        return subprocess.run(
            argv,
            cwd=self.checkout,
            env=env,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def run(self, *argv: str, stdin: str = "") -> str:
        done = self.start(*argv, stdin=stdin)
        if done.returncode != 0:
            sys.exit(f"`{' '.join(argv)}` failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def hook(self, event: str, turn: str, **fields: str) -> dict[str, str]:
        payload = {
            "hook_event_name": event,
            "session_id": turn,
            "prompt_id": turn,
            "cwd": str(self.checkout),
            **fields,
        }
        answer: dict[str, str] = json.loads(
            self.run(self.notyet, "hook", stdin=json.dumps(payload)) or "{}"
        )
        return answer


def play(scratch: Scratch, commit: str, command: str) -> tuple[str, str]:
    """Return the outcome of one commit as a turn, and what notyet said."""
    scratch.run("git", "checkout", "--quiet", "--force", "--detach", f"{commit}^")
    scratch.run("git", "clean", "--quiet", "--force", "-d")
    # Open findings outlive a turn, and each commit is to be judged alone.
    shutil.rmtree(scratch.base / "state", ignore_errors=True)
    prompt = scratch.run("git", "log", "-1", "--format=%B", commit)
    scratch.hook("UserPromptSubmit", commit, prompt=prompt)
    scratch.run("git", "read-tree", "--reset", "-u", commit)
    scratch.run("git", "reset", "--quiet")
    answer = scratch.hook("Stop", commit, last_assistant_message="Done.")
    if "reason" in answer:
        is_green = scratch.start("sh", "-c", command).returncode == 0
        # A suite that fails only sometimes blocks too, and that block quotes the exit code.
        is_sent_back = is_green and "` exited " not in answer["reason"]
        return "sent back" if is_sent_back else "suite fails", answer["reason"]
    said = answer.get("systemMessage", "")
    is_plain = not said or (said.startswith("notyet: passed") and "\n" not in said)
    return "no remark" if is_plain else "remark", said


def replay(scratch: Scratch, arguments: argparse.Namespace) -> None:
    scratch.checkout.mkdir()
    clone = str(arguments.repository.resolve())
    scratch.run("git", "clone", "--quiet", "--shared", "--no-checkout", clone, ".")
    commits = scratch.run(
        "git",
        "rev-list",
        "--first-parent",
        "--min-parents=1",
        f"-{arguments.count}",
        arguments.last,
    ).split()
    (scratch.checkout / ".git/info").mkdir(exist_ok=True)
    (scratch.checkout / ".git/info/exclude").write_text("/notyet.toml\n/node_modules\n/.venv\n")
    (scratch.checkout / "notyet.toml").write_text(
        f"[check.tests]\nrun = {json.dumps(arguments.run)}\ntool = {json.dumps(arguments.tool)}\n"
    )
    scratch.run("sh", "-c", arguments.prepare)

    outcomes: Counter[str] = Counter()
    for commit in commits:
        outcome, said = play(scratch, commit, arguments.run)
        outcomes[outcome] += 1
        title = scratch.run("git", "log", "-1", "--format=%h %s", commit).strip()
        print(f"== {outcome}: {title}", flush=True)
        if outcome != "no remark":
            print(said, flush=True)
    print(f"{len(commits)} commits: {dict(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a local clone, bare or not")
    parser.add_argument("count", type=int, help="how many commits to play")
    parser.add_argument("--run", required=True, help="the command that runs the suite")
    parser.add_argument("--tool", required=True, help="the tool that the command runs")
    parser.add_argument("--last", default="HEAD", help="the newest commit to play")
    parser.add_argument("--prepare", default="", help="a script that links .venv or node_modules")
    parser.add_argument("--notyet", default="notyet", help="the binary (default: the one on PATH)")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    notyet = shutil.which(arguments.notyet)
    if notyet is None:
        parser.error(
            f"cannot find {arguments.notyet}; build it and pass --notyet target/debug/notyet"
        )
    if not arguments.isolated:
        sys.exit(subprocess.call(isolated([sys.executable, *sys.argv, "--isolated"])))
    bring_up_loopback()
    with tempfile.TemporaryDirectory() as base:
        replay(Scratch(os.path.abspath(notyet), Path(base)), arguments)


if __name__ == "__main__":
    main()
