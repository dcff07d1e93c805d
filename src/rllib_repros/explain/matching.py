"""Rank repros for a pasted error. One rule, `weigh`, serves them all.

`site/assets/search.js` does the same in the browser, and a test holds the two together.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Literal

from rllib_repros.corpus import pattern_words, patterns
from rllib_repros.corpus.repro import Repro
from rllib_repros.errors import InputError
from rllib_repros.explain import clues, keywords
from rllib_repros.explain.clues import Clue
from rllib_repros.results import tracebacks
from rllib_repros.results.measurements import Measurements
from rllib_repros.results.observation import Link

MAX_DESCRIPTION = 2000
MAX_MATCHES = 5
STOCK_WEIGHT = 0.25
_CAUSE_PENALTY = 1
# A match is shown beside the best one if it has this share of its score.
MIN_SHARE_OF_BEST_SCORE = 0.7

# `generic` is a message that fits, but that many other mistakes give too. It is no match.
Confidence = Literal["strong", "possible", "words", "generic"]


@dataclass(frozen=True)
class Match:
    repro: Repro
    score: float
    confidence: Confidence
    why: str


@dataclass(frozen=True)
class Answer:
    """`error` is the last one that the text holds."""

    matches: list[Match]
    error: Link | None = None
    generic: bool = False


@cache
def _vocabulary(pattern: str) -> frozenset[str]:
    return frozenset().union(*pattern_words.of(pattern))


def _in_order(wording: Sequence[str], said: Sequence[str]) -> tuple[float, int]:
    """Return the weighted share of a wording that a message has in order, and its specific words.

    This is the longest common subsequence, in which a stock word counts for less.
    """
    best = [(0.0, 0)] * (len(said) + 1)
    total = 0.0
    for word in wording:
        specific = word not in pattern_words.STOCK
        weight = 1.0 if specific else STOCK_WEIGHT
        total += weight
        row = [(0.0, 0)]
        for number, other in enumerate(said):
            taken = (best[number][0] + weight, best[number][1] + int(specific))
            row.append(max(row[-1], best[number + 1], taken if word == other else (0.0, 0)))
        best = row
    return (best[-1][0] / total if total else 0.0), best[-1][1]


@lru_cache(maxsize=16)
def _said(message: str) -> tuple[list[str], frozenset[str]]:
    said = pattern_words.words(message)
    return said, frozenset(said)


def _fit(pattern: str, message: str) -> tuple[float, int]:
    said, distinct = _said(message)
    vocabulary = _vocabulary(pattern)
    share, specific = 0.0, 0
    said = [] if vocabulary.isdisjoint(distinct) else [word for word in said if word in vocabulary]
    if said:
        share, specific = max(_in_order(wording, said) for wording in pattern_words.of(pattern))
    if patterns.search(pattern, message):
        return 1.0, specific
    # One word is no wording: `KeyError: 'advantages'` is not `'no advantages left'`.
    return (share, specific) if len(said) > 1 else (0.0, 0)


@dataclass(frozen=True)
class _Evidence:
    share: float  # of the clue's wording, in the message
    specific: int  # words among those that are not stock words
    at_frame: bool
    common: int  # frames shared with the measured traceback
    overlap: float  # those, as a share of the frames of both


def _evidence(clue: Clue, link: Link) -> _Evidence | None:
    """Measure how far an error fits a clue. Return None if the message is a different one."""
    first_line, _, more = link.message.partition("\n")
    share, specific = _fit(clue.pattern, first_line)
    whole = _fit(clue.pattern, link.message) if more and share < 1 else (share, specific)
    if not (share or whole[0]):
        return None
    at_frame = bool(clue.where) and any(clues.is_at(clue.where, f) for f in link.frames)
    # Later lines may be anything that the log went on with, so they must say more.
    if whole[0] > share and (whole[1] >= 3 or (at_frame and whole[0] == 1)):
        share, specific = whole
    near = (share >= 0.7 and specific >= 3) or (at_frame and share >= 0.6 and specific >= 2)
    if share < 1 and not near:
        return None
    trail = {clues.place(frame) for frame in link.frames[-clues.COMPARED_FRAMES :]}
    common = len(trail & clue.trail)
    overlap = common / len(trail | clue.trail) if common else 0.0
    return _Evidence(share, specific, at_frame, common, overlap)


def _confidence(clue: Clue, link: Link, found: _Evidence) -> Confidence | None:
    """Rate a match. A generic message needs matching frames."""
    if not found.at_frame:
        in_ray = any(tracebacks.IN_RAY.search(frame.file) for frame in link.frames)
        if link.frames and clue.through_ray and not in_ray and not found.common:
            return None
        if found.specific < 2 and (clue.is_cause or not link.type):
            return None
        if not found.specific and (clue.where or found.overlap < 0.3):
            return None if link.frames else "generic"
    pinned = found.at_frame and (found.specific > 0 or found.overlap >= 0.5)
    strong = found.share == 1 and not clue.is_cause and (pinned or found.specific >= 3)
    return "strong" if strong else "possible"


def _why(clue: Clue, link: Link, found: _Evidence) -> str:
    part = "the message" if found.share == 1 else "most of the message"
    whose = "an error behind this failure" if clue.is_cause else "this failure"
    reasons = [f"The {link.type or 'text'} has {part} of {whose}."]
    if clue.where and link.frames:
        verb = "passes through" if found.at_frame else "does not show the frame"
        reasons.append(f"It {verb} {clue.where}.")
    if found.common:
        reasons.append(f"Frames in common with the measured traceback: {found.common}.")
    return " ".join(reasons)


def weigh(clue: Clue, link: Link) -> Match | None:
    """How well one link of a pasted error fits a clue of the same class, or of no stated class."""
    found = _evidence(clue, link)
    level = found and _confidence(clue, link, found)
    if not (found and level):
        return None
    frame_score = 1 if found.at_frame else 0
    score = 2 * (found.share + frame_score + found.overlap) + min(found.specific, 6) / 3
    if level == "generic":
        score = 0.0
    elif clue.is_cause:
        score -= _CAUSE_PENALTY
    return Match(clue.repro, score, level, _why(clue, link, found))


def _ranked(matches: Iterable[Match]) -> list[Match]:
    """Sort by score. Among equals a defect comes first, as it needs no mistake of the user's."""
    ranked = sorted(
        matches, key=lambda m: (-round(m.score, 3), m.repro.header.kind != "defect", m.repro.slug)
    )
    close = [
        m
        for m in ranked
        if m.confidence == "strong" or m.score >= MIN_SHARE_OF_BEST_SCORE * ranked[0].score
    ]
    return close[:MAX_MATCHES]


