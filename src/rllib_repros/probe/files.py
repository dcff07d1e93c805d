"""Remove what a variant left on disk."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
from pathlib import Path


def _make_writable(folder: str) -> None:
    if not os.path.islink(folder):
        with contextlib.suppress(OSError):
            os.chmod(folder, stat.S_IRWXU)


def remove(path: str | Path) -> None:
    """Remove a file or a tree, also one with folders that their owner may not write to or list."""
    if os.path.islink(path) or not os.path.isdir(path):
        with contextlib.suppress(OSError):
            os.unlink(path)
        return
    shutil.rmtree(path, ignore_errors=True)
    if os.path.exists(path):
        _make_writable(os.fspath(path))
        for root, folders, _ in os.walk(path):
            for name in folders:
                _make_writable(os.path.join(root, name))
        shutil.rmtree(path, ignore_errors=True)


def empty(folder: Path, keep: str) -> None:
    """Remove all that is in a folder, except the entry named `keep`."""
    folder.mkdir(exist_ok=True)
    _make_writable(str(folder))
    for entry in folder.iterdir():
        if entry.name != keep:
            remove(entry)
