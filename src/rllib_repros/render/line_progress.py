"""Print a run's progress, a line for each variant."""

from rllib_repros import console
from rllib_repros.console import say, wrap
from rllib_repros.results.reports import Result
from rllib_repros.run.progress import Progress


class LineProgress(Progress):
    """One line per variant, which suits both a terminal and a CI log."""

    def __init__(self) -> None:
        self._total = self._done = 0

    def note(self, text: str) -> None:
        say(wrap(text))

    def planned(self, count: int) -> None:
        self._total, self._done = count, 0
        if count:
            say(f"Running {console.count(count, 'variant')}.")

    def finished(self, result: Result) -> None:
        self._done += 1
        count = f"[{self._done:>{len(str(self._total))}}/{self._total}]"
        mark = "" if result.as_expected else " !!"
        say(f"{count} {result.cell} {result.repro} {result.variant}: {result.outcome}{mark}")
