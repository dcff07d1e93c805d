"""The log files of variants and of failed cells."""

from pathlib import Path

from rllib_repros import paths
from rllib_repros.results.observation import Observation
from rllib_repros.run.plan import Task


def of_task(task: Task) -> Path:
    return paths.cache() / "logs" / task.cell.id / f"{task.repro.slug}.{task.variant}.log"


def of_cell(cell_id: str) -> Path:
    return paths.cache() / "logs" / cell_id / "cell.setup.log"


def describe(title: str, seen: Observation) -> str:
    """Return one run's part of a log: its output, its errors and how it ended."""
    errors = [f"--- error ({error.origin})\n{error.text}" for error in seen.errors]
    ending = f"--- {seen.end} after {seen.seconds} s\n{seen.detail}"
    return "\n".join([f"=== {title}", seen.output, *errors, ending, ""])
