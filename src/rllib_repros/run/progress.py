"""The interface through which a run reports its progress."""

from rllib_repros.results.reports import Result


class Progress:
    """Hears how a run goes. This one says nothing."""

    def note(self, text: str) -> None:
        pass

    def planned(self, count: int) -> None:
        pass

    def finished(self, result: Result) -> None:
        pass
