"""A report as plain text that reads at 80 columns."""

import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rllib_repros import paths
from rllib_repros.console import WIDTH, wrap
from rllib_repros.results.reports import Report, Result

_COLUMN = 3
_COLUMNS_PER_BLOCK = 12
_LEGEND = {
    "x": "bug reproduced, fix proven",
    "ok": "no bug here, both pass",
    "-": "skipped",
    "!!": "unexpected",
    "??": "setup-error",
}


def _symbol(results: Sequence[Result]) -> str:
    outcomes = {result.outcome for result in results}
    if any(result.measured and not result.as_expected for result in results):
        return "!!"
    if "setup-error" in outcomes:
        return "??"
    if not outcomes:
        return ""
    return "x" if "reproduced" in outcomes else "ok" if "passed" in outcomes else "-"


def _grid(report: Report) -> Iterator[str]:
    squares = defaultdict(list)
    for result in report.results:
        squares[result.repro, result.cell].append(result)
    slugs = sorted({result.repro for result in report.results})
    names = list(report.cells)
    for start in range(0, len(names), _COLUMNS_PER_BLOCK):
        block = dict(enumerate(names[start : start + _COLUMNS_PER_BLOCK], start + 1))
        for number, name in block.items():
            cell = report.cells[name]
            parts = f"Ray {cell.ray or '-'}, Python {cell.python}, Torch {cell.torch or '-'}"
            yield wrap(f"{name:<19} {parts}, {cell.device}", f"{number:>3} ")
        room = min(max(map(len, slugs), default=0) + 1, WIDTH - _COLUMN * len(block))
        yield ""
        yield " " * room + "".join(f"{number:>{_COLUMN}}" for number in block)
        for slug in slugs:
            row = "".join(f"{_symbol(squares[slug, name]):>{_COLUMN}}" for name in block.values())
            if len(slug) > room:
                yield slug
            yield f"{slug if len(slug) <= room else '':<{room}}{row}".rstrip()
        yield ""
    shown = {_symbol(results) for results in squares.values()}
    entries = [
        f"{symbol} {text}".replace(" ", "\0") for symbol, text in _LEGEND.items() if symbol in shown
    ]
    yield wrap("   ".join(entries)).replace("\0", " ")


def rerun_command(result: Result, front: Sequence[str]) -> str:
    """`front` is the command and the options of the run. nox tells us when it is the front."""
    inside = Path(result.path).absolute().is_relative_to(paths.corpus())
    words = [*front, result.repro if inside else result.path, "--variant", result.variant]
    if front[0] == "matrix":
        words += ["--cell", result.cell, "--fresh"]
    if os.environ.get("RLLIB_REPROS_FRONT") == "nox":
        return shlex.join(["nox", "-s", words[0], "--", *words[1:]])
    return shlex.join(["rllib-repros", *words])


def next_step(result: Result) -> str:
    if result.outcome == "setup-error":
        return "Mend the cause above and run again. This says nothing about the repros."
    if result.flaky:
        return "Seed what is random, and wait for events instead of for time. The log has each run."
    if result.outcome == "timeout":
        return "Raise --timeout if it is only slow. If the hang is the bug, declare `hangs_after`."
    if result.outcome == "crashed":
        return "Read the end of the log. For a variant that needs more memory, raise --memory."
    if result.variant == "fixed":
        return "The fix does not work here. Mend fixed(); do not narrow `applies` to hide it."
    if result.outcome == "passed":
        return (
            f"Upstream may have fixed it. `rllib-repros bisect {result.path}` finds the release; "
            "end the signature's `when` there, and keep the file as a guard."
        )
    if result.outcome == "reproduced":
        return "A known failure showed outside its `when`: report a regression, or widen `when`."
    return "If this is the same bug in other words, add a signature. Otherwise mend bug()."


def explain_result(result: Result, front: Sequence[str]) -> str:
    """What was expected, what happened, and what to do. Paths and commands are never wrapped."""
    lines = [wrap(result.expected, "  expected: "), wrap(result.describe(), "  happened: ")]
    if result.log:
        lines.append(f"  log:      {result.log}")
    lines.append(f"  rerun:    {rerun_command(result, front)}")
    return "\n".join([*lines, wrap(next_step(result), "  next:     ")])


def _surprises(report: Report, front: Sequence[str]) -> Iterator[str]:
    causes = set()
    for result in report.results:
        if result.outcome == "setup-error":
            if (result.cell, result.detail) not in causes:
                causes.add((result.cell, result.detail))
                yield f"\n?? {result.cell}\n{explain_result(result, front)}"
        elif not result.as_expected:
            title = wrap(f"{result.repro} {result.variant}() in {result.cell}", "!! ")
            yield f"\n{title}\n{explain_result(result, front)}"


def _totals(report: Report) -> Iterator[str]:
    results = report.results
    no_gpu = dict.fromkeys(r.cell for r in results if r.outcome == "skipped" and "GPU" in r.detail)
    if no_gpu:
        yield wrap(f"Skipped {', '.join(no_gpu)}: this machine has no GPU.")
    if not any(result.measured or result.outcome == "setup-error" for result in results):
        reasons = list(
            dict.fromkeys(f"{r.repro} {r.detail}" for r in results if r.cell not in no_gpu)
        )
        yield wrap(f"Nothing ran. {'; '.join(reasons[:3])}")
    yield from (wrap(f"Warning: {warning}") for warning in report.warnings)
    counts = ", ".join(
        f"{n} {outcome}" for outcome, n in Counter(r.outcome for r in results).items()
    )
    unexpected = sum(result.measured and not result.as_expected for result in results)
    cached = sum(result.cached for result in results)
    yield wrap(f"{counts or 'No results'}. {unexpected} unexpected, {cached} cached.")


def render(report: Report, front: Sequence[str] = ("matrix",)) -> str:
    return "\n".join(["", *_grid(report), *_surprises(report, front), "", *_totals(report)])
