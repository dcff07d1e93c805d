"""Spare a new environment the compiling that a similar one has done. uv writes no bytecode."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path


def _packages(site: Path) -> set[str]:
    return {info.name for info in site.glob("*.dist-info")}


def _link_bytecode(donor: Path, site: Path) -> None:
    for root, _, names in os.walk(donor):
        theirs = Path(root)
        if theirs.name != "__pycache__":
            continue
        ours = site / theirs.relative_to(donor)
        for name in names:
            source = f"{name.partition('.')[0]}.py"
            with contextlib.suppress(OSError):
                if (theirs.parent / source).samefile(ours.parent / source):
                    ours.mkdir(exist_ok=True)
                    (ours / name).hardlink_to(theirs / name)


def borrow(folder: Path, donors: Iterable[Path] | None = None) -> None:
    """Link in the bytecode of the source files that the most similar donor shares with `folder`.

    By default the donors are the sibling environments that have run their canary.
    """
    if donors is None:
        donors = {marker.parent for marker in folder.parent.glob("*/canary-*")} - {folder}
    (site,) = folder.glob("lib/*/site-packages")
    ours = _packages(site)
    sites = [donor / site.relative_to(folder) for donor in donors]
    if sites:
        _link_bytecode(max(sites, key=lambda other: len(ours & _packages(other))), site)
