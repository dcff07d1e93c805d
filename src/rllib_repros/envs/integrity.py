"""Find the installed files that differ from what their wheels recorded."""

import base64
import contextlib
import csv
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rllib_repros import storage
from rllib_repros.envs import folders

# Lists the files that differ even when freshly downloaded, as a wheel's own record can be wrong.
_ACCEPTED = "differs-as-downloaded"


@dataclass(frozen=True)
class Damage:
    """A changed file is changed in uv's cache too, through its hard link. A missing one is not."""

    package: str
    file: str
    is_missing: bool


def _has_hash(path: str, recorded: str) -> bool:
    algorithm, _, expected = recorded.partition("=")
    if algorithm not in hashlib.algorithms_guaranteed:
        return False
    with open(path, "rb") as file:
        found = hashlib.file_digest(file, algorithm).digest()
    return base64.urlsafe_b64encode(found).decode().rstrip("=") == expected


def _differences(info: Path, built_at: float) -> Iterator[Damage]:
    package, site = folders.pin_of(info).name, str(info.parent)
    try:
        rows = list(csv.reader((info / "RECORD").read_text(encoding="utf-8").splitlines()))
    except (OSError, ValueError):
        yield Damage(package, f"{info.name}/RECORD", is_missing=True)
        return
    for row in rows:
        if len(row) != 3 or row[0].endswith(".pyc"):
            continue
        name, recorded_hash, size = row
        path = f"{site}/{name}"
        try:
            stat = os.stat(path)
        except OSError:
            yield Damage(package, name, is_missing=True)
            continue
        resized = size and size != str(stat.st_size)
        # Hashing every file would take many seconds, so only those written later are read.
        if resized or (stat.st_mtime > built_at and not _has_hash(path, recorded_hash)):
            yield Damage(package, name, is_missing=False)


def damage(folder: Path) -> list[Damage]:
    built_at = float("inf")
    accepted: list[str] = []
    with contextlib.suppress(OSError):
        built_at = (folder / "built").stat().st_mtime
        accepted = (folder / _ACCEPTED).read_text(encoding="utf-8").splitlines()
    found: list[Damage] = []
    for info in folders.package_infos(folder):
        found += (each for each in _differences(info, built_at) if each.file not in accepted)
    return found


def accept(folder: Path) -> None:
    """Take the environment as sound, just after its differing packages were downloaded anew."""
    storage.write(folder / _ACCEPTED, "".join(f"{each.file}\n" for each in damage(folder)))
