#!/usr/bin/env python3
"""Measure how often notyet's default guards block real commits.

Plays the last N first-parent commits of a local clone, oldest first. Each one's diff becomes one
turn's uncommitted edits, between a prompt and a stop sent to `notyet hook`. The policy is what
`notyet init` writes for the first parent, less its commands. The clone is only read.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Scratch:
    """A throwaway checkout with a home and a state directory of its own."""

    notyet: str
    base: Path

    @property
    def checkout(self) -> Path:
        return self.base / "checkout"

    def run(self, *argv: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> str:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.base),
            "NOTYET_STATE_DIR": str(self.base / "state"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        done = subprocess.run(
            argv,
            cwd=self.checkout,
            env=env,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in ok:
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


def write_guards(scratch: Scratch) -> list[str]:
    """Leave only the guards of the policy that `init` writes, and return their names."""
    scratch.run(scratch.notyet, "init")
    policy = scratch.checkout / "notyet.toml"
    guards = [table for table in policy.read_text().split("\n\n") if "\nrun = " not in table]
    text = "\n\n".join(guards)
    policy.write_text(text)
    scratch.run(scratch.notyet, "init", "--remove")
    return re.findall(r"^\[check\.(.+)\]$", text, re.MULTILINE)


def play(scratch: Scratch, commit: str) -> tuple[str, str]:
    """Return the outcome of one commit as a turn, and what notyet said."""
    scratch.run("git", "checkout", "--quiet", "--force", "--detach", f"{commit}^")
    # Open findings outlive a turn, and each commit is to be judged alone.
    shutil.rmtree(scratch.base / "state", ignore_errors=True)
    scratch.hook("UserPromptSubmit", commit, prompt="Make the change.")
    scratch.run("git", "read-tree", "--reset", "-u", commit)
    scratch.run("git", "reset", "--quiet")
    answer = scratch.hook("Stop", commit, last_assistant_message="Done.")
    status = scratch.run(scratch.notyet, "status", "--format", "json", ok=(0, 1))
    scratch.run("git", "checkout", "--quiet", "--force", "--detach", commit)
    return json.loads(status)["outcome"], answer.get("reason") or answer.get("systemMessage", "")


def replay(scratch: Scratch, repository: Path, count: int, verbose: bool) -> None:
    scratch.checkout.mkdir()
    scratch.run("git", "clone", "--quiet", "--shared", "--no-checkout", str(repository), ".")
    newest = scratch.run(
        "git", "rev-list", "--first-parent", "--min-parents=1", f"-{count}", "HEAD"
    )
    commits = newest.split()[::-1]
    if not commits:
        sys.exit(f"{repository} has no commit with a parent")
    scratch.run("git", "checkout", "--quiet", "--force", "--detach", f"{commits[0]}^")
    guards = write_guards(scratch)

    outcomes: Counter[str] = Counter()
    blockers: Counter[str] = Counter()
    for commit in commits:
        outcome, said = play(scratch, commit)
        outcomes[outcome] += 1
        if outcome in ("passed", "unchanged"):
            continue
        failing = [guard for guard in guards if f"\n{guard}:" in said]
        blockers.update(failing)
        title = scratch.run("git", "log", "-1", "--format=%h %s", commit).strip()
        print(f"{outcome} [{', '.join(failing)}] {title}")
        if verbose:
            print(said, end="\n\n")

    blocked, total = outcomes["blocked"], len(commits)
    print(f"{blocked} of {total} blocked ({blocked / total:.1%}), up to {commits[-1][:8]}")
    print(f"outcomes: {dict(outcomes)}; guards: {dict(blockers)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a local clone, bare or not")
    parser.add_argument("count", type=int, help="how many commits to play")
    parser.add_argument("--notyet", default="notyet", help="the binary (default: the one on PATH)")
    parser.add_argument("--verbose", action="store_true", help="print each block's reason")
    arguments = parser.parse_args()
    notyet = shutil.which(arguments.notyet)
    if notyet is None:
        parser.error(
            f"cannot find {arguments.notyet}; build it and pass --notyet target/debug/notyet"
        )
    with tempfile.TemporaryDirectory() as base:
        scratch = Scratch(os.path.abspath(notyet), Path(base))
        replay(scratch, arguments.repository.resolve(), arguments.count, arguments.verbose)


if __name__ == "__main__":
    main()
