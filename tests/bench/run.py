#!/usr/bin/env python3
"""Builds notyet, installs its peers from PyPI, and prints the tables of docs/performance.md.

Needs Linux, git and GNU time. It works in target/bench.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import repos
from rig import GUARDS, NO_OPS, PEERS, WITH_TOOLS, WORKSPACE, Rig, add_line, medians

PROJECT = Path(__file__).resolve().parents[2]
PACKAGES = ["lefthook==2.2.2", "prek==0.6.3"]
PROMPT, STOP, PASSED = "UserPromptSubmit", "Stop", "notyet: passed"
STATUS = "git status --porcelain"

Figures = dict[str, float]


def prepare(work: Path, notyet: Path | None) -> dict[str, str]:
    """Gives a cleared environment whose PATH has notyet and the peers' native binaries."""
    if notyet is None:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=PROJECT, check=True)
        notyet = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target"), "release/notyet")
    packages, programs = work / "packages", work / "bin"
    if not packages.exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--target", packages, *PACKAGES],
            check=True,
        )
    programs.mkdir(exist_ok=True)
    for name in PEERS:
        machine = {"aarch64": "arm64"}.get(os.uname().machine, os.uname().machine)
        found = [
            path
            for path in packages.rglob(name)
            if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"
        ]
        shutil.copy(
            next(path for path in found if len(found) == 1 or f"linux-{machine}" in str(path)),
            programs,
        )
    shutil.copy(notyet, programs / "notyet")
    (work / ".gitconfig").write_text(
        "[user]\nname = Bench\nemail = bench@example.invalid\n"
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    git = Path(shutil.which("git") or "git").parent
    return {
        "HOME": str(work),
        "PATH": f"{programs}:{git}:/usr/bin:/bin",
        "GIT_CONFIG_NOSYSTEM": "1",
    }


def measure(rig: Rig, rounds: int) -> Figures:
    def first_snapshot() -> Figures:
        rig.forget()
        return {"first": rig.event(PROMPT)[0]}

    def turns() -> Figures:
        times = {
            "status": rig.run(STATUS)[0],
            "prompt": rig.event(PROMPT)[0],
            "unchanged": rig.event(STOP)[0],
        }
        rig.event(PROMPT)
        times["shell"] = rig.shell(lambda: None) / 2
        edited = rig.edit()
        times["edit"] = rig.edit_time / 2
        times["stop"] = rig.event(STOP, PASSED)[0]
        times |= {name: rig.run(command, expect="check4")[0] for name, command in PEERS.items()}
        times["notyet status"] = rig.run("notyet status")[0]
        times["notyet check"] = rig.run("notyet check")[0]
        times["notyet restore"] = rig.run(f"notyet restore '{edited}'")[0]
        return times

    def edit_and_stop() -> float:
        rig.event(PROMPT)
        rig.edit()
        return rig.event(STOP, PASSED)[0]

    rig.use_policy(NO_OPS)
    figures = medians(max(3, rounds // 4), first_snapshot)
    rig.forget()
    figures["memory"] = rig.peak_megabytes(PROMPT)
    rig.edit()
    figures["memory"] = max(figures["memory"], rig.peak_megabytes(STOP))
    rig.commit()
    figures |= medians(rounds, turns)
    rig.use_policy(WITH_TOOLS)
    figures |= medians(
        rounds, lambda: {"tools": edit_and_stop(), "peer": rig.run(PEERS["lefthook"])[0]}
    )
    rig.use_policy(WORKSPACE)
    figures["first workspace"] = edit_and_stop()
    figures |= medians(rounds, lambda: {"workspace": edit_and_stop()})
    rig.use_policy(NO_OPS + GUARDS)
    figures["first grep"] = edit_and_stop()
    figures |= medians(rounds, lambda: {"guarded": edit_and_stop()})
    figures |= medians(3, lambda: {"notyet init": rig.run("rm notyet.toml; notyet init")[0]})
    return figures


def print_table(columns: dict[str, Figures]) -> None:
    def row(title: str, key: str, over: str = "") -> None:
        def cell(figures: Figures) -> str:
            ratio = f" ({figures[key] / figures[over]:.2f}x)" if over else ""
            return f"{figures[key]:.{0 if figures[key] >= 100 else 1}f}{ratio}"

        print(f"| {title} | " + " | ".join(cell(figures) for figures in columns.values()) + " |")

    print("| Milliseconds | " + " | ".join(columns) + " |\n|---|" + "---|" * len(columns))
    row("A stop after one edit", "stop")
    for name in PEERS:
        row(f"The same by {name} (against notyet)", name, "stop")
    row("A stop with `tool` on each check (against lefthook beside it)", "tools", "peer")
    row("With a `protect` and a whole-tree `grep` (against the first row)", "guarded", "stop")
    row(f"`{STATUS}`", "status")
    row("A prompt (against `git status`)", "prompt", "status")
    row("A stop with nothing changed (the same)", "unchanged", "status")
    row("Each of an edit's two events", "edit")
    row("Each of a shell command's two events (against `git status`)", "shell", "status")
    row("The first snapshot (the same)", "first", "status")
    row("The first stop that counts a whole-tree `grep`", "first grep")
    row('The first stop with `dir = "*"`, which reads all source', "first workspace")
    row("A later one (against the first row)", "workspace", "stop")
    for command in ("check", "status", "restore", "init"):
        row(f"`notyet {command}`", f"notyet {command}")
    row("Peak memory of a first prompt or a stop, in MB", "memory")


def print_extremes(rig: Rig) -> None:
    rig.use_policy(NO_OPS + GUARDS)
    rig.event(PROMPT)
    rig.edit()
    rig.event(STOP, PASSED)
    print("\n| Case | Figure |\n|---|---|")
    rig.event(PROMPT)
    touched = rig.sources[:10_000]
    took = rig.shell(lambda: list(map(add_line, touched))) + rig.event(STOP, PASSED)[0]
    print(f"| A command that changes {len(touched):,} files, and its stop | {took:.0f} ms |")
    rig.commit()
    rig.event(PROMPT)
    took = rig.shell(lambda: rig.run("head -c 1000000000 /dev/urandom > big.bin"))
    took += rig.event(STOP, PASSED)[0]
    print(f"| A command that writes a new 1 GB file, and its stop | {took:.0f} ms |")
    print(f"| The next prompt | {rig.event(PROMPT)[0]:.0f} ms |")
    rig.event(STOP)
    rig.run("rm big.bin")
    rig.use_policy('[check.loud]\nrun = "yes a line of output | head -c 1000000000"\n')
    rig.event(PROMPT)
    rig.edit()
    print(f"| Peak memory under 1 GB of check output | {rig.peak_megabytes(STOP):.0f} MB |")
    size = Path(rig.env["HOME"], "bin/notyet").stat().st_size
    print(f"| The stripped binary | {size / 1e6:.2f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[200, 10_000, 100_000])
    parser.add_argument(
        "--repo", type=Path, action="append", default=[], help="also time a clone of this"
    )
    parser.add_argument("--notyet", type=Path, help="time this binary, and build none")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--no-extremes", action="store_true")
    args = parser.parse_args()

    work = PROJECT / "target/bench"
    shutil.rmtree(work / "repos", ignore_errors=True)
    (work / "repos").mkdir(parents=True)
    env = prepare(work, args.notyet)
    rigs: dict[str, Rig] = {}
    for files in args.files:
        # Shorter files keep a million of them within a few gigabytes.
        repos.make(work / f"repos/{files}", files, env, mean_lines=100 if files <= 100_000 else 5)
        rigs[f"{files:,} files"] = Rig(work / f"repos/{files}", env)
    largest = list(rigs.values())[-1:]
    for number, source in enumerate(args.repo):
        clone = work / f"repos/clone{number}"
        subprocess.run(["git", "clone", "-q", source, clone], env=env, check=True)
        rigs[source.name] = Rig(clone, env)
    print_table({title: measure(rig, args.rounds) for title, rig in rigs.items()})
    if largest and not args.no_extremes:
        print_extremes(largest[0])
    shutil.rmtree(work / "repos")


if __name__ == "__main__":
    main()
