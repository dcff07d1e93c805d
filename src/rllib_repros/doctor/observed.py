"""What the examination inside the user's environment reports."""

from typing import Literal

import msgspec

Level = Literal["error", "warning"]


class Place(msgspec.Struct, frozen=True):
    """A notebook's cell is the path `NOTEBOOK#NUMBER`."""

    path: str
    line: int


class RawFinding(msgspec.Struct, frozen=True):
    check: str
    level: Level
    path: str
    line: int
    message: str
    repro: str | None


class Composite(msgspec.Struct, frozen=True):
    """A setting's value that is no number or string."""

    kind: Literal["list", "dict", "named"]
    size: int = 0
    name: str = ""


class Observed(msgspec.Struct, frozen=True):
    stage: str = "Starting Python"
    is_done: bool = False
    # Every part that can be examined on this Ray has been.
    is_whole: bool = False
    findings: list[RawFinding] = []
    checked: list[str] = []
    not_checked: list[str] = []
    # The error behind the last finding, or behind `ending`.
    traceback: str = ""

    # These say why the script gave nothing to examine, or the examination could not go on.
    ending: str = ""
    ended_at: Place | None = None
    stack: str = ""
    shows_output: bool = False

    # These describe the set-up, also for the rules of `reaches`.
    algorithm: str | None = None
    built_at: Place | None = None
    env: str | None = None
    settings: dict[str, bool | int | float | str | Composite | None] = {}
    given: list[str] = []
    words: list[str] = []
    seen: dict[str, bool] = {}
