"""Find where an outcome changes along a list of releases. Everything here is pure."""

from collections.abc import Container, Hashable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import TypeVar

from packaging.version import Version

from rllib_repros.corpus import conditions
from rllib_repros.corpus.repro import Repro

T = TypeVar("T", bound=Hashable)

# Outcomes by release. None marks a release that could not be measured.
Seen = Mapping[str, T | None]

STRIDE = 8


def hints(repro: Repro, package: str, releases: Sequence[str]) -> list[str]:
    """The reporter's release, and those on both sides of each change that the header expects."""
    whens = [signature.when for signature in repro.header.failure if package in signature.when]

    def expected(release: str) -> list[bool]:
        return [conditions.holds({package: when[package]}, {package: release}) for when in whens]

    hinted = {repro.reported(package)}
    for before, after in pairwise(releases):
        if expected(before) != expected(after):
            hinted |= {before, after}
    return [release for release in releases if release in hinted]


def first_look(releases: Sequence[str], hinted: Container[str], stride: int = STRIDE) -> list[str]:
    """Both ends, the hints, and enough in between that no `stride` releases in a row go unseen."""
    chosen: list[str] = []
    gap = stride
    for release in releases:
        gap += 1
        if gap >= stride or release in hinted or release == releases[-1]:
            chosen.append(release)
            gap = 0
    return chosen


def _middle(between: Sequence[str]) -> str:
    """Nearly all changes come with an x.y.0 release, so those are tried before any patch."""
    firsts = [release for release in between if Version(release).micro == 0]
    # Among patches alone, the last is the one most likely to settle the edge.
    return firsts[len(firsts) // 2] if firsts else between[-1]


def next_look(releases: Sequence[str], seen: Seen[T]) -> list[str]:
    """A release in each gap whose ends disagree, and beside each end that was unmeasurable."""
    known = [number for number, release in enumerate(releases) if seen.get(release) is not None]
    chosen = []
    for left, right in pairwise([-1, *known, len(releases)]):
        between = [release for release in releases[left + 1 : right] if release not in seen]
        if not between:
            continue
        if left < 0:
            chosen.append(between[0])
        elif right == len(releases):
            chosen.append(between[-1])
        elif seen[releases[left]] != seen[releases[right]]:
            chosen.append(_middle(between))
    return chosen


def sides(releases: Sequence[str], seen: Seen[T]) -> list[str]:
    """Return the measured releases on both sides of each change of outcome."""
    measured = [release for release in releases if seen.get(release) is not None]
    found = []
    for before, after in pairwise(measured):
        if seen[before] != seen[after]:
            found += [before, after]
    return list(dict.fromkeys(found))


def ranges(releases: Sequence[str], seen: Seen[T]) -> list[tuple[T, list[str]]]:
    """Each outcome with the releases from its first sighting to its last, oldest first."""
    known = []
    for number, release in enumerate(releases):
        if (found := seen.get(release)) is not None:
            known.append((number, found))
    spans = []
    for outcome, group in groupby(known, key=lambda pair: pair[1]):
        numbers = [number for number, _ in group]
        spans.append((outcome, list(releases[numbers[0] : numbers[-1] + 1])))
    return spans
