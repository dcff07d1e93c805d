"""Run the corpus on the newest releases, and say what changed and which package did it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import msgspec
from packaging.version import Version

from rllib_repros.corpus.repro import Repro
from rllib_repros.envs.matrix_file import Matrix
from rllib_repros.errors import InputError, SetupError
from rllib_repros.results import verdict
from rllib_repros.results.reports import CellSummary, Report, Result
from rllib_repros.run import plan, schedule
from rllib_repros.run.options import Options
from rllib_repros.run.plan import Task
from rllib_repros.run.progress import Progress
from rllib_repros.upstream import blame, changes, newest
from rllib_repros.upstream.changes import Change, WatchReport
from rllib_repros.upstream.temporary_envs import TemporaryEnvs

RERUNS = 2


def baseline_cell(baseline: Report) -> CellSummary:
    """Of a report's cells, the one nearest to what the watch runs in."""
    usable = [cell for cell in baseline.cells.values() if cell.ray and cell.packages]
    if not usable:
        raise InputError("--baseline: that report names no cell with Ray and its packages.")
    return max(reversed(usable), key=lambda cell: (cell.device == "cpu", Version(cell.ray or "0")))


def _change(task: Task, result: Result, newest_ray: str, package: str | None, how: str) -> Change:
    should_fail = bool(verdict.expected(task.repro.header, task.variant, task.facts))
    kind = changes.classify(result, should_fail)
    assert kind is not None
    if kind == "environment broken":
        return Change(kind, None, happened=result.detail)
    edit = ""
    if kind in ("regression", "fixed upstream", "error changed"):
        edit = changes.header_edit(task.repro, result, task.facts, package or "ray", newest_ray)
    return Change(
        kind,
        result.repro,
        result.variant,
        expected=result.expected,
        happened=result.describe(),
        traceback=result.traceback,
        responsible=package,
        blame=how,
        header_edit=edit,
        script=task.repro.source,
    )


def _blame(
    cases: Sequence[tuple[Task, Result]],
    before: CellSummary,
    target: newest.Target,
    options: Options,
    progress: Progress,
) -> dict[tuple[str, str, str], tuple[str | None, str]]:
    """Return the responsible package, and how that is known, by the key of each result."""
    cases = [(task, result) for task, result in cases if result.measured and not result.flaky]
    if not cases:
        return {}
    with closing(TemporaryEnvs(replace(options, fresh=True, reruns=0))) as envs:
        inquiry = blame.Inquiry(before, cases[0][0].cell, target.as_of, envs, progress.note, cases)
        verdicts = inquiry.verdicts()
    return {result.key: found for (_, result), found in zip(cases, verdicts, strict=True)}


def _look(
    tasks: Sequence[Task],
    matrix: Matrix,
    target: newest.Target,
    before: CellSummary | None,
    options: Options,
    progress: Progress,
) -> tuple[Report, list[Change]]:
    report = schedule.run(tasks, replace(options, fresh=True, reruns=RERUNS), progress)
    unexpected = []
    for task, result in zip(tasks, report.results, strict=True):
        if not result.as_expected:
            unexpected.append((task, result))
    blamed = _blame(unexpected, before, target, options, progress) if before else {}
    newest_ray = newest.last_ray_release(matrix)
    found: dict[tuple[str, str | None], Change] = {}
    for task, result in unexpected:
        package, how = blamed.get(result.key, (None, ""))
        change = _change(task, result, newest_ray, package, how)
        found.setdefault((change.kind, change.repro), change)
    return report, list(found.values())


def run(
    repros: Sequence[Repro],
    matrix: Matrix,
    target: newest.Target,
    baseline: Report | None,
    options: Options,
    progress: Progress,
) -> WatchReport:
    before = baseline_cell(baseline) if baseline else None
    day = str(target.as_of) if target.as_of else None
    try:
        cell = newest.cell(matrix, target)
        report, found = _look(plan.tasks(repros, [cell]), matrix, target, before, options, progress)
    except SetupError as error:
        broken = Change("environment broken", None, happened=str(error))
        return WatchReport(
            cells={}, results=(), channel=target.channel, as_of=day, changes=(broken,)
        )
    summary = msgspec.structs.replace(report.cells[cell.id], ray_commit=newest.ray_commit(cell))
    return WatchReport(
        cells={cell.id: summary},
        results=report.results,
        warnings=report.warnings,
        channel=target.channel,
        as_of=day,
        moved=tuple(changes.moves(before.packages, cell.packages)) if before else (),
        changes=tuple(found),
    )
