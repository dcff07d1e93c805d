"""Describe an exception as data: one link for it, each of its causes and what Ray wrapped."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from typing import Any

_MAX_LINKS = 32
_MAX_TEXT = 40_000
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FRAME = re.compile(r'^ *File "(?P<file>.+)", line (?P<line>\d+),? in (?P<function>.+)$', re.M)
_BETWEEN_LINKS = re.compile(r"^(?:The above exception was|During handling of the above).*$", re.M)
_ERROR_LINE = re.compile(r"^(?P<type>[A-Za-z_][\w.<>]*)(?:: (?P<message>.*)|$)", re.M | re.S)


def _clip(text: str) -> str:
    # A lone surrogate is not valid in JSON.
    text = COLOUR.sub("", text).encode(errors="replace").decode()
    half = _MAX_TEXT // 2
    return text if len(text) <= _MAX_TEXT else f"{text[:half]}\n[...]\n{text[-half:]}"


def _message(error: BaseException) -> str:
    try:
        return _clip(str(error))
    except Exception:
        return "<unprintable>"


def frames_in(text: str) -> list[dict[str, Any]]:
    """The frames of a formatted traceback or of a `faulthandler` dump, in the text's order."""
    return [{**found.groupdict(), "line": int(found["line"])} for found in _FRAME.finditer(text)]


def remote_links(text: str) -> list[dict[str, Any]]:
    """Pickling drops frames and causes; Ray keeps them only as a formatted traceback."""
    links = []
    for part in reversed(_BETWEEN_LINKS.split(_clip(text))):
        frames = list(_FRAME.finditer(part))
        found = _ERROR_LINE.search(part, frames[-1].end()) if frames else None
        if found:
            module, _, name = found["type"].rpartition(".")
            message = (found["message"] or "").strip()
            links.append(
                {"type": name, "module": module, "message": message, "frames": frames_in(part)}
            )
    return links


def _link(error: BaseException) -> dict[str, Any]:
    frames = [
        {"file": frame.f_code.co_filename, "line": line, "function": frame.f_code.co_name}
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    kind = type(error)
    return {
        "type": kind.__name__,
        "module": kind.__module__,
        "message": _message(error),
        "frames": frames[-200:],
    }


def _links(error: BaseException, seen: set[int]) -> Iterator[dict[str, Any]]:
    if id(error) in seen or len(seen) >= _MAX_LINKS:
        return
    seen.add(id(error))
    yield _link(error)
    ancestry = {(kind.__module__, kind.__name__) for kind in type(error).__mro__}
    inner: list[object] = []
    if ("ray.exceptions", "RayTaskError") in ancestry:
        remote = remote_links(vars(error).get("traceback_str") or _message(error))
        cause = vars(error).get("cause")
        if isinstance(cause, BaseException):
            frames = remote[0]["frames"] if remote else []
            yield {**_link(cause), "frames": frames}
            # Where Ray could not pickle the cause, only the text still names its class.
            if remote and remote[0]["type"] == type(cause).__name__:
                del remote[0]
        yield from remote
    elif ("ray.exceptions", "RayActorError") in ancestry:
        yield from remote_links(_message(error))
        inner += error.args
    elif any(name == "BaseExceptionGroup" for _, name in ancestry):
        inner += getattr(error, "exceptions", ())
    inner.append(error.__cause__ or (None if error.__suppress_context__ else error.__context__))
    for other in inner:
        if isinstance(other, BaseException):
            yield from _links(other, seen)


def describe(error: BaseException, origin: str) -> dict[str, Any]:
    try:
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    except Exception:
        text = f"{type(error).__name__}: {_message(error)}"
    return {"origin": origin, "links": list(_links(error, set())), "text": _clip(text)}
