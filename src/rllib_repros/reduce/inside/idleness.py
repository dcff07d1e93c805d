"""Tell a hang that only waits, as for a resource, without waiting for its whole time."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from rllib_repros.doctor.inside import clock
from rllib_repros.probe import processes

# A Ray with nothing to do still takes some of a core.
_IDLE_SHARE = 0.2
_FIRST_LOOK_SECONDS = 1
_SECOND_LOOK_SECONDS = 2


class _Load(NamedTuple):
    time: float
    cpu_seconds: float
    working: set[int]


def _load() -> _Load:
    pids = [os.getpid(), *(each.pid for each in processes.descendants(os.getpid()))]
    working = set(filter(processes.wants_a_core, pids))
    return _Load(time.monotonic(), sum(map(processes.cpu_seconds, pids)), working)


def _was_idle(before: _Load, after: _Load) -> bool:
    """On a busy machine, a process that works may get little time, but it keeps asking for it."""
    share = (after.cpu_seconds - before.cpu_seconds) / (after.time - before.time)
    return share <= _IDLE_SHARE and before.working.isdisjoint(after.working)


def is_idle() -> bool:
    before = _load()
    time.sleep(_FIRST_LOOK_SECONDS)
    return _was_idle(before, _load())


def _wait_until_idle() -> clock.Overrun:
    while True:
        if not is_idle():
            continue
        before, overrun = _load(), clock.follow(_SECOND_LOOK_SECONDS)
        if overrun and _was_idle(before, _load()):
            return overrun
        # Its frames would keep their locals alive.
        del overrun


def watch(on_idle: Callable[[clock.Overrun], None]) -> None:
    threading.Thread(target=lambda: on_idle(_wait_until_idle()), daemon=True).start()
