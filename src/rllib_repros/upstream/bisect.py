"""Find the releases of one package at which a repro's `bug()` changes its outcome."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import msgspec
from packaging.version import Version

from rllib_repros.corpus import conditions
from rllib_repros.corpus.repro import Repro
from rllib_repros.envs import cells
from rllib_repros.envs.cells import Cell
from rllib_repros.envs.matrix_file import Entry, Matrix
from rllib_repros.errors import InputError, SetupError, Status, unknown
from rllib_repros.results.verdict import Outcome
from rllib_repros.run import threads
from rllib_repros.run.plan import Task
from rllib_repros.upstream import releases, search, temporary_envs


@dataclass(frozen=True)
class Question:
    """`ray`, `python` and `torch` say what to hold fixed; `extras` what else to install."""

    repro: Repro
    package: str = "ray"
    first: str | None = None
    last: str | None = None
    full: bool = False
    ray: str | None = None
    python: str | None = None
    torch: str | None = None
    extras: tuple[str, ...] = ()


class Run(msgspec.Struct, frozen=True):
    outcome: Outcome
    summary: str
    python: str
    torch: str | None


class Range(msgspec.Struct, frozen=True):
    first: str
    last: str
    outcome: Outcome
    run: tuple[str, ...]
    inferred: tuple[str, ...]


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1
    repro: str
    package: str
    ranges: tuple[Range, ...]
    runs: dict[str, Run]
    skipped: dict[str, str]
    notes: tuple[str, ...]

    @property
    def status(self) -> Status:
        return Status.OK if self.ranges else Status.UNMEASURED


def _candidates(question: Question) -> tuple[list[str], dict[str, str]]:
    """The releases to search, and those left out with the reason."""
    package = question.package
    if package not in releases.OLDEST:
        raise unknown("package", package, releases.OLDEST)
    first = cells.version(question.first or "0", "a version for --from")
    last = cells.version(question.last or "9999", "a version for --to")
    if first > last:
        raise InputError(f"--from {first} is later than --to {last}.")
    applies = {package: question.repro.header.applies.get(package, "")}
    found = [
        release
        for release in releases.finals(package)
        if first <= release.version <= last
        and conditions.holds(applies, {package: str(release.version)})
    ]
    if not found:
        where = f" where the repro applies ({conditions.describe(applies)})" * bool(
            applies[package]
        )
        oldest = releases.OLDEST[package]
        raise InputError(f"No release of {package} from {oldest} on is in that span{where}.")
    yanked = {str(release.version): "yanked" for release in found if release.yanked}
    return [str(release.version) for release in found if not release.yanked], yanked


def _extras(question: Question, matrix: Matrix) -> tuple[str, ...]:
    """The user's packages, and the header's that do not merely make its own Ray work."""
    repro = question.repro
    usual = [package for needs in matrix.needs for package in needs.packages]
    known = {"ray", "torch", *map(releases.name_of, [*usual, *(repro.pins("bug") or ())])}
    own = [pin for pin in repro.script.dependencies if releases.name_of(pin) not in known]
    return (*own, *question.extras)


def _cell(question: Question, matrix: Matrix, number: str) -> Cell:
    held = question.ray or question.repro.reported("ray") or matrix.newest.ray
    ray = number if question.package == "ray" else held
    extras = _extras(question, matrix)
    entry = Entry(f"ray{ray}", ray, question.python, question.torch, extras=extras)
    if question.package == "ray":
        return releases.cell_for(matrix, entry)
    return releases.with_package(matrix, entry, question.package, number)


def _notes(
    package: str, spans: Sequence[Range], runs: dict[str, Run], skipped: dict[str, str]
) -> Iterator[str]:
    for before, after in pairwise(spans):
        old, new = runs[before.last], runs[after.first]
        edge = f"Between {before.last} and {after.first}"
        if old.python != new.python:
            yield f"{edge} Python also changed, from {old.python} to {new.python}; try --python."
        if old.torch != new.torch and package != "torch":
            yield f"{edge} Torch also changed, from {old.torch} to {new.torch}; try --torch."
        if gap := [r for r in skipped if Version(before.last) < Version(r) < Version(after.first)]:
            yield f"{edge} the edge is not exact: {', '.join(gap)} could not be run."
    if any(span.inferred for span in spans):
        yield (
            "Inferred releases lie between two runs that agree; a short change among them would "
            "be missed. --full runs every release."
        )


def answer(
    question: Question,
    matrix: Matrix,
    bench: temporary_envs.TemporaryEnvs,
    say: Callable[[str], None],
) -> Answer:
    numbers, skipped = _candidates(question)
    runs: dict[str, Run] = {}
    seen: dict[str, Outcome | None] = {}

    def measure(number: str) -> Run | str:
        try:
            cell = _cell(question, matrix, number)
            (result,) = bench.run([Task(question.repro, cell, "bug")]).results
        except SetupError as error:
            return str(error).partition("\n")[0]
        if not result.measured:
            return result.detail
        return Run(result.outcome, result.describe(), cell.python, cell.packages.get("torch"))

    hints = search.hints(question.repro, question.package, numbers)
    batch = numbers if question.full else search.first_look(numbers, hints)
    while batch:
        for number, found in threads.map_in_threads(bench.jobs, measure, batch):
            if isinstance(found, Run):
                runs[number], seen[number] = found, found.outcome
            else:
                skipped[number], seen[number] = found, None
            say(f"{question.package} {number}: {seen[number] or f'skipped: {found}'}")
        batch = search.next_look(numbers, seen)
    spans = tuple(
        Range(
            span[0],
            span[-1],
            outcome,
            run=tuple(number for number in span if number in runs),
            inferred=tuple(number for number in span if number not in seen),
        )
        for outcome, span in search.ranges(numbers, seen)
    )
    return Answer(
        repro=question.repro.slug,
        package=question.package,
        ranges=spans,
        runs={number: runs[number] for number in sorted(runs, key=Version)},
        skipped={number: skipped[number] for number in sorted(skipped, key=Version)},
        notes=tuple(_notes(question.package, spans, runs, skipped)),
    )
