"""Find and end the processes below this one, through Linux's /proc."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import time
from collections.abc import Callable
from typing import NamedTuple

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


class Process(NamedTuple):
    pid: int
    parent: int
    name: str
    threads: int


def adopt_orphans() -> None:
    """Keep daemonised descendants below this process, where they can be found."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def _read(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _if_alive(pid: int) -> Process | None:
    stat = _read(pid, "stat")
    if not stat:
        return None
    name, _, rest = stat.partition("(")[2].rpartition(") ")
    fields = rest.split()
    threads = int(fields[17])
    # A zombie leader with other threads left still holds its memory and its children.
    if fields[0] in "ZX" and threads <= 1:
        return None
    return Process(pid, int(fields[1]), name, threads)


def is_alive(pid: int) -> bool:
    return _if_alive(pid) is not None


def find(pid: int) -> list[Process]:
    """Return the process with this id, if it is alive."""
    process = _if_alive(pid)
    return [process] if process else []


class Tree:
    """The processes that are alive at one moment."""

    def __init__(self) -> None:
        self._children: dict[int, list[Process]] = {}
        for entry in os.listdir("/proc"):
            process = _if_alive(int(entry)) if entry.isdigit() else None
            if process:
                self._children.setdefault(process.parent, []).append(process)

    def below(self, root: int, prune: Callable[[Process], bool] = lambda _: False) -> list[Process]:
        """Return the descendants of `root`, without the subtrees that `prune` picks."""
        found: list[Process] = []
        pending = [root]
        while pending:
            for child in self._children.get(pending.pop(), ()):
                if child not in found and not prune(child):
                    found.append(child)
                    pending.append(child.pid)
        return found


def descendants(root: int, prune: Callable[[Process], bool] = lambda _: False) -> list[Process]:
    return Tree().below(root, prune)


def command_line(pid: int) -> str:
    return _read(pid, "cmdline")


def cpu_seconds(pid: int) -> float:
    """Return the CPU time of a process and of the children that it has waited for."""
    ticks = _read(pid, "stat").rpartition(") ")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def wants_a_core(pid: int) -> bool:
    """Whether its main thread is running, or waits only for a core or a disk."""
    return _read(pid, "stat").rpartition(") ")[2].startswith(("R", "D"))


def private_bytes(pid: int) -> int:
    """Resident memory that no file backs."""
    fields = _read(pid, "statm").split()
    return (int(fields[1]) - int(fields[2])) * os.sysconf("SC_PAGE_SIZE") if fields else 0


def kill_all(find: Callable[[], list[Process]]) -> None:
    """Kill what `find` returns until it returns nothing, as a victim may fork meanwhile."""
    deadline = time.monotonic() + 20
    while (victims := find()) and time.monotonic() < deadline:
        for victim in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim.pid, signal.SIGKILL)
        time.sleep(0.005)


def exit_code(status: int) -> int:
    """A wait status as `subprocess` gives it: negative for a signal."""
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def describe_exit(code: int) -> str:
    return f"exit status {code}" if code >= 0 else signal.Signals(-code).name


def reap() -> dict[int, int]:
    """The exit code of each child that has ended since the last call."""
    codes = {}
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = exit_code(ended[1])
    return codes
