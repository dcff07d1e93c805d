"""Turn tasks into results. nox, pytest and the command line all come through here."""

import threading
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import msgspec

from rllib_repros import paths, storage
from rllib_repros.envs import build, machine
from rllib_repros.envs.build import Environment
from rllib_repros.envs.cells import Cell
from rllib_repros.errors import SetupError
from rllib_repros.results import verdict
from rllib_repros.results.observation import Observation
from rllib_repros.results.reports import ErrorSummary, Result
from rllib_repros.run import result_cache
from rllib_repros.run.lane import Lane, Request
from rllib_repros.run.options import DEFAULT_MEMORY_GIB, DEFAULT_TIMEOUT, Options
from rllib_repros.run.plan import Task
from rllib_repros.storage import digest

NOT_ISOLATED = (
    "This system allows no network namespace, so variants could reach the network, and Ray "
    "before 2.3 listened on every interface. See docs/isolation.md."
)

_CANARY = paths.PACKAGE / "probe" / "canary.py"
_CANARY_SECONDS = 300


def _log_path(cell: Cell, name: str) -> Path:
    return paths.cache() / "logs" / cell.id / f"{name}.log"


def _log_text(title: str, seen: Observation) -> str:
    errors = [f"--- error ({error.origin})\n{error.text}" for error in seen.errors]
    ending = f"--- {seen.end} after {seen.seconds} s\n{seen.detail}"
    return "\n".join([f"=== {title}", seen.output, *errors, ending, ""])


def _result(task: Task, outcome: verdict.Outcome, as_expected: bool, detail: str) -> Result:
    expected = verdict.describe_expected(task.repro.header, task.variant, task.facts)
    return Result(
        repro=task.repro.slug,
        cell=task.cell.id,
        variant=task.variant,
        outcome=outcome,
        as_expected=as_expected,
        expected="a skip" if outcome == "skipped" else expected,
        detail=detail,
        path=paths.shown(task.repro.path),
    )


def _judged(task: Task, seen: Observation) -> Result:
    found = verdict.judge(task.repro.header, task.variant, task.facts, seen)
    return msgspec.structs.replace(
        _result(task, found.outcome, found.as_expected, found.detail),
        seconds=seen.seconds,
        error=ErrorSummary(found.link.type, found.link.message) if found.link else None,
        signature=found.signature.key if found.signature else None,
        traceback=found.error.text if found.error else "",
        log=str(_log_path(task.cell, f"{task.repro.slug}.{task.variant}")),
    )


