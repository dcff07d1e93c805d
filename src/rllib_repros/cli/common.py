"""Arguments that several commands share, and how a command ends."""

import math
import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from rllib_repros import storage
from rllib_repros.errors import InputError, Status


def _positive(value: float | None) -> float | None:
    if value is not None and not (value > 0 and math.isfinite(value)):
        raise typer.BadParameter("must be a number above 0")
    return value


def _writable(value: str | None) -> str | None:
    """Fail before the work is done, not after."""
    if value not in (None, "-"):
        path = Path(value or ".").absolute()
        nearest = next(place for place in (path, *path.parents) if place.exists())
        if (
            path.is_dir()
            or (nearest != path and not nearest.is_dir())
            or not os.access(nearest, os.W_OK)
        ):
            raise InputError(f"{value!r} is not a file that can be written.")
    return value


Repros = Annotated[
    list[str] | None,
    typer.Argument(metavar="[REPRO]...", help="Slugs, topics or paths. Default: all."),
]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", help="Only repros with this tag, such as founding.")
]
Json = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE", callback=_writable, help="Write JSON; - is stdout."),
]
Markdown = Annotated[
    str | None, typer.Option(metavar="FILE", callback=_writable, help="Write a Markdown report.")
]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", callback=_positive, help="Per variant. Default: 120."),
]
Memory = Annotated[
    float | None,
    typer.Option(metavar="GIB", callback=_positive, help="Per variant. Default: 2.25 on CPU."),
]
Jobs = Annotated[
    int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Variants to run at once.")
]
TorchIndex = Annotated[
    str | None,
    typer.Option(
        metavar="cpu|URL",
        envvar="RLLIB_REPROS_TORCH_INDEX",
        help="Take Torch for CPU cells from PyTorch's much smaller CPU builds, or a mirror.",
    ),
]

# More jobs are faster on more cores, but each may take over 3 GB.
DEFAULT_JOBS = min(2, os.cpu_count() or 1)


def finish(text: str, document: object, json: str | None, status: int = Status.OK) -> NoReturn:
    """Print the report and write the JSON, which has standard output to itself with `-`."""
    print(text, file=sys.stderr if json == "-" else sys.stdout, flush=True)
    if json is not None:
        data = storage.as_json(document)
        if json == "-":
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        else:
            storage.write(Path(json), data)
    raise typer.Exit(int(status))
