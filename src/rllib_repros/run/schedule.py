"""Spread a plan over jobs, with as few lane starts as possible."""

import contextlib
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rllib_repros.envs import disk, folders, machine
from rllib_repros.envs.cache_folder import gigabytes
from rllib_repros.envs.cells import Cell
from rllib_repros.errors import SetupError
from rllib_repros.results.reports import CellSummary, Report, Result, Shard
from rllib_repros.run.options import Options
from rllib_repros.run.plan import Task
from rllib_repros.run.progress import Progress
from rllib_repros.run.runner import Runner
from rllib_repros.run.threads import in_threads

# A further lane in a cell costs about as much as this many variants.
_WORTH_JOINING = 2


class _Queues:
    """Hands out tasks. A job empties its cell, takes a free one, then helps in the fullest."""

    def __init__(self, pending: dict[int, Task]) -> None:
        self._by_cell: dict[str, deque[int]] = {}
        for number, task in pending.items():
            self._by_cell.setdefault(task.cell.id, deque()).append(number)
        self._jobs: Counter[str] = Counter()
        self._lock = threading.Lock()

    def _choose(self) -> str | None:
        left = {cell: len(numbers) for cell, numbers in self._by_cell.items() if numbers}
        if free := [cell for cell in left if not self._jobs[cell]]:
            return free[0]
        share = {cell: count / self._jobs[cell] for cell, count in left.items()}
        fullest = max(share, key=share.__getitem__, default=None)
        return fullest if fullest and share[fullest] >= _WORTH_JOINING else None

    def for_one_job(self) -> Iterator[int]:
        cell = None
        while True:
            with self._lock:
                if cell is None or not self._by_cell[cell]:
                    if (cell := self._choose()) is None:
                        return
                    self._jobs[cell] += 1
                number = self._by_cell[cell].popleft()
            yield number


def _build_ahead(runner: Runner, cells: Sequence[Cell]) -> None:
    for cell in cells:
        # The cell's own tasks report the error.
        with contextlib.suppress(SetupError):
            runner.environment(cell)


def _announce(cells: Sequence[Cell], options: Options, progress: Progress) -> None:
    """Say what will be downloaded, or raise SetupError if this machine cannot take it."""
    unbuilt = [cell for cell in cells if not folders.is_built(cell, options.torch_index)]
    if not unbuilt:
        return
    machine.require_locked_platform()
    download = disk.to_download(unbuilt, options.torch_index)
    progress.note(
        f"Building {', '.join(cell.id for cell in unbuilt)}: about {gigabytes(download)} to "
        f"download and {gigabytes(disk.disk_for(download))} on disk."
    )
    disk.require_space(download)


def _summaries(tasks: Sequence[Task], pythons: dict[str, str]) -> dict[str, CellSummary]:
    summaries = {}
    for cell in {task.cell.id: task.cell for task in tasks}.values():
        python = pythons.get(cell.id, cell.python)
        summaries[cell.id] = CellSummary.of(replace(cell, python=python))
    return summaries


def run(
    tasks: Sequence[Task],
    options: Options,
    progress: Progress | None = None,
    shard: Shard | None = None,
) -> Report:
    progress = progress or Progress()
    results: dict[int, Result] = {}
    pending: dict[int, Task] = {}
    with Runner(options, progress.note) as runner:
        for number, task in enumerate(tasks):
            if known := runner.without_running(task):
                results[number] = known
            else:
                pending[number] = task
        cells = list({task.cell.id: task.cell for task in pending.values()}.values())
        _announce(cells, options, progress)
        progress.planned(len(pending))
        threading.Thread(target=_build_ahead, args=(runner, cells), daemon=True).start()
        queues = _Queues(pending)

        def job() -> Iterator[tuple[int, Result]]:
            try:
                for number in queues.for_one_job():
                    yield number, runner.run(tasks[number])
            finally:
                runner.rest()

        for number, result in in_threads(options.jobs, job):
            results[number] = result
            progress.finished(result)
    return Report(
        cells=_summaries(tasks, runner.pythons),
        results=tuple(results[number] for number in range(len(tasks))),
        shard=shard,
        warnings=runner.warnings(),
    )
