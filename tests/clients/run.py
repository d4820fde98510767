#!/usr/bin/env python3
"""Runs notyet under real coding agents that talk to a scripted model. Linux only.

NOTYET_BIN           the binary to test (default: a fresh debug build)
NOTYET_CLIENT_CACHE  where the clients are installed (default: target/clients)
"""

import argparse
import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import network
from harness.clients import CLAUDE, CODEX, COPILOT, GEMINI
from harness.packages import NODE, REPOSITORY

HERE = Path(__file__).resolve().parent


def build_notyet() -> str:
    build = ["cargo", "build", "--locked", "--message-format=json-render-diagnostics"]
    output = subprocess.check_output(build, cwd=REPOSITORY, text=True)
    artifacts = [json.loads(line) for line in output.splitlines()]
    return next(str(artifact["executable"]) for artifact in artifacts if artifact.get("executable"))


def run_tests(all_hosts: bool, name: str) -> int:
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{name}*"]
    tests = loader.discover(str(HERE if all_hosts else HERE / "claude"), top_level_dir=str(HERE))
    result = unittest.TextTestRunner(verbosity=2).run(tests)
    return 0 if result.wasSuccessful() and result.testsRun > 0 else 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "name", nargs="?", default="", help="run only tests whose name contains this"
    )
    parser.add_argument(
        "--all-hosts", action="store_true", help="Codex, Gemini CLI and Copilot CLI too"
    )
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()

    if options.isolated:
        network.bring_up_loopback()
        return run_tests(options.all_hosts, options.name)

    NODE.install()
    for client in [CLAUDE, CODEX, GEMINI, COPILOT] if options.all_hosts else [CLAUDE]:
        client.package.install()
    os.environ["NOTYET_BIN"] = os.path.abspath(os.environ.get("NOTYET_BIN") or build_notyet())
    return subprocess.call(
        network.isolated([sys.executable, __file__, "--isolated", *sys.argv[1:]])
    )


if __name__ == "__main__":
    sys.exit(main())
