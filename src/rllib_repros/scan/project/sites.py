"""Places in a project, as reports and baselines spell them."""

import os
from functools import cache
from pathlib import Path

import msgspec


class Site(msgspec.Struct, frozen=True, order=True, gc=False):
    """A line of a file. In a notebook, lines count from the start of their cell."""

    path: str
    cell: int
    line: int


class Unreadable(msgspec.Struct, frozen=True):
    path: str
    message: str
    accepted: bool = False


def absolute(path: Path) -> Path:
    """Return a path that starts with the working folder if it leads there, also through a link."""
    place, here = Path(os.path.abspath(path)), Path.cwd()
    if not place.is_relative_to(here):
        for folder in reversed((place, *place.parents)):
            if (real := Path(os.path.realpath(folder))).is_relative_to(here):
                return real / place.relative_to(folder)
    return place


def shown(path: Path) -> str:
    """Return a path's spelling, which is the same on every system."""
    return _shown_from(os.getcwd(), path)


@cache
def _shown_from(working_folder: str, path: Path) -> str:
    is_below = path.is_relative_to(working_folder)
    text = (path.relative_to(working_folder) if is_below else path).as_posix()
    # A file's name need not be valid UTF-8.
    return os.fsencode(text).decode(errors="backslashreplace")


def folders_up(place: Path) -> list[Path]:
    """Return the folder of a path and those above it, up to a repository's top."""
    found = []
    for folder in (place, *place.parents) if os.path.isdir(place) else place.parents:
        found.append(folder)
        if os.path.exists(folder / ".git"):
            break
    return found
