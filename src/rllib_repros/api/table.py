"""The history's file: a sorted tree of names, of which a look-up parses only a few modules.

The first line lists the releases. Each further line has a name, indented by its depth, then these
fields after tabs: kind, releases, link, flags, advice and label. No releases means those of the
name above it, and a span with no end runs to the newest release. So a new release changes only the
lines of the names that it changes. A name whose facts changed has several lines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import cast

from rllib_repros.api.facts import Fact, Facts, Kind, Place, State


@dataclass(slots=True)
class NameEntry:
    """A name in all releases. A set of releases is an integer, with a bit for each."""

    facts: dict[Fact, int] = field(default_factory=dict)
    inside: dict[str, "NameEntry"] = field(default_factory=dict)
    releases: int = 0

    def add(self, fact: Fact, releases: int) -> None:
        self.facts[fact] = self.facts.get(fact, 0) | releases
        self.releases |= releases

    def child(self, name: str) -> "NameEntry":
        """Return the entry of a name inside this one, and make it if there is none."""
        if name not in self.inside:
            self.inside[name] = NameEntry()
        return self.inside[name]

    def at(self, release: int) -> Fact | None:
        for fact, releases in self.facts.items():
            if releases & release:
                return fact
        return None

    def walk(self, place: Place) -> Iterator[tuple[Place, "NameEntry"]]:
        yield place, self
        for name, entry in self.inside.items():
            yield from entry.walk((*place, name))


def _short_link(link: str, name: str) -> str:
    """Leave out what most links repeat: `ray.rllib` at the start, and the name at the end."""
    if link.endswith(f".{name}"):
        link = link.removesuffix(name)
    return link.removeprefix("ray.rllib") if link.startswith("ray.rllib.") else link


def _whole_link(link: str, name: str) -> str:
    if link.startswith("."):
        link = f"ray.rllib{link}"
    return link + name if link.endswith(".") else link


class Table:
    def __init__(self, text: str) -> None:
        self.text = text
        self.releases = text[: text.index("\n")].split()[1:]
        self.bits = {ray: 1 << number for number, ray in enumerate(self.releases)}
        self._modules: dict[str, NameEntry] = {}
        self._spans: dict[str, int] = {}

    @cached_property
    def blocks(self) -> dict[str, str]:
        """The lines of each module, by its name."""
        found: dict[str, str] = {}
        for rest in self.text.split("\nray.")[1:]:
            name = "ray." + rest[: rest.index("\t")]
            found[name] = f"{found.get(name, '')}ray.{rest}\n"
        return found

    def _parse_releases(self, text: str) -> int:
        if text not in self._spans:
            releases = 0
            for span in text.split():
                first, dash, last = span.partition("-")
                last = (last or self.releases[-1]) if dash else first
                releases |= 2 * self.bits[last] - self.bits[first]
            self._spans[text] = releases
        return self._spans[text]

    def _parse(self, block: str) -> NameEntry:
        path = [NameEntry()]
        for line in filter(None, block.split("\n")):
            indented, kind, spans, link, flags, advice, label, *_ = f"{line}\t\t\t\t\t".split("\t")
            name = indented.lstrip()
            del path[len(indented) - len(name) + 1 :]
            fact = Fact(cast(Kind, kind), link and _whole_link(link, name))
            if flags:
                state: State = "deprecated" if "deprecated" in flags else ""
                fact = fact._replace(
                    state="raises" if "raises" in flags else state,
                    is_open="open" in flags,
                    returns_self="self" in flags,
                    advice=advice,
                    label=label,
                )
            entry = path[-1].child(name)
            entry.add(fact, self._parse_releases(spans) if spans else path[-1].releases)
            path.append(entry)
        return path[1]

    def module(self, name: str) -> NameEntry | None:
        if name not in self._modules and name in self.blocks:
            self._modules[name] = self._parse(self.blocks[name])
        return self._modules.get(name)

    def entries(self, containing: str = "") -> Iterator[tuple[Place, NameEntry]]:
        """Yield every entry of the modules whose lines contain this text."""
        for name, block in self.blocks.items():
            if containing in block and (module := self.module(name)):
                yield from module.walk((name,))

    def named(self, name: str, kinds: Sequence[Kind]) -> Iterator[tuple[Place, NameEntry]]:
        """Yield the entries inside modules that have this name and, at some time, such a kind."""
        start = f" {name}\t"
        wanted = [start + kind for kind in kinds]
        for module, block in self.blocks.items():
            if start not in block or not any(each in block for each in wanted):
                continue
            for place, entry in cast(NameEntry, self.module(module)).walk((module,)):
                if place[-1] == name and any(fact.kind in kinds for fact in entry.facts):
                    yield place, entry


class Draft:
    """A table in the making, for these releases, oldest first."""

    def __init__(self, releases: Sequence[str]) -> None:
        self._bits = {ray: 1 << number for number, ray in enumerate(releases)}
        self._root = NameEntry()
        self._spans: dict[int, str] = {}

    def _entry(self, place: Place) -> NameEntry:
        entry = self._root
        for name in place:
            entry = entry.child(name)
        return entry

    def add_release(self, ray: str, facts: Facts) -> None:
        for place, fact in facts.items():
            self._entry(place).add(fact, self._bits[ray])

    def add_table(self, table: Table) -> None:
        """Copy what a table says of the releases that this draft has too."""
        renumbered: dict[int, int] = {}
        for place, entry in table.entries():
            for fact, releases in entry.facts.items():
                if releases not in renumbered:
                    kept = [ray for ray, bit in table.bits.items() if bit & releases]
                    renumbered[releases] = sum(self._bits.get(ray, 0) for ray in kept)
                if renumbered[releases]:
                    self._entry(place).add(fact, renumbered[releases])

    def _format_releases(self, releases: int) -> str:
        if releases not in self._spans:
            newest = list(self._bits)[-1]
            spans = []
            for has, group in groupby(self._bits, lambda ray: bool(self._bits[ray] & releases)):
                run = list(group)
                if has and run[-1] == newest:
                    spans.append(f"{run[0]}-")
                elif has:
                    spans.append(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}")
            self._spans[releases] = " ".join(spans)
        return self._spans[releases]

    def _lines(self, parent: NameEntry, depth: int) -> Iterator[str]:
        for name, entry in sorted(parent.inside.items()):
            # `releases & -releases` is the oldest of them.
            for fact, releases in sorted(entry.facts.items(), key=lambda each: each[1] & -each[1]):
                spans = "" if releases == parent.releases else self._format_releases(releases)
                flags: list[str] = [fact.state] if fact.state else []
                if fact.is_open:
                    flags.append("open")
                if fact.returns_self:
                    flags.append("self")
                link = _short_link(fact.link, name)
                fields = [name, fact.kind, spans, link, " ".join(flags), fact.advice, fact.label]
                yield " " * depth + "\t".join(fields).rstrip()
            yield from self._lines(entry, depth + 1)

    def text(self) -> str:
        return "\n".join([" ".join(["releases", *self._bits]), *self._lines(self._root, 0), ""])
