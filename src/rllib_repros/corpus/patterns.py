"""Search with a signature's regular expression, in bounded time."""

import re
from functools import lru_cache

import regex

MAX_SECONDS = 1.0
BACKTRACKING_ADVICE = "Avoid a repeat inside a repeat: write `[\\w ]+`, not `(\\w+ ?)+`."

# `re` takes such a brace as text, and `regex` as the start of its fuzzy matching.
_LITERAL_BRACE = re.compile(r"(\\N\{|\\.)|\{(?!\d*,?\d*\})", re.S)
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.S)
_REPEATED_GROUP = re.compile(r"\((?:\?:|\?P<\w+>)?([^()]*)\)(?:[*+](?!\+)|\{\d+,\})")
_ITEM = re.compile(r"(.)([*+?]|\{[\d,]+\})?\??", re.S)


class SlowPatternError(Exception):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"match = {pattern!r} took over {MAX_SECONDS:g} s on this error. {BACKTRACKING_ADVICE}"
        )


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(_LITERAL_BRACE.sub(lambda found: found[1] or r"\{", pattern))


def search(pattern: str, text: str) -> bool:
    """Whether the pattern is in the text. Raises SlowPatternError if that takes too long."""
    try:
        return _compiled(pattern).search(text, timeout=MAX_SECONDS, concurrent=True) is not None
    except TimeoutError:
        raise SlowPatternError(pattern) from None


def is_found(pattern: str, text: str) -> bool:
    """Like `search`, but a search that takes too long finds nothing."""
    try:
        return search(pattern, text)
    except SlowPatternError:
        return False


def _splits_in_many_ways(alternative: str) -> bool:
    """Whether text can be divided between two rounds of this alternative at many places."""
    items = _ITEM.findall(alternative)
    if any(item == "." and count in ("*", "+") for item, count in items):
        return True
    required = [count for _, count in items if count not in ("*", "?")]
    if required:
        return required == ["+"]
    return any(count == "*" for _, count in items)


def can_backtrack(pattern: str) -> bool:
    """Whether the pattern repeats a repeat, which takes exponential time on a near miss."""
    for group in _REPEATED_GROUP.findall(_ESCAPE_OR_CLASS.sub("x", pattern)):
        if any(map(_splits_in_many_ways, group.split("|"))):
            return True
    return False
