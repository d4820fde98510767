#!/usr/bin/env python3
"""Plays a working day on real projects, and prints the table of docs/workspaces.md.

At each stop it times notyet, a plain Stop hook that runs everything, and lefthook with
hand-written globs. It takes clones whose dependencies are installed, and works in copies of them.
Needs Linux, git, and lefthook on the PATH.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from rig import PEERS

HOOKS = ["notyet", "A plain Stop hook", "lefthook"]
VERIFYING = "The agent's own `notyet check`"


@dataclass(frozen=True)
class Edit:
    """Replaces `old` once. An empty `old` appends."""

    path: str
    old: str = ""
    new: str = "\n"


@dataclass(frozen=True)
class Turn:
    kind: str
    verifies: bool = False


QUESTION = Turn("question")
DAY = [
    QUESTION,
    Turn("leaf", verifies=True),
    Turn("readme"),
    Turn("shared"),
    QUESTION,
    Turn("test", verifies=True),
    Turn("other leaf"),
    Turn("docs", verifies=True),
    QUESTION,
    Turn("break"),
    Turn("other shared", verifies=True),
    QUESTION,
]


@dataclass(frozen=True)
class Project:
    policy: str
    everything: str
    # For lefthook: each job's folder, command and globs.
    jobs: list[tuple[str, str, list[str]]]
    edits: dict[str, Edit]


PYTEST = ".venv/bin/python -m pytest"
FLASK = Project(
    policy=f'[check.tests]\nrun = "{PYTEST}"\ntool = "pytest"\n',
    everything=PYTEST,
    jobs=[(".", PYTEST, ["src/**", "tests/**", "pyproject.toml"])],
    edits={
        "leaf": Edit("src/flask/logging.py", new="# edited\n"),
        "other leaf": Edit("src/flask/views.py", new="# edited\n"),
        "shared": Edit("src/flask/helpers.py", new="# edited\n"),
        "other shared": Edit("src/flask/app.py", new="# edited\n"),
        "readme": Edit("README.md"),
        "docs": Edit("docs/quickstart.rst"),
        "test": Edit("tests/test_json.py", "rv.status_code == 400", "rv.status_code in [400]"),
        "break": Edit(
            "src/flask/json/provider.py", '"ensure_ascii", self.ensure_ascii', '"ensure_ascii", 0'
        ),
    },
)

MOCHA = "npm run test:unit --if-present"
USES = {
    "compat": ["core"],
    "config-helpers": ["core"],
    "mcp": ["plugin-kit", "core"],
    "migrate-config": ["compat", "config-helpers", "core"],
    "object-schema": [],
    "plugin-kit": ["core"],
}
REWRITE = Project(
    policy=f'[check.tests]\nrun = "{MOCHA}"\ntool = "mocha"\ndir = "packages/*"\n',
    everything=f"{MOCHA} --workspaces",
    jobs=[
        (
            f"packages/{name}",
            MOCHA,
            ["package.json", *(f"packages/{it}/**" for it in [name, *uses])],
        )
        for name, uses in USES.items()
    ],
    edits={
        "leaf": Edit("packages/mcp/src/mcp-server.js", new="// edited\n"),
        "other leaf": Edit("packages/migrate-config/src/migrate-config.js", new="// edited\n"),
        "shared": Edit("packages/plugin-kit/src/source-code.js", new="// edited\n"),
        "other shared": Edit("packages/core/src/types.ts", new="// edited\n"),
        "readme": Edit("README.md"),
        "docs": Edit("CONTRIBUTING.md"),
        "test": Edit(
            "packages/object-schema/tests/merge-strategy.test.js", "strictEqual", "deepStrictEqual"
        ),
        "break": Edit(
            "packages/object-schema/src/merge-strategy.js", "return value2;", "return 0;"
        ),
    },
)


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    suites: int = 0


@dataclass
class Day:
    """One copy of a project. Its runners add a line to `suites` each time that they start."""

    root: Path
    env: dict[str, str]
    suites: Path
    costs: dict[str, Cost] = field(default_factory=lambda: defaultdict(Cost))
    hooks: list[str] = field(default_factory=lambda: HOOKS)
    turn: int = 0
    calls: int = 0

    def run(
        self, command: str, stdin: str = "", account: str = ""
    ) -> subprocess.CompletedProcess[str]:
        def clocks() -> tuple[float, float, int]:
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            return time.perf_counter(), used.ru_utime + used.ru_stime, self.suites.stat().st_size

        before = clocks()
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.root,
            env=self.env,
            input=stdin,
            text=True,
            capture_output=True,
        )
        after = clocks()
        cost = self.costs[account]
        cost.seconds += after[0] - before[0]
        cost.cpu_seconds += after[1] - before[1]
        cost.suites += after[2] - before[2]
        return done

    def must(self, command: str, account: str = "") -> None:
        done = self.run(command, account=account)
        if done.returncode != 0:
            raise SystemExit(f"`{command}` in turn {self.turn} gave:\n{done.stdout}{done.stderr}")

    def event(self, name: str, account: str = "", **fields: object) -> str:
        event = {
            "session_id": "day",
            "prompt_id": str(self.turn),
            "hook_event_name": name,
            "cwd": str(self.root),
        }
        return self.run("notyet hook", json.dumps(event | fields), account).stdout

    def tool_call(self, name: str, tool_input: dict[str, str]) -> dict[str, object]:
        self.calls += 1
        call: dict[str, object] = {
            "tool_name": name,
            "tool_input": tool_input,
            "tool_use_id": str(self.calls),
        }
        self.event("PreToolUse", "", **call)
        return call

    def edit(self, edit: Edit) -> None:
        path = self.root / edit.path
        call = self.tool_call("Edit", {"file_path": str(path)})
        text = path.read_text()
        if edit.old not in text:
            raise SystemExit(f"{edit.path} has no {edit.old!r}; use the commit that the docs name")
        path.write_text(text.replace(edit.old, edit.new, 1) if edit.old else text + edit.new)
        self.event("PostToolUse", "", **call)

    def verify(self) -> None:
        call = self.tool_call("Bash", {"command": "notyet check"})
        self.must("CLAUDE_CODE_SESSION_ID=day notyet check", VERIFYING)
        self.event("PostToolUse", "", **call)

    def stop(self, project: Project, is_broken: bool = False, was_blocked: bool = False) -> None:
        """Every hook must block exactly when the project is broken."""
        peers = dict(zip(HOOKS[1:], [project.everything, PEERS["lefthook"]]))
        for hook in self.hooks:
            if hook in peers:
                done = self.run(peers[hook], account=hook)
                said = done.stdout
                is_right = (done.returncode != 0) == is_broken
            else:
                said = self.event(
                    "Stop", hook, stop_hook_active=was_blocked, last_assistant_message="Done."
                )
                is_unsure = "notyet: error" in said or "unverified" in said
                is_right = ('"block"' in said) == is_broken and not is_unsure
            if not is_right:
                raise SystemExit(f"In turn {self.turn}, {hook} said:\n{said}")

    def play(self, project: Project, turn: Turn) -> None:
        self.turn += 1
        self.event("UserPromptSubmit", prompt="Go on.")
        edit = project.edits.get(turn.kind)
        if edit:
            self.edit(edit)
        if turn.verifies and HOOKS[0] in self.hooks:
            self.verify()
        self.stop(project, is_broken=turn.kind == "break")
        if edit and turn.kind == "break":
            # The fix differs from the start, or there would be nothing to check.
            self.edit(Edit(edit.path, edit.new, edit.old + " "))
            self.stop(project, was_blocked=True)


def prepare(clone: Path, project: Project, work: Path, notyet: Path) -> Day:
    root, counter, suites = work / "project", work / "counter", work / "suites"
    subprocess.run(["cp", "-a", clone, root], check=True)
    counter.mkdir()
    suites.touch()
    shutil.copy(notyet, counter / "notyet")
    (counter / "count_runs.py").write_text(
        f"with open({str(suites)!r}, 'a') as file: file.write('\\n')\n"
    )
    (counter / "count.cjs").write_text(
        f"require('fs').appendFileSync({json.dumps(str(suites))}, '\\n');\n"
    )
    (work / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    # In a hook of its own name, lefthook applies `glob` only to a command that names the files.
    jobs = [
        {"name": folder, "run": f"cd {folder} && {command} # {{staged_files}}", "glob": globs}
        for folder, command, globs in project.jobs
    ]
    (root / "lefthook.yml").write_text(json.dumps({"stop": {"jobs": jobs}}))
    (root / "notyet.toml").write_text(project.policy)
    with (root / ".git/info/exclude").open("a") as file:
        file.write(".venv\n")
    env = {
        "HOME": str(work),
        "PATH": f"{counter}:{os.environ['PATH']}",
        "CLAUDECODE": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        # Ahead of the editable install, which names the clone.
        "PYTHONPATH": f"src:{counter}",
        "PYTEST_PLUGINS": "count_runs",
        # On a busy machine, tests that start processes outlast mocha's two seconds.
        "MOCHA_OPTIONS": f"--require {counter / 'count.cjs'} --timeout 120000",
        "npm_config_update_notifier": "false",
    }
    day = Day(root, env, suites)
    day.must(f"git add -A && git commit -qm start && {project.everything}")
    day.event("SessionStart", source="startup")
    return day


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flask", type=Path, help="a clone of pallets/flask, with its .venv")
    parser.add_argument("--rewrite", type=Path, help="a clone of eslint/rewrite, ready to test")
    parser.add_argument("--notyet", type=Path, default=Path("target/release/notyet"))
    parser.add_argument("--commit-every", type=int, default=4, metavar="TURNS")
    parser.add_argument("--hooks", nargs="+", choices=HOOKS, default=HOOKS)
    options = parser.parse_args()
    print("| Project | Hook | Suite runs | Seconds | CPU seconds |\n|---|---|---|---|---|")
    for name, clone, project in [
        ("pallets/flask", options.flask, FLASK),
        ("eslint/rewrite", options.rewrite, REWRITE),
    ]:
        if not clone:
            continue
        with tempfile.TemporaryDirectory() as work:
            day = prepare(clone, project, Path(work), options.notyet)
            day.hooks = options.hooks
            for turn in DAY:
                day.play(project, turn)
                if day.turn % options.commit_every == 0:
                    day.must("git commit -q --allow-empty -am work")
        for hook in filter(day.costs.__contains__, [*HOOKS, VERIFYING]):
            cost = day.costs[hook]
            figures = f"{cost.suites} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f}"
            print(f"| {name} | {hook} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
