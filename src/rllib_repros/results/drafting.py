"""Draft the signature of an error, for `new` and for the watch's header edits."""

import re
from collections.abc import Iterable

from rllib_repros.corpus.headers import Signature
from rllib_repros.errors import InputError
from rllib_repros.results import tracebacks
from rllib_repros.results.observation import Link

_WRAPPERS = {"RayTaskError", "RayActorError", "ActorDiedError", "TuneError"}
_MAX_MATCH = 80
# What differs from one user to the next: brackets with their contents, paths, ids and numbers.
_VARYING = re.compile(
    r"<[^<>]* at 0x\w+>|[(\[{][^()\[\]{}]*\d[^()\[\]{}]*[)\]}]+|\S*[/\\]\S+[/\\]\S*"
    r"|\b0x\w+|\b[0-9a-f]{16,}\b|(?<![\w.])-?\d[\d.]*(?:e-?\d+)?\b"
)


def _pattern(message: str) -> str:
    """The first line's constant parts, up to a length that still reads."""
    line = message.partition("\n")[0].strip()
    if not line:
        return "^$"
    kept: list[str] = []
    for part in _VARYING.split(line):
        room = _MAX_MATCH - sum(map(len, kept))
        if re.search(r"[A-Za-z]", part):
            kept.append(part if len(part) <= room else part[:room].rpartition(" ")[0])
        if len(part) > room:
            break
    escaped = (re.sub(r"([\\.^$*+?()\[\]{}|])", r"\\\1", part.strip()) for part in kept)
    return ".*".join(filter(None, escaped)) or r"^\W*\d"


def _root(links: Iterable[Link]) -> Link | None:
    """The last error that is no wrapper; one with frames in Ray, if there is any."""
    best, best_rank = None, (False, False)
    for link in links:
        wrapper = link.type in _WRAPPERS or link.message.startswith("ray::")
        rank = (not wrapper, any(tracebacks.IN_RAY.search(frame.file) for frame in link.frames))
        if rank >= best_rank:
            best, best_rank = link, rank
    return best


def draft(blocks: Iterable[str]) -> Signature:
    link = _root(tracebacks.parse(blocks))
    if link is None:
        raise InputError("The traceback holds no error. Its last line should be `SomeError: ...`.")
    upstream = [f for f in link.frames if tracebacks.IN_RAY.search(f.file)] or [
        f for f in link.frames if "-packages/" in f.file
    ]
    where = None
    if upstream:
        frame = upstream[-1]
        where = f"{frame.file.rpartition('/')[2]}:{frame.function}".rstrip(":").replace("*", "_")
    return Signature(raises=link.type, match=_pattern(link.message), where=where)
