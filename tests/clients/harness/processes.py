"""Finds the processes that one test started, by the throwaway home that they inherited."""

import os
import signal
from contextlib import suppress
from pathlib import Path


def living_in(home: Path) -> dict[int, str]:
    """The command line of each such process, by its id."""
    marker = os.fsencode(f"HOME={home}")
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if marker in (entry / "environ").read_bytes().split(b"\0"):
                found[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ").strip()
    return found


def end_all_in(home: Path) -> None:
    for process_id in living_in(home):
        with suppress(ProcessLookupError):
            os.kill(process_id, signal.SIGKILL)
