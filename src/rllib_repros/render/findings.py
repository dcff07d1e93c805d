"""What `check` prints."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rllib_repros.console import wrap
from rllib_repros.render.repro_text import count

if TYPE_CHECKING:
    from rllib_repros.authoring.rules import Checked


def render(checked: Sequence["Checked"]) -> str:
    """`path:line: message`, which editors and CI turn into links."""
    lines = [
        f"{file.path}{f':{problem.line}' if problem.line else ''}: {problem.message}"
        for file in checked
        for problem in file.problems
    ]
    total = f"{count(len(checked), 'repro')} checked, {count(len(lines), 'problem')}."
    if unmeasured := [file.repro for file in checked if not file.measured and not file.problems]:
        more = f" and {len(unmeasured) - 5} more" if len(unmeasured) > 5 else ""
        lines.append(wrap(f"Not measured yet, which is fine: {', '.join(unmeasured[:5])}{more}."))
    return "\n".join([*lines, total])
