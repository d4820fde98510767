"""Pinned npm packages, each installed once into a folder of its own."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]


@dataclass(frozen=True)
class Package:
    name: str
    version: str

    @property
    def folder(self) -> Path:
        cache = Path(os.environ.get("NOTYET_CLIENT_CACHE", REPOSITORY / "target" / "clients"))
        return cache.resolve() / f"{self.name.rpartition('/')[2]}-{self.version}"

    @property
    def programs(self) -> Path:
        return self.folder / "node_modules" / ".bin"

    def install(self) -> None:
        finished = self.folder / "installed"
        if finished.exists():
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        pinned = f"{self.name}@{self.version}"
        print(f"Installing {pinned}", flush=True)
        quiet = ["--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", "--prefix", self.folder, *quiet, pinned], check=True)
        finished.touch()


# Runs the scratch projects' tests, and the clients that are written in JavaScript.
NODE = Package("node", "26.15.1")