class Index:
    def __init__(self, repros: Sequence[Repro], measurements: Measurements) -> None:
        self.repros = repros
        self.types = clues.types(repros)
        self.clues = lru_cache(maxsize=256)(partial(clues.collect, repros, measurements))
        # Each pattern that ran out of time, with its repro. It is not tried on further errors.
        self.slow_patterns: dict[str, Repro] = {}
        # A log repeats its errors, often thousands of times.
        self._weighed = lru_cache(maxsize=256)(self._weigh)

    def _weigh(self, link: Link) -> list[Match]:
        matches = []
        for clue in self.clues(link.type):
            if clue.pattern in self.slow_patterns:
                continue
            try:
                if match := weigh(clue, link):
                    matches.append(match)
            except patterns.SlowPatternError:
                self.slow_patterns[clue.pattern] = clue.repro
        return matches

    def _by_words(self, text: str) -> Iterator[Match]:
        index = [keywords.weights(repro) for repro in self.repros]
        for repro, entry, score in zip(
            self.repros, index, keywords.scores(text, index), strict=True
        ):
            if score:
                said = dict.fromkeys(keywords.TERM.findall(text.lower()))
                shared = [word for word in said if entry.keys() & keywords.terms(word)]
                why = f"Matching words: {', '.join(shared)}."
                yield Match(
                    repro,
                    score * (1 if repro.silent else keywords.NON_SILENT_PENALTY),
                    "words",
                    why,
                )

    def explain(self, blocks: Iterable[str]) -> Answer:
        start = ""

        def remembered() -> Iterator[str]:
            nonlocal start
            for block in blocks:
                if len(start) <= MAX_DESCRIPTION:
                    start = f"{start}\n{block}".lstrip()
                yield block

        best: dict[str, Match] = {}

        def consider(link: Link) -> None:
            for match in self._weighed(link):
                if match.score > best.setdefault(match.repro.slug, match).score:
                    best[match.repro.slug] = match

        last = None
        for last in tracebacks.parse(remembered(), self.types):
            consider(last)
        if not start:
            raise InputError("The input is empty. Give a traceback, a log or a few words.")
        if last is None and len(start) <= MAX_DESCRIPTION:
            consider(Link("", " ".join(start.split())))
            if not best:
                return Answer(_ranked(self._by_words(start)))
        found = [match for match in best.values() if match.confidence != "generic"]
        return Answer(_ranked(found), last, generic=len(found) < len(best))