class Runner:
    """Each thread that calls `run` gets a lane, and keeps it while its cell stays the same."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._isolated = True
        self.pythons: dict[str, str] = {}
        self._ready: dict[str, Environment] = {}
        self._broken: dict[str, SetupError] = {}
        self._proven: set[str] = set()
        self._locks: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()
        self._lanes: set[Lane] = set()
        self._held: dict[int, tuple[str, Lane]] = {}
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every lane, also those that other threads are still waiting on."""
        with self._guard:
            self._closed = True
            lanes = list(self._lanes)
        for lane in lanes:
            lane.interrupt()
        self.rest()
        for environment in list(self._ready.values()):
            environment.release()

    def is_isolated(self) -> bool:
        """Whether every lane so far has had a network of its own."""
        with self._guard:
            return self._isolated and all(lane.isolated for lane in self._lanes)

    def rest(self) -> None:
        """Give up this thread's lane."""
        if held := self._held.pop(threading.get_ident(), None):
            self._retire(held[1])

    @cached_property
    def _has_gpu(self) -> bool:
        return machine.has_gpu()

    def _lock(self, cell: Cell, purpose: str) -> threading.Lock:
        with self._guard:
            return self._locks[cell.id, purpose]

    def without_running(self, task: Task) -> Result | None:
        """The result of a task that needs no lane and no build: skipped, or remembered."""
        if reason := task.skip_reason():
            return _result(task, "skipped", True, reason)
        if task.cell.device == "cuda" and not self._has_gpu:
            if self.options.require_gpu:
                return _result(
                    task, "setup-error", False, "this machine must have a GPU, but has none"
                )
            return _result(task, "skipped", True, "this machine has no GPU")
        if self.options.fresh or task.cell.executable:
            return None
        folder = build.folder_of(task.cell, self.options.torch_index)
        if (recalled := result_cache.Slot(task, folder, self.options.by_code).recall()) is None:
            return None
        seen, python = recalled
        if task.cell.id not in self.pythons:
            self.pythons[task.cell.id] = build.built_with(folder) or python
        if python != self.pythons[task.cell.id] or seen.seconds > self._timeout(task):
            return None
        result = _judged(replace(task, cell=replace(task.cell, python=python)), seen)
        usable = result.as_expected or not self.options.reruns
        return msgspec.structs.replace(result, cached=True) if usable else None

    def environment(self, cell: Cell) -> Environment:
        with self._lock(cell, "build"):
            if cell.id not in self._ready and cell.id not in self._broken:
                try:
                    self._ready[cell.id] = build.prepare(cell, self.options.torch_index)
                    self.pythons[cell.id] = self._ready[cell.id].cell.python
                except SetupError as error:
                    self._broken[cell.id] = error
        if cell.id in self._broken:
            raise self._broken[cell.id]
        return self._ready[cell.id]

    def _open(self, environment: Environment, *, warm: bool) -> Lane:
        with self._guard:
            if self._closed:
                raise InterruptedError("the run was interrupted")
            lane = Lane(environment.interpreter, warm=warm)
            self._lanes.add(lane)
        return lane

    def _retire(self, lane: Lane) -> None:
        self._isolated &= lane.isolated
        lane.close()
        with self._guard:
            self._lanes.discard(lane)

    def _lane(self, environment: Environment) -> Lane:
        held = self._held.get(threading.get_ident())
        if held and held[0] == environment.cell.id and held[1].alive:
            return held[1]
        self.rest()
        lane = self._open(environment, warm=True)
        self._held[threading.get_ident()] = environment.cell.id, lane
        return lane

    def _timeout(self, task: Task) -> float:
        return self.options.timeout or task.repro.header.timeout or DEFAULT_TIMEOUT

    def _memory(self, cell: Cell) -> int:
        return int((self.options.memory_gib or DEFAULT_MEMORY_GIB[cell.device]) * 2**30)

    def _prove(self, environment: Environment, *, again: bool = False) -> None:
        """Run the canary, unless it has passed in this environment before."""
        cell, folder = environment.cell, environment.folder
        marker = folder / f"canary-{digest(_CANARY.read_text())}" if folder else None
        lane = self._lane(environment)
        with self._lock(cell, "canary"):
            if cell.id in self._broken:
                raise self._broken[cell.id]
            # A GPU can go away between runs.
            remembered = marker and marker.exists() and cell.device == "cpu" and not again
            if cell.id in self._proven or remembered:
                return
            name = "train_everywhere" if folder else "train"
            limit = int(DEFAULT_MEMORY_GIB[cell.device] * 2**30)
            request = Request(str(_CANARY), _CANARY.read_text(), name, _CANARY_SECONDS, limit)
            try:
                seen = lane.observe(request, lambda so_far: 5 if so_far.errors else None)
                if seen.errors or seen.end != "returned":
                    link = seen.errors[0].links[0] if seen.errors else None
                    cause = f"{link.type}: {' '.join(link.message.split())}" if link else seen.end
                    log = _log_text("canary", seen)
                    raise SetupError(f"the canary could not train: {cause[:300]}\n\n{log}")
            except SetupError as error:
                self._broken[cell.id] = error
                if folder and not self._closed:
                    build.condemn(folder)
                raise
            self._proven.add(cell.id)
            if marker:
                marker.touch()

    def _observe(self, task: Task, environment: Environment, lane: Lane) -> Observation:
        repro, pins = task.repro, task.repro.pins(task.variant)
        overlay = None if pins is None else ""
        if pins and environment.folder:
            overlay = str(build.overlay(environment, pins))
        request = Request(
            path=str(repro.path),
            source=repro.source,
            variant=task.variant,
            timeout=self._timeout(task),
            memory=self._memory(task.cell),
            arguments=repr(dict(task.arguments)),
            overlay=overlay,
            sample_stack=any(signature.hangs_after for signature in repro.header.failure),
        )
        seen = lane.observe(
            request, partial(verdict.patience, repro.header, task.variant, task.facts)
        )
        if self._closed:
            raise InterruptedError("the run was interrupted")
        return seen

    def _observe_cold(self, task: Task, environment: Environment) -> Observation:
        lane = self._open(environment, warm=False)
        try:
            return self._observe(task, environment, lane)
        finally:
            self._retire(lane)

    def _measure(self, task: Task, environment: Environment) -> Result:
        self._prove(environment)
        seen = self._observe(task, environment, self._lane(environment))
        result, log = _judged(task, seen), _log_text(task.call(), seen)
        reruns = []
        if not result.as_expected and self.options.reruns:
            # The cell may have decayed since its canary passed.
            self._prove(environment, again=True)
            # Two Rays at once would double the memory that a job may take.
            self.rest()
            for _ in range(self.options.reruns):
                again = self._observe_cold(task, environment)
                reruns.append(_judged(task, again))
                log += _log_text(f"{task.call()} again, in a cold process", again)
        storage.write(Path(result.log or ""), log)
        if environment.folder:
            slot = result_cache.Slot(task, environment.folder, self.options.by_code)
            if result.outcome in ("timeout", "crashed") or reruns:
                slot.forget()
            else:
                slot.keep(seen)
        return msgspec.structs.replace(
            result,
            reruns=tuple(rerun.outcome for rerun in reruns),
            flaky=any(rerun.story != result.story for rerun in reruns),
        )

    def run(self, task: Task) -> Result:
        if known := self.without_running(task):
            return known
        try:
            environment = self.environment(task.cell)
            return self._measure(replace(task, cell=environment.cell), environment)
        except SetupError as error:
            self.rest()
            broken = task.cell.id in self._broken
            log = _log_path(task.cell, "setup" if broken else f"{task.repro.slug}.{task.variant}")
            storage.write(log, f"{error}\n")
            result = _result(task, "setup-error", False, str(error).partition("\n")[0])
            return msgspec.structs.replace(result, log=str(log))
