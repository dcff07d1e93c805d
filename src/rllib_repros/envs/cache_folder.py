"""The cache folder: its parts, its locks, and uv, which keeps its downloads there."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from rllib_repros import paths
from rllib_repros.errors import SetupError
from rllib_repros.process import contained


def part(name: str) -> Path:
    folder = paths.cache() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(
            f"The cache folder {folder} cannot be made: {error.strerror}. "
            "Set RLLIB_REPROS_CACHE to a folder that you can write to."
        ) from None
    return folder


def lock(name: str, *, shared: bool = False, wait: bool = True) -> IO[bytes]:
    """Hold a lock until the file is closed. The kernel frees it when a holder is killed."""
    contained.require_linux()
    import fcntl

    file = (part("locks") / name).open("ab")
    try:
        fcntl.flock(
            file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
        )
    except BaseException:
        file.close()
        raise
    return file


def size(*folders: Path) -> int:
    """Bytes on disk, counting a file with several links once."""
    seen: dict[int, int] = {}
    for folder in folders:
        for root, _, names in os.walk(folder):
            for name in names:
                with contextlib.suppress(OSError):
                    stat = os.lstat(os.path.join(root, name))
                    seen[stat.st_ino] = stat.st_size
    return sum(seen.values())


def downloads() -> Iterator[tuple[str, Path]]:
    """Each wheel that uv has unpacked, as its `name-version` and its folder."""
    for info in (paths.cache() / "uv").glob("archive-v*/*/*.dist-info"):
        yield info.stem, info.parent


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def gigabytes(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e8 else f"{count / 1e6:.0f} MB"
