"""Which process an agent's session runs in, so that a kill can be told from a pause."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

# A hook is started through a shell, and perhaps a wrapper or two.
_GENERATIONS = 5


class _Process(NamedTuple):
    parent: int
    # Tells it from a later process with the same id.
    born: str
    arguments: list[str]


def find_owner(program: str) -> tuple[int, str] | None:
    """The nearest ancestor that runs `program`, by itself or as an interpreter's script."""
    pid = os.getppid()
    for _ in range(_GENERATIONS):
        if pid <= 1 or (process := _describe(pid)) is None:
            break
        if any(Path(word).stem == program for word in process.arguments[:2]):
            return pid, process.born
        pid = process.parent
    return None


def this_process() -> tuple[int, str] | None:
    process = _describe(os.getpid())
    return process and (os.getpid(), process.born)


def is_alive(pid: int, born: str) -> bool:
    process = _describe(pid)
    return process is not None and process.born == born


def _describe(pid: int) -> _Process | None:
    try:
        if os.path.exists("/proc/self/stat"):
            facts = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
            arguments = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
            return None if facts[0] == "Z" else _Process(int(facts[1]), facts[19], arguments)
        asked = ["/bin/ps", "-o", "ppid=,lstart=,command=", "-p", str(pid)]
        words = os.fsdecode(subprocess.run(asked, capture_output=True, env={"TZ": "UTC"}).stdout).split()
    except OSError:
        return None
    return _Process(int(words[0]), " ".join(words[1:6]), words[6:]) if words else None
