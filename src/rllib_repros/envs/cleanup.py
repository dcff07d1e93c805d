"""Remove environments and downloads from the cache."""

import contextlib
from pathlib import Path

from rllib_repros import paths
from rllib_repros.envs import cache_folder
from rllib_repros.envs.build import (
    condemn,
)


def drop(folder: Path) -> bool:
    """Remove an environment unless a run is using it."""
    try:
        with cache_folder.lock(folder.name, wait=False):
            condemn(folder)
            cache_folder.remove(folder)
    except BlockingIOError:
        return False
    return True


def drop_unused_downloads() -> None:
    """Remove the wheels that no environment holds. uv fetches one again when it misses it."""
    with contextlib.suppress(BlockingIOError), cache_folder.lock("downloads", wait=False):
        used = {info.stem for info in paths.cache().glob("envs/*/lib/*/site-packages/*.dist-info")}
        for stem, folder in list(cache_folder.downloads()):
            if stem not in used:
                cache_folder.remove(folder)


def drop_all() -> list[str]:
    """Remove all that was built or downloaded, and name the environments that are in use."""
    busy = [folder.name for folder in paths.cache().glob("envs/*") if not drop(folder)]
    drop_unused_downloads()
    if not busy:
        with cache_folder.lock("downloads"):
            for name in ("overlays", "resolved", "uv", "python"):
                cache_folder.remove(paths.cache() / name)
    return busy
