"""Commands that run the corpus in known environments, and look after those."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rllib_repros.cli import common
from rllib_repros.cli.common import Jobs, Json, Memory, Repros, Tags, Timeout, TorchIndex

if TYPE_CHECKING:
    from rllib_repros.corpus.headers import Variant

app = typer.Typer()


class _Variant(StrEnum):
    bug = "bug"
    fixed = "fixed"


class _Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


OneVariant = Annotated[_Variant | None, typer.Option(help="Run only this variant.")]


def _variants(chosen: _Variant | None) -> "list[Variant]":
    from rllib_repros.corpus.headers import VARIANTS

    return [variant for variant in VARIANTS if chosen in (None, variant)]


def _given(**options: object) -> list[str]:
    """The options that a rerun must repeat."""
    pairs = ((f"--{name.replace('_', '-')}", value) for name, value in options.items() if value)
    return [str(word) for pair in pairs for word in pair]


@app.command()
def matrix(
    repros: Repros = None,
    cell: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A cell's id, or newest, own, cpu or cuda. Default: all."),
    ] = None,
    tag: Tags = None,
    variant: OneVariant = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Reuse no result.")] = False,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Run one part of N.")] = None,
    require_gpu: Annotated[
        bool, typer.Option("--require-gpu", help="Fail, not skip, CUDA cells without a GPU.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the plan.")] = False,
    torch_index: TorchIndex = None,
    timeout: Timeout = None,
    memory: Memory = None,
    jobs: Jobs = common.DEFAULT_JOBS,
    json: Json = None,
) -> None:
    """Run repros in the locked cells of matrix.toml."""
    from rllib_repros.corpus import catalog
    from rllib_repros.envs import matrix_file
    from rllib_repros.render import line_progress, run_report
    from rllib_repros.run import plan, schedule
    from rllib_repros.run.options import Options

    chosen = catalog.select(repros or (), tag or ())
    tasks, part = plan.in_matrix(chosen, matrix_file.load(), cell or (), _variants(variant)), None
    if shard is not None:
        tasks, part = plan.shard(tasks, shard)
    if dry_run:
        rows = [(t.cell.id, t.repro.slug, t.variant) for t in tasks if not t.skip_reason()]
        listed = [dict(zip(("cell", "repro", "variant"), row, strict=True)) for row in rows]
        common.finish("\n".join(map(" ".join, rows)), {"schema": 1, "tasks": listed}, json)
    options = Options(
        jobs, timeout, memory, fresh, torch_index=torch_index, require_gpu=require_gpu
    )
    report = schedule.run(tasks, options, line_progress.LineProgress(), part)
    front = ["matrix", *_given(timeout=timeout, memory=memory, torch_index=torch_index)]
    common.finish(run_report.render(report, front), report, json, report.status)


@app.command()
def run(
    repros: Repros = None,
    python: Annotated[
        str | None, typer.Option(metavar="EXE", help="Default: the active environment's.")
    ] = None,
    device: Annotated[_Device, typer.Option(help="cpu hides any GPU.")] = _Device.cpu,
    tag: Tags = None,
    variant: OneVariant = None,
    timeout: Timeout = None,
    memory: Memory = None,
    jobs: Jobs = common.DEFAULT_JOBS,
    json: Json = None,
) -> None:
    """Run repros in an existing environment. Nothing is installed in it, or cached."""
    from rllib_repros.corpus import catalog
    from rllib_repros.envs import pythons
    from rllib_repros.errors import SetupError
    from rllib_repros.render import line_progress, run_report, upgrade_report
    from rllib_repros.run import plan, schedule
    from rllib_repros.run.options import Options

    chosen = catalog.select(repros or (), tag or ())
    cuda = device == _Device.cuda
    cell = pythons.borrow(python, "cuda" if cuda else "cpu")
    if "ray" not in cell.packages:
        raise SetupError(
            f"{cell.executable} has no Ray. Name an environment that has ray[rllib] with --python, "
            "or let `rllib-repros matrix` build one."
        )
    tasks = plan.tasks(chosen, [cell], _variants(variant))
    options = Options(jobs, timeout, memory, require_gpu=True)
    report = schedule.run(tasks, options, line_progress.LineProgress())
    given = _given(python=cell.executable, device=cuda and "cuda", timeout=timeout, memory=memory)
    grid = run_report.render(report, ["run", *given])
    text = f"{grid}\n\n{upgrade_report.affecting(chosen, report)}"
    common.finish(text, report, json, report.status)


@app.command()
def merge(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Reports from --json.")],
    json: Json = None,
) -> None:
    """Join the shards of a run into one report. A missing shard is an error."""
    from rllib_repros.render import run_report
    from rllib_repros.results import reports

    report = reports.merge([reports.read(file) for file in files])
    common.finish(run_report.render(report), report, json, report.status)


@app.command()
def lock(
    cell: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
) -> None:
    """Resolve the cells of matrix.toml again and rewrite their locks."""
    from rllib_repros import paths
    from rllib_repros.envs import locks, matrix_file

    loaded = matrix_file.load()
    for entry in loaded.choose(cell or ()):
        print(paths.shown(locks.write(loaded, entry)))


@app.command()
def clean(
    results: Annotated[
        bool, typer.Option("--results", help="Remove only cached results and logs.")
    ] = False,
) -> None:
    """Free the disk: remove environments, downloads, cached results and logs."""
    from rllib_repros import paths
    from rllib_repros.envs import cache_folder, cleanup

    before = cache_folder.size(paths.cache())
    busy = [] if results else cleanup.drop_all()
    for name in ("results", "logs"):
        cache_folder.remove(paths.cache() / name)
    freed = before - cache_folder.size(paths.cache())
    print(f"Freed {cache_folder.gigabytes(freed)} in {paths.cache()}.")
    if busy:
        print(f"Kept what a running command is using: {', '.join(busy)}.")
