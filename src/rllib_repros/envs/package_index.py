"""Releases, their dates and their wheels, from the package index."""

import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache

import pypi_simple
import requests
from packaging import tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from rllib_repros.errors import SetupError

# The oldest C library that locks are made for. Ubuntu 20.04 and RHEL 8 have it.
GLIBC_MINOR = 28
_PLATFORMS = [
    *(f"manylinux_2_{minor}_x86_64" for minor in range(GLIBC_MINOR, 4, -1)),
    *(f"manylinux{year}_x86_64" for year in (2014, 2010, 1)),
]


@cache
def _supported(python: str) -> frozenset[tags.Tag]:
    number = tuple(map(int, python.split(".")[:2]))
    abi = f"cp{number[0]}{number[1]}"
    native = tags.cpython_tags(number, abis=[abi], platforms=_PLATFORMS)
    return frozenset([*native, *tags.compatible_tags(number, abi, _PLATFORMS)])


@dataclass(frozen=True)
class Wheel:
    tags: frozenset[tags.Tag]
    size: int
    uploaded: date | None
    yanked: bool


@dataclass(frozen=True)
class Release:
    version: Version
    wheels: tuple[Wheel, ...]

    def wheel(self, python: str) -> Wheel | None:
        return next((w for w in self.wheels if not w.tags.isdisjoint(_supported(python))), None)

    @property
    def yanked(self) -> bool:
        return all(wheel.yanked for wheel in self.wheels)

    def day(self, python: str | None = None) -> date:
        """When the release came out, or its wheel for this Python, which may be later."""
        chosen = self.wheel(python) if python else None
        days = [wheel.uploaded for wheel in ([chosen] if chosen else self.wheels) if wheel.uploaded]
        if not days:
            raise SetupError(f"The package index gives no upload date for {self.version}.")
        return min(days)


def _endpoint() -> str:
    names = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")
    return next(filter(None, map(os.environ.get, names)), pypi_simple.PYPI_SIMPLE_ENDPOINT)


@cache
def _releases(name: str, endpoint: str) -> tuple[Release, ...]:
    try:
        with pypi_simple.PyPISimple(endpoint, accept=pypi_simple.ACCEPT_JSON_PREFERRED) as client:
            page = client.get_project_page(name, timeout=60)
    except pypi_simple.NoSuchProjectError:
        return ()
    except (requests.RequestException, ValueError) as error:
        raise SetupError(f"The package index could not be read for {name}: {error}") from None
    found = defaultdict(list)
    for file in page.packages:
        try:
            _, number, _, wheel_tags = parse_wheel_filename(file.filename)
        except InvalidWheelFilename:
            continue
        day = file.upload_time.date() if file.upload_time else None
        found[number].append(Wheel(wheel_tags, file.size or 0, day, file.is_yanked))
    return tuple(Release(number, tuple(found[number])) for number in sorted(found))


def releases(name: str) -> tuple[Release, ...]:
    """Every release that has a wheel, oldest first."""
    return _releases(name, _endpoint())


def release(name: str, number: str) -> Release | None:
    return next((r for r in releases(name) if r.version == Version(number)), None)
