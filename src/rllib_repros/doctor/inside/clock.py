"""Limit the time of each stage, and say where one that overruns is stuck."""

from __future__ import annotations

import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

from rllib_repros.doctor.inside import report

_TICK_SECONDS = 0.5


class Overrun(NamedTuple):
    """The frames of the stage, outermost first. `stuck` are those that lasted half of its time."""

    frames: list[tuple[FrameType, int]]
    stuck: list[tuple[FrameType, int]]
    seconds: float


class _Stage(NamedTuple):
    start: float
    thread: int
    outer: set[FrameType]
    on_overrun: Callable[[Overrun], None]


_stages: list[_Stage] = []


def begin(name: str, on_overrun: Callable[[Overrun], None]) -> None:
    outer = {frame for frame, _ in traceback.walk_stack(sys._getframe())}
    _stages.append(_Stage(time.monotonic(), threading.get_ident(), outer, on_overrun))
    report.update(stage=name)


def restart() -> None:
    """Give the stage its whole time again, as it has made progress."""
    _stages[-1] = _stages[-1]._replace(start=time.monotonic())


def _frames_of(stage: _Stage) -> list[tuple[FrameType, int]]:
    stack = traceback.walk_stack(sys._current_frames()[stage.thread])
    return [(frame, line) for frame, line in stack if frame not in stage.outer][::-1]


def follow(seconds: float) -> Overrun | None:
    """Watch the stage for so long, and say where it has stayed. If it ends first, return None."""
    stage, end = _stages[-1], time.monotonic() + seconds
    stuck = _frames_of(stage)
    while time.monotonic() <= end:
        time.sleep(_TICK_SECONDS)
        if stage is not _stages[-1]:
            return None
        lines = dict(_frames_of(stage))
        stuck = [(frame, lines[frame]) for frame, _ in stuck if frame in lines]
        del lines
    return Overrun(_frames_of(stage), stuck, end - stage.start)


def _watch(limit: float) -> None:
    # A frame that is held keeps its locals alive after it has returned, and a program may notice
    # that. So none is looked at before a stage is late.
    while True:
        time.sleep(_TICK_SECONDS)
        stage = _stages[-1]
        left = limit - (time.monotonic() - stage.start)
        if left < limit / 2 and (overrun := follow(left)):
            stage.on_overrun(overrun._replace(seconds=limit))


def start(limit: float) -> None:
    threading.Thread(target=_watch, args=(limit,), daemon=True).start()
