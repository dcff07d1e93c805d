"""Conditions (`applies`, `when`) and the facts about a cell that they are tested on."""

from collections.abc import Mapping
from functools import cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

# Both map a distribution's name, `python` or `device`: to a specifier, and to a version.
Condition = Mapping[str, str]
Facts = Mapping[str, str]

DEVICES = ("cpu", "cuda")


@cache
def _specifier(text: str) -> SpecifierSet:
    return SpecifierSet(text)


def problem(name: str, wanted: str) -> str | None:
    """Why this entry of a condition is not valid."""
    if name == "device":
        return None if wanted in DEVICES else f'{wanted!r} is neither "cpu" nor "cuda"'
    try:
        canonicalize_name(name, validate=True)
        _specifier(wanted)
    except InvalidName:
        return f"{name!r} is not the name of a distribution"
    except InvalidSpecifier:
        return f'{wanted!r} is not a version specifier such as ">=2.3,<2.10" or "==2.2.0"'
    return None


@cache
def _admits(wanted: str, found: str) -> bool:
    try:
        version = Version(found)
    except InvalidVersion:
        return False
    specifier = _specifier(wanted)
    # 2.56.0rc1 has the code of 2.56.0. PEP 440 alone puts it in neither <2.56 nor >=2.56.
    if version.is_prerelease and not specifier.prereleases:
        version = Version(version.base_version)
    return specifier.contains(version, prereleases=True)


def unmet(condition: Condition, facts: Facts) -> str | None:
    """Why the condition does not hold, or None if it does."""
    for name, wanted in condition.items():
        found = facts.get(canonicalize_name(name))
        if found is None:
            return f"needs {name}{wanted}, which is not installed"
        if name == "device" and found != wanted:
            return f"needs a {wanted} cell"
        if name != "device" and not _admits(wanted, found):
            return f"needs {name}{wanted}, not {found}"
    return None


def holds(condition: Condition, facts: Facts) -> bool:
    return unmet(condition, facts) is None


def describe(condition: Condition) -> str:
    parts = (f"on {v}" if name == "device" else f"{name}{v}" for name, v in condition.items())
    return " and ".join(parts) or "everywhere"
