"""Judge an observation by a header and a cell's facts. Everything here is pure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from rllib_repros.corpus import conditions, patterns
from rllib_repros.corpus.conditions import Facts
from rllib_repros.corpus.headers import Header, Signature, Variant
from rllib_repros.results.observation import Error, Frame, Link, Observation

Outcome = Literal[
    "reproduced", "passed", "other-error", "timeout", "crashed", "skipped", "setup-error"
]

# How long the main thread gets to raise an error of its own, which may be the declared one.
_PATIENCE_SECONDS = {"thread": 1.0, "actor": 15.0}
_ORIGINS = {"main": "", "thread": "a background thread died", "actor": "an actor died"}


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    as_expected: bool
    link: Link | None = None
    error: Error | None = None
    signature: Signature | None = None
    detail: str = ""


def is_at(where: str, frame: Frame) -> bool:
    file, _, function = where.partition(":")
    path = "/" + frame.file.replace("\\", "/")
    # Cython qualifies its function names.
    named = not function or f".{frame.function}".endswith(f".{function}")
    return named and path.endswith("/" + file.lstrip("/"))


def matches(signature: Signature, link: Link) -> bool:
    where = signature.where
    return (
        signature.raises in (link.type, f"{link.module}.{link.type}")
        and (where is None or any(is_at(where, frame) for frame in link.frames))
        and patterns.search(signature.match or "", link.message)
    )


def expected(header: Header, variant: Variant, facts: Facts) -> list[Signature]:
    """Return the signatures that the variant should show here. With none, it should pass."""
    if variant == "fixed":
        return []
    return [signature for signature in header.failure if conditions.holds(signature.when, facts)]


def describe_expected(header: Header, variant: Variant, facts: Facts) -> str:
    return " or ".join(s.describe() for s in expected(header, variant, facts)) or "a pass"


def _is_stuck(signature: Signature, stack: Iterable[Frame]) -> bool:
    if not (signature.hangs_after and signature.where):
        return False
    return any(is_at(signature.where, f) and f.seconds >= signature.hangs_after for f in stack)


def _reproductions(signature: Signature, as_expected: bool, seen: Observation) -> Iterator[Verdict]:
    if seen.end == "stopped" and _is_stuck(signature, seen.stack):
        yield Verdict("reproduced", as_expected, signature=signature, detail=signature.describe())
    for error in seen.errors:
        for link in error.links:
            if matches(signature, link):
                yield Verdict("reproduced", as_expected, link, error, signature)


def _stuck_at(stack: tuple[Frame, ...]) -> str:
    places = [f"{f.file.rpartition('/')[2]}:{f.line} in {f.function}" for f in stack]
    if len(places) > 4:
        places[1:-3] = ["..."]
    return "stuck at " + " > ".join(places) if places else "its stack could not be read"


def judge(header: Header, variant: Variant, facts: Facts, seen: Observation) -> Verdict:
    wanted = expected(header, variant, facts)
    found: list[Verdict] = []
    slow_pattern = ""
    for signature in header.failure:
        try:
            found += _reproductions(signature, signature in wanted, seen)
        except patterns.SlowPatternError as error:
            slow_pattern = str(error)
    if found:
        return max(found, key=lambda verdict: verdict.as_expected)
    if seen.errors:
        # What fails in the background first is the cause of whatever follows.
        first = seen.errors[0]
        detail = slow_pattern or _ORIGINS[first.origin]
        return Verdict("other-error", False, first.links[0], first, detail=detail)
    if seen.end == "returned":
        return Verdict("passed", not wanted)
    if seen.end == "died":
        return Verdict("crashed", False, detail=seen.detail)
    return Verdict("timeout", False, detail=_stuck_at(seen.stack))


def patience(header: Header, variant: Variant, facts: Facts, so_far: Observation) -> float | None:
    """Return how many more seconds to let a running variant go on, or None for its timeout."""
    verdict = judge(header, variant, facts, so_far)
    if verdict.outcome == "reproduced" and (verdict.as_expected or not so_far.errors):
        return 0.0
    waits = [_PATIENCE_SECONDS[error.origin] for error in so_far.errors if error.origin != "main"]
    return min(waits, default=None)
