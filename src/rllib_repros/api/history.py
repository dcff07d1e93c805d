"""Ask which Ray releases have a name.

A name is dotted, and starts with a module: `ray.rllib.algorithms.ppo.PPOConfig.training`. A keyword
follows in brackets: `...PPOConfig.training(lr=...)`, or `ray.tune.RunConfig(name=...)` for a class.
"""

from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rllib_repros import paths, storage
from rllib_repros.api import versions
from rllib_repros.api.facts import Kind, Place
from rllib_repros.api.lookup import Found, Release, Status
from rllib_repros.api.table import Table

FILE = Path("measurements", "api-history.txt")
DEFINITIONS: tuple[Kind, ...] = ("class", "function", "constant")


class Span(NamedTuple):
    """Neighbouring measured releases."""

    first: str
    last: str

    def __str__(self) -> str:
        return self.first if self.first == self.last else f"{self.first} to {self.last}"


class History:
    def __init__(self, text: str) -> None:
        self.table = Table(text)
        self.releases = self.table.releases
        self.newest = self.releases[-1]
        self._views = {ray: Release(self.table, ray) for ray in self.releases}
        self._sightings: dict[str, dict[str, Found]] = {}

    def nearest(self, ray: str) -> str:
        """Return the release of the history that stands for this one, which is often itself."""
        return versions.nearest(ray, self.releases)

    def at(self, ray: str) -> Release:
        """Return the names of a release, or of the nearest one that the history has."""
        return self._views[self.nearest(ray)]

    def status(self, name: str, ray: str) -> Status:
        return self.at(ray).find(name).status

    def sightings(self, name: str) -> dict[str, Found]:
        """Return what the name leads to, in each release that defines it."""
        if name not in self._sightings:
            found = {ray: names.find(name) for ray, names in self._views.items()}
            self._sightings[name] = {ray: each for ray, each in found.items() if each.place}
        return self._sightings[name]

    def working(self, name: str) -> list[str]:
        """Return the releases in which the name can be used, oldest first."""
        return [ray for ray, names in self._views.items() if names.find(name).status.works]

    def last_working(self, name: str) -> str | None:
        """Return the newest release in which the name can be used."""
        views = reversed(self._views.items())
        return next((ray for ray, names in views if names.find(name).status.works), None)

    def present(self, name: str) -> list[Span]:
        working = set(self.working(name))
        spans = []
        for works, group in groupby(self.releases, working.__contains__):
            if works:
                run = list(group)
                spans.append(Span(run[0], run[-1]))
        return spans

    def public_name(self, place: Place, ray: str) -> str:
        """Return the name by which users import a definition: its package's, if that has it."""
        module, *inside = place
        packages = [module.rpartition(".")[0]]
        if not module.startswith("ray.rllib."):
            packages.insert(0, ".".join(module.split(".")[:2]))
        for package in packages if inside else ():
            found = self.at(ray).find(f"{package}.{inside[0]}")
            if found.place == place[:2] and found.status.works:
                return ".".join([package, *inside])
        return ".".join(place)

    def last_release(self, releases: int) -> str:
        """Return the newest of a set of releases, as an entry of the table holds it."""
        return self.releases[releases.bit_length() - 1]


@cache
def load() -> History:
    """Return the history that came with this installation."""
    return History(storage.read_source(paths.bundled() / FILE))
