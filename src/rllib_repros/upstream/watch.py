"""Run the corpus on the newest releases, and say what changed and which package did it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from packaging.version import Version

from rllib_repros.corpus.repro import Repro
from rllib_repros.envs.cells import Cell
from rllib_repros.envs.matrix_file import Matrix
from rllib_repros.errors import InputError, SetupError
from rllib_repros.results import verdict
from rllib_repros.results.reports import CellSummary, Report, Result
from rllib_repros.run import plan, progress, schedule
from rllib_repros.run.options import Options
from rllib_repros.run.plan import Task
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


def _change(task: Task, result: Result, package: str | None = None, how: str = "") -> Change:
    should_fail = bool(verdict.expected(task.repro.header, task.variant, task.facts))
    kind = changes.classify(result, should_fail)
    assert kind is not None
    if kind == "environment broken":
        return Change(kind, None, happened=result.detail)
    editable = kind in ("regression", "fixed upstream", "error changed")
    edit = changes.header_edit(task.repro, result, task.facts, package or "ray") if editable else ""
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


def _look(
    cell: Cell,
    repros: Sequence[Repro],
    target: newest.Target,
    before: CellSummary | None,
    options: Options,
    progress: progress.Progress,
) -> tuple[Report, list[Change]]:
    tasks = plan.tasks(repros, [cell])
    report = schedule.run(tasks, replace(options, fresh=True, reruns=RERUNS), progress)
    odd = [pair for pair in zip(tasks, report.results, strict=True) if not pair[1].as_expected]
    cases = [pair for pair in odd if before and pair[1].measured and not pair[1].flaky]
    blamed: dict[tuple[str, str, str], tuple[str | None, str]] = {}
    if before and cases:
        bench = TemporaryEnvs(replace(options, fresh=True, reruns=0))
        inquiry = blame.Inquiry(before, cell, target.as_of, bench, progress.note, cases)
        try:
            blamed = dict(zip((r.key for _, r in cases), inquiry.verdicts(), strict=True))
        finally:
            bench.close()
    found: dict[tuple[str, str | None], Change] = {}
    for task, result in odd:
        change = _change(task, result, *blamed.get(result.key, (None, "")))
        found.setdefault((change.kind, change.repro), change)
    return report, list(found.values())


def run(
    repros: Sequence[Repro],
    matrix: Matrix,
    target: newest.Target,
    baseline: Report | None,
    options: Options,
    progress: progress.Progress,
) -> WatchReport:
    before = baseline_cell(baseline) if baseline else None
    day = str(target.as_of) if target.as_of else None
    try:
        cell = newest.cell(matrix, target)
        report, found = _look(cell, repros, target, before, options, progress)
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
