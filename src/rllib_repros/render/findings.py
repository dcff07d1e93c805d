"""What `check` prints."""

from collections.abc import Sequence

from rllib_repros.authoring.check import Checked
from rllib_repros.authoring.rules import Problem
from rllib_repros.console import count, join, wrap

_MAX_NAMED = 5


def _line(file: Checked, problem: Problem, label: str = "") -> str:
    """Return `path:line: message`, which editors and CI turn into a link."""
    place = f"{file.path}:{problem.line}" if problem.line else file.path
    return f"{place}: {label}{problem.message}"


def render(checked: Sequence[Checked]) -> str:
    problems, warnings, unmeasured = [], [], []
    for file in checked:
        problems += [_line(file, problem) for problem in file.problems]
        warnings += [_line(file, problem, "warning: ") for problem in file.warnings]
        if not file.measured and not file.problems:
            unmeasured.append(file.repro)
    lines = [*problems, *warnings]
    if unmeasured:
        names = ", ".join(unmeasured[:_MAX_NAMED])
        if len(unmeasured) > _MAX_NAMED:
            names += f" and {len(unmeasured) - _MAX_NAMED} more"
        lines.append(wrap(f"Not measured yet, which is fine: {names}."))
    lines.append(f"{count(len(checked), 'repro')} checked, {count(len(problems), 'problem')}.")
    if warnings:
        lines.append(f"{count(len(warnings), 'warning')}, which --strict counts as problems.")
    return join(lines)
