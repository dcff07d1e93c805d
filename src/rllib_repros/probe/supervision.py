"""Run a child so that nothing it starts outlives the harness."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
from collections.abc import Callable

from . import files, namespaces, processes


def supervise(lifeline: int, isolation: int, scratch: str | None, body: Callable[[], int]) -> int:
    """Run `body` in a child, within the namespaces of `isolation`, and return its exit status.

    The harness holds the other end of the lifeline. However the harness ends, the kernel closes
    that end; every descendant is then killed, and the scratch folder removed.
    """
    processes.adopt_orphans()

    def contain() -> int:
        os.close(lifeline)
        processes.die_with_parent()
        return namespaces.within(isolation, body)

    child = namespaces.fork(contain)
    # Only the child may hold its pipes, or the harness would not see them close.
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    code = None
    try:
        while code is None and not select.select([lifeline], [], [], 0.05)[0]:
            code = processes.reap().get(child)
    finally:
        processes.kill_all(lambda: processes.descendants(os.getpid()))
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        if scratch:
            files.remove(scratch)
    if code is None:
        return 1
    return code if code >= 0 else 128 - code
