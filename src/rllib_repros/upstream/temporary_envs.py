"""Environments that exist only while a bisect, a sweep or a blame needs them."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rllib_repros.envs import cleanup, folders
from rllib_repros.results.reports import Report
from rllib_repros.run import schedule
from rllib_repros.run.options import Launch, Options
from rllib_repros.run.plan import Task
from rllib_repros.run.progress import Progress

# The latest environments stay, so that the next one finds their Torch already downloaded.
_KEPT = 2


class TemporaryEnvs:
    """Build an environment, run its tasks, and delete it. One that was already built stays."""

    def __init__(self, options: Options, *, keep: bool = False) -> None:
        # The jobs go to different cells, each of which then needs one lane only.
        self.jobs = options.jobs
        self.options = replace(options, jobs=1)
        self.warnings: list[str] = []
        self._keep = keep
        self._built: deque[Path] = deque()
        self._lock = threading.Lock()

    def run(
        self, tasks: Sequence[Task], progress: Progress | None = None, *, spawn: bool = False
    ) -> Report:
        """Run tasks that are all in one cell."""
        cell, torch_index = tasks[0].cell, self.options.torch_index
        folder = folders.folder_of(cell, torch_index)
        is_new = not folder.exists()
        options = replace(self.options, launch=Launch.spawn) if spawn else self.options
        try:
            report = schedule.run(tasks, options, progress)
        finally:
            if is_new and folder.exists():
                with self._lock:
                    self._built.append(folder)
                self._trim(_KEPT)
        self.warnings += [text for text in report.warnings if text not in self.warnings]
        return report

    def _trim(self, count: int) -> None:
        with self._lock:
            if self._keep or len(self._built) <= count:
                return
            while len(self._built) > count:
                cleanup.drop(self._built.popleft())
            cleanup.drop_unused_downloads()

    def close(self) -> None:
        self._trim(0)
