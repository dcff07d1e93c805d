"""Where the corpus and the cache are, and how files get written there."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent


def bundled() -> Path:
    """The data that came with this installation: the wheel's copy, or the checkout."""
    data = PACKAGE / "data"
    return data if data.is_dir() else PACKAGE.parents[1]


def project(start: Path | None = None) -> Path:
    """The nearest folder at or above the working one with a `matrix.toml`, else our own."""
    here = start or Path.cwd()
    return next((d for d in (here, *here.parents) if (d / "matrix.toml").is_file()), bundled())


def corpus() -> Path:
    own = project() / "repros"
    return own if own.is_dir() else bundled() / "repros"


def cache() -> Path:
    chosen = os.environ.get("RLLIB_REPROS_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("rllib-repros")


def shown(path: Path) -> str:
    """A path as short as it can be while it still works from the working folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
