"""One checkout under measurement: its policy, its peers' settings, and timed commands."""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

CHECKS = [f"check{n}" for n in range(5)]
NO_OPS = "".join(f'[check.{name}]\nrun = "true"\n' for name in CHECKS)
TOOLS = ["pytest", "mypy", "ruff", "vitest", "tsc"]
WITH_TOOLS = "".join(
    f'[check.{name}]\nrun = "true"\ntool = "{tool}"\n' for name, tool in zip(CHECKS, TOOLS)
)
WORKSPACE = '[check.tests]\nrun = "true"\ntool = "vitest"\ndir = "*"\n'
GUARDS = "[check.frozen]\nprotect = 'frozen/'\n[check.legacy]\ngrep = 'LegacyApi'\nmax = 1000000\n"
HOOKS = Path(__file__).resolve().parents[2] / "hooks/claude.json"
CHANGED = "git status --porcelain -z -uall | cut -z -c4-"
PEERS = {
    "lefthook": f"{CHANGED} | lefthook run stop --no-auto-install --files-from-stdin",
    "prek": f"{CHANGED} | xargs -0 prek run --files",
}
LEFTHOOK = "stop:\n  commands:\n" + "".join(f'    {name}:\n      run: "true"\n' for name in CHECKS)
PREK = "repos:\n- repo: local\n  hooks:\n" + "".join(
    f'  - {{id: {name}, name: {name}, entry: "true", language: system, pass_filenames: false}}\n'
    for name in CHECKS
)
# Longer than a file stays too young for its timestamps to be trusted.
SETTLE_SECONDS = 0.03


def add_line(path: Path) -> None:
    with path.open("a") as file:
        file.write("\n")


class Rig:
    def __init__(self, root: Path, env: dict[str, str]) -> None:
        self.root = root
        self.state = root.with_name(root.name + "-state")
        self.env = env | {"NOTYET_STATE_DIR": str(self.state)}
        self.turn = 0
        self.edits = 0
        self.edit_time = 0.0
        (root / ".claude").mkdir(exist_ok=True)
        shutil.copy(HOOKS, root / ".claude/settings.json")
        (root / "lefthook.yml").write_text(LEFTHOOK)
        (root / ".pre-commit-config.yaml").write_text(PREK)
        sources = self.run("git ls-files '*.rs' '*.go' '*.py' '*.js' '*.ts' '*.rb'")[1].splitlines()
        self.sources = [root / name for name in sources if (root / name).is_file()]

    def run(self, command: str, stdin: str = "", expect: str = "") -> tuple[float, str]:
        """Milliseconds and output of a command under `sh`, as a host runs a hook."""
        start = time.perf_counter()
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=self.root,
            env=self.env,
            input=stdin,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        took = (time.perf_counter() - start) * 1000
        if done.returncode != 0 or expect not in done.stdout or "notyet: error" in done.stdout:
            raise SystemExit(f"`{command}` in {self.root} gave:\n{done.stdout}")
        return took, done.stdout

    def event(
        self, name: str, expect: str = "", wrapper: str = "", **fields: object
    ) -> tuple[float, str]:
        self.turn += name == "UserPromptSubmit"
        event = {
            "session_id": "bench",
            "prompt_id": str(self.turn),
            "hook_event_name": name,
            "cwd": str(self.root),
        }
        return self.run(f"{wrapper} notyet hook", json.dumps(event | fields), expect)

    def tool_call(self, tool: str, given: dict[str, str], work: Callable[[], object]) -> float:
        """The milliseconds of its two events together."""
        self.edits += 1
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": str(self.edits)}
        before = self.event("PreToolUse", "", "", **call)[0]
        work()
        time.sleep(SETTLE_SECONDS)
        return before + self.event("PostToolUse", "", "", **call)[0]

    def shell(self, work: Callable[[], object]) -> float:
        return self.tool_call("Bash", {"command": "make"}, work)

    def peak_megabytes(self, name: str) -> float:
        return int(self.event(name, wrapper="env time -f %M")[1].split()[-1]) / 1000

    def use_policy(self, policy: str) -> None:
        (self.root / "notyet.toml").write_text(policy)
        self.commit()

    def commit(self) -> None:
        self.run("git add -A && git commit -q --allow-empty -m bench")
        # Git rereads files as young as its index, so the index is refreshed once they are not.
        time.sleep(1.1)
        self.run("git update-index -q --really-refresh; git status --porcelain")

    def forget(self) -> None:
        shutil.rmtree(self.state, ignore_errors=True)

    def edit(self) -> Path:
        """Another file each time, which is the slower case: git has to supply its old content."""
        path = self.sources[self.edits * 7919 % len(self.sources)]
        self.edit_time = self.tool_call("Edit", {"file_path": str(path)}, lambda: add_line(path))
        return path


def medians(rounds: int, one_round: Callable[[], dict[str, float]]) -> dict[str, float]:
    """Every round times each case once, so that a noisy moment hits them all."""
    os.sync()
    one_round()
    samples = [one_round() for _ in range(rounds)]
    return {name: statistics.median(sample[name] for sample in samples) for name in samples[0]}
