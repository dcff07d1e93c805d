"""Spare a new environment the compiling that a similar one has done. uv writes no bytecode."""

import contextlib
import os
from pathlib import Path


def _packages(site: Path) -> set[str]:
    return {info.name for info in site.glob("*.dist-info")}


def borrow(folder: Path) -> None:
    """Link in the bytecode of each source file that a sibling environment shares with this one."""
    (site,) = folder.glob("lib/*/site-packages")
    ours = _packages(site)
    proven = {marker.parent for marker in folder.parent.glob("*/canary-*")} - {folder}
    siblings = (other / site.relative_to(folder) for other in proven)
    donor = max(siblings, key=lambda other: len(ours & _packages(other)), default=None)
    if donor is None:
        return
    for root, _, names in os.walk(donor):
        theirs = Path(root)
        if theirs.name != "__pycache__":
            continue
        here = site / theirs.relative_to(donor)
        for name in names:
            source = f"{name.partition('.')[0]}.py"
            with contextlib.suppress(OSError):
                if (theirs.parent / source).samefile(here.parent / source):
                    here.mkdir(exist_ok=True)
                    (here / name).hardlink_to(theirs / name)
