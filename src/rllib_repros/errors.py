"""The errors that end a command, and the exit statuses."""

import difflib
import re
from collections.abc import Iterable
from enum import IntEnum


class Status(IntEnum):
    OK = 0
    UNEXPECTED = 1
    BAD_INPUT = 2
    UNMEASURED = 3


# What to say of input that overflows a parser's stack.
TOO_DEEP = "it is nested too deeply; up to 100 levels are supported"

_CREDENTIALS = re.compile(r"(?<=://)(?:[^\s/]+|[^\s/:]*:\S*)@")
_QUERY = re.compile(r"(https?://[^\s?]+\?)[^\s`'\")]+")


def redact(text: str) -> str:
    """Hide the user, the password and the query of each address, any of which may be a secret."""
    return _QUERY.sub(r"\1****", _CREDENTIALS.sub("****@", text))


class _RedactedError(Exception):
    """An error whose message may end up in a log, a report or a public issue."""

    def __init__(self, *parts: object) -> None:
        super().__init__(*(redact(str(part)) for part in parts))


class InputError(_RedactedError):
    """The user gave something that cannot be used. The message names the cause."""


class SetupError(_RedactedError):
    """Something could not be measured, through no fault of a repro."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a name that is not known, with the nearest names that are."""
    names = sorted(known)
    near = difflib.get_close_matches(name, names, n=3, cutoff=0.6)
    if not near and name:
        near = [other for other in names if name in other][:3]
    if not near:
        near = difflib.get_close_matches(name, names, n=1, cutoff=0)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return InputError(f"Unknown {what} {name!r}.{hint}")
