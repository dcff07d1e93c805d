"""Turn tasks into results. nox, pytest and the command line all come through here."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import msgspec

from rllib_repros import paths, storage
from rllib_repros.envs import build, folders, machine
from rllib_repros.envs.build import Environment
from rllib_repros.envs.cells import Cell
from rllib_repros.errors import SetupError
from rllib_repros.results import verdict
from rllib_repros.results.observation import Observation
from rllib_repros.results.reports import Result
from rllib_repros.run import canary, judging, logs, reruns, result_cache
from rllib_repros.run.environment_pool import EnvironmentPool
from rllib_repros.run.lane import Request
from rllib_repros.run.lane_pool import LanePool
from rllib_repros.run.options import Launch, Options
from rllib_repros.run.plan import Task

NOT_ISOLATED = (
    "This system allows no network namespace, so variants could reach the network, and Ray "
    "before 2.3 listened on every interface. See docs/isolation.md."
)


class Runner:
    """Runs one task at a time for each thread that calls it. `say` hears of slow steps."""

    def __init__(self, options: Options, say: build.Say = lambda _: None) -> None:
        self.options = options
        # The full Python version of each cell, as far as it is known.
        self.pythons: dict[str, str] = {}
        self._environments = EnvironmentPool(options.torch_index, say)
        self._lanes = LanePool()
        self._canary = canary.Canary(self._lanes.observe, say)
        self._warnings: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._lanes.close()
        self._environments.close()

    def rest(self) -> None:
        """End this thread's lane."""
        self._lanes.release()

    def is_isolated(self) -> bool:
        """Whether every lane so far has had a network of its own."""
        return self._lanes.were_isolated

    def warnings(self) -> tuple[str, ...]:
        """Return what the user should know of the run so far, each thing once."""
        found = tuple(dict.fromkeys(self._warnings))
        return found if self.is_isolated() else (NOT_ISOLATED, *found)

    def environment(self, cell: Cell) -> Environment:
        environment = self._environments.get(cell)
        self.pythons[cell.id] = environment.cell.python
        return environment

    @cached_property
    def _has_gpu(self) -> bool:
        return machine.has_gpu()

    def without_running(self, task: Task) -> Result | None:
        """Return the result of a task that is skipped or cached, and so needs no environment."""
        if reason := task.skip_reason():
            return judging.skipped(task, reason)
        if task.cell.device == "cuda" and not self._has_gpu:
            if self.options.require_gpu:
                return judging.setup_error(task, "this machine must have a GPU, but has none")
            return judging.skipped(task, "this machine has no GPU")
        if self.options.fresh or task.cell.executable:
            return None
        folder = folders.folder_of(task.cell, self.options.torch_index)
        entry = result_cache.get(task, folder, self.options)
        if entry is None:
            return None
        if task.cell.id not in self.pythons:
            self.pythons[task.cell.id] = folders.built_with(folder) or entry.python
        return result_cache.reusable(task, entry, self.options, self.pythons[task.cell.id])

    def run(self, task: Task) -> Result:
        if known := self.without_running(task):
            return known
        try:
            environment = self.environment(task.cell)
            return self._measure(replace(task, cell=environment.cell), environment)
        except SetupError as error:
            self.rest()
            result = judging.setup_error(task, str(error).partition("\n")[0])
            is_cells_fault = self._environments.is_broken(task.cell)
            path = logs.of_cell(task.cell.id) if is_cells_fault else logs.of_task(task)
            return self._with_log(result, path, f"{error}\n")

    def _prove(self, environment: Environment, *, recheck: bool = False) -> canary.Proof:
        try:
            proof = self._canary.prove(environment, self.options.launch, recheck=recheck)
        except SetupError as error:
            self._environments.give_up(environment, error)
            raise
        self._warnings += canary.warnings(environment.cell.id, proof)
        return proof

    def _observe(self, task: Task, environment: Environment, launch: Launch) -> Observation:
        header, pins = task.repro.header, task.repro.pins(task.variant)
        request = Request(
            path=str(task.repro.path),
            source=task.repro.source,
            variant=task.variant,
            timeout=task.timeout(self.options),
            memory=self.options.memory_bytes(task.cell.device),
            arguments=repr(dict(task.arguments)),
            overlay=str(build.overlay(environment, pins)) if pins and environment.folder else None,
            sample_stack=any(signature.hangs_after for signature in header.failure),
            starts_ray=pins is not None,
        )
        patience = partial(verdict.patience, header, task.variant, task.facts)
        return self._lanes.observe(environment, launch, request, patience)

    def _measure(self, task: Task, environment: Environment) -> Result:
        proof = self._prove(environment)
        seen = self._observe(task, environment, proof.launch)
        log = [logs.describe(task.call(), seen)]

        def run_spawned() -> Result:
            # The cell may have decayed since an earlier run's canary passed.
            hears_deaths = self._prove(environment, recheck=True).hears_deaths
            again = self._observe(task, environment, Launch.spawn)
            log.append(logs.describe(f"{task.call()} again, in a spawned process", again))
            return judging.judged(task, again, hears_deaths=hears_deaths)

        first = judging.judged(task, seen, hears_deaths=proof.hears_deaths)
        decision = reruns.decide(
            first,
            run_spawned,
            count=self.options.reruns if first.measured else 0,
            forked=proof.launch == Launch.fork and task.repro.header.pins is None,
        )
        result = decision.result
        if decision.overruled:
            self._warnings.append(
                f"{task.repro.slug} {task.call()} in {task.cell.id} ended in {first.outcome} when "
                f"forked, and twice in {result.outcome} when spawned. The spawned runs count."
            )
        if environment.folder:
            try:
                result_cache.update(task, environment.folder, proof.launch, seen, result)
            except OSError as error:
                self._warn_of_cache(error)
        return self._with_log(result, logs.of_task(task), "".join(log))

    def _with_log(self, result: Result, path: Path, text: str) -> Result:
        try:
            storage.write(path, text)
        except OSError as error:
            self._warn_of_cache(error)
            return msgspec.structs.replace(result, log=None)
        return msgspec.structs.replace(result, log=str(path))

    def _warn_of_cache(self, error: OSError) -> None:
        self._warnings.append(
            f"Logs and results could not be kept in {paths.cache()}: {error.strerror}. "
            "RLLIB_REPROS_CACHE names another folder."
        )
