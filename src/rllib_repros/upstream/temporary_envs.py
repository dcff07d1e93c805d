"""Environments that exist only while a bisect, a sweep or a blame needs them."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rllib_repros.envs import build, cleanup
from rllib_repros.results.reports import Report
from rllib_repros.run import progress, schedule
from rllib_repros.run.options import Options
from rllib_repros.run.plan import Task

# The latest environments stay, so that the next one finds their Torch already downloaded.
_KEPT = 2


class TemporaryEnvs:
    """Runs tasks in passing cells. It drops only environments that it built itself."""

    def __init__(self, options: Options, *, keep: bool = False) -> None:
        # The jobs go to different cells, each of which then needs one lane only.
        self.jobs, self.options, self._keep = options.jobs, replace(options, jobs=1), keep
        self._built: deque[Path] = deque()
        self._lock = threading.Lock()

    def run(self, tasks: Sequence[Task], progress: progress.Progress | None = None) -> Report:
        cell, torch_index = tasks[0].cell, self.options.torch_index
        folder = build.folder_of(cell, torch_index)
        new = not build.is_built(cell, torch_index)
        try:
            return schedule.run(tasks, self.options, progress)
        finally:
            # One that failed its canary no longer counts as built, but takes as much disk.
            if new and folder.exists():
                with self._lock:
                    self._built.append(folder)
                self._trim(_KEPT)

    def _trim(self, count: int) -> None:
        with self._lock:
            if self._keep or len(self._built) <= count:
                return
            while len(self._built) > count:
                cleanup.drop(self._built.popleft())
            cleanup.drop_unused_downloads()

    def close(self) -> None:
        self._trim(0)
