"""Build each cell's environment once, in the cache, and take it away again."""

import contextlib
import platform
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from packaging.utils import canonicalize_name

from rllib_repros import paths, storage
from rllib_repros.envs import bytecode, cache_folder, pythons, uv_command
from rllib_repros.envs.cache_folder import gigabytes
from rllib_repros.envs.cells import Cell, Pin
from rllib_repros.envs.pythons import Interpreter
from rllib_repros.errors import SetupError
from rllib_repros.storage import digest

CPU_INDEX = "https://download.pytorch.org/whl/cpu"

CUDA_ONLY = re.compile(r"nvidia-.*|cuda-.*|(pytorch-)?triton")
# gym came as source, and later build tools reject the metadata of 0.19 to 0.21.
_BUILD_TOOLS = "setuptools<66; python_version < '3.9'\nwheel<0.39; python_version < '3.9'\n"
_CPU_TORCH_BYTES = 200_000_000
# Measured on the default matrix: wheels unpack to about this many times their size.
_UNPACKED = 2.3
_SPARE_BYTES = 1_000_000_000
# For a cell whose lock has no sizes.
_GUESSES = {"torch": 2_800_000_000, "ray": 300_000_000}


@dataclass(frozen=True)
class Environment:
    """A cell that can be run. `cell.python` is now the full version."""

    cell: Cell
    interpreter: Interpreter
    folder: Path | None = None
    _use: IO[bytes] | None = None

    def release(self) -> None:
        if self._use:
            self._use.close()


def _index_for(cell: Cell, torch_index: str | None) -> str | None:
    if cell.device == "cuda" or not torch_index:
        return None
    return CPU_INDEX if torch_index == "cpu" else torch_index


def _pins(cell: Cell, torch_index: str | None) -> list[Pin]:
    if not _index_for(cell, torch_index):
        return list(cell.pins)
    kept = [pin for pin in cell.pins if not CUDA_ONLY.fullmatch(pin.name)]
    return [replace(p, size=_CPU_TORCH_BYTES) if p.name == "torch" else p for p in kept]


def folder_of(cell: Cell, torch_index: str | None = None) -> Path:
    """Named for its contents: a changed lock is a new folder, and equal cells share one."""
    minor = ".".join(cell.python.split(".")[:2])
    pins = sorted(map(str, cell.pins))
    key = digest(minor, pins, cell.origins, _index_for(cell, torch_index))
    return paths.cache() / "envs" / f"ray{cell.packages.get('ray', '')}-{key}"


def _stamp(folder: Path) -> str:
    """Enough of the environment's state to notice that a package has gone or come."""
    return digest(sorted(path.name for path in folder.glob("lib/*/site-packages/*.dist-info")))


def built_with(folder: Path) -> str | None:
    """The Python version of a finished, intact environment."""
    with contextlib.suppress(OSError, ValueError):
        python, stamp = (folder / "built").read_text().split()
        if (folder / "bin" / "python").exists() and stamp == _stamp(folder):
            return python
    return None


def is_built(cell: Cell, torch_index: str | None = None) -> bool:
    return bool(cell.executable or built_with(folder_of(cell, torch_index)))


def _wheel_of(stem: str) -> tuple[str, str]:
    name, _, version = stem.rpartition("-")
    return canonicalize_name(name), version.partition("+")[0]


def to_download(cells: Iterable[Cell], torch_index: str | None = None) -> int:
    """About how many bytes building these cells will fetch."""
    missing = [cell for cell in cells if not is_built(cell, torch_index)]
    if not missing:
        return 0
    present = set()
    for stem, folder in cache_folder.downloads():
        with contextlib.suppress(OSError):
            text = (folder / f"{stem}.dist-info" / "WHEEL").read_text()
            builds = re.findall(r"^Tag: cp3(\d+)-cp3", text, re.M) or [""]
            present |= {(*_wheel_of(stem), build) for build in builds}
    # Builds for different Pythons differ in size, so equal pins are one file.
    wanted = {
        pin
        for cell in missing
        for pin in _pins(cell, torch_index)
        if not any((pin.name, pin.version, b) in present for b in ("", cell.python.split(".")[1]))
    }
    return sum(pin.size or _GUESSES.get(pin.name, 0) for pin in wanted)


def disk_for(download: int) -> int:
    return int(download * _UNPACKED)


def require_space(download: int) -> None:
    free = shutil.disk_usage(cache_folder.part("envs")).free
    if download and free < disk_for(download) + _SPARE_BYTES:
        raise SetupError(
            f"The environments need about {gigabytes(disk_for(download) + _SPARE_BYTES)} of "
            f"disk, but {paths.cache()} has {gigabytes(free)} free. Choose fewer cells with "
            "--cell, take Torch's small builds with --torch-index cpu, free space with "
            "`rllib-repros clean`, or set RLLIB_REPROS_CACHE to a folder on a larger disk."
        )


def _install(python: Path, wanted: Iterable[object], *options: str | Path) -> None:
    if text := "".join(f"{item}\n" for item in wanted):
        uv_command.run(
            "pip", "install", "--no-deps", "--python", python, "-r", "-", *options, stdin=text
        )


def _build(cell: Cell, folder: Path, torch_index: str | None) -> None:
    if platform.machine() != "x86_64":
        raise SetupError(
            "The locks are for x86-64. Use `rllib-repros run` in your own environment."
        )
    require_space(to_download([cell], torch_index))
    cache_folder.remove(folder)
    python = folder / "bin" / "python"
    try:
        base = pythons.find(cell.python) or cell.python
        try:
            uv_command.run("venv", "--no-project", "--python", base, folder)
        except SetupError as error:
            if isinstance(base, Path):
                raise
            raise SetupError(
                f"Python {base} is not on PATH or in pyenv or conda, and uv could not download "
                f"it. Install it and run again.\n\n{error}"
            ) from None
        origins = {"torch": _index_for(cell, torch_index), **dict(cell.origins)}
        pins = _pins(cell, torch_index)
        for pin in pins:
            if (origin := origins.get(pin.name)) and origin.endswith(".whl"):
                _install(python, [f"{pin.name} @ {Path(origin).as_uri()}"])
            elif origin:
                _install(python, [pin], "--index", origin)
        (folder / "build-tools.txt").write_text(_BUILD_TOOLS)
        rest = [pin for pin in pins if not origins.get(pin.name)]
        _install(python, rest, "--build-constraints", folder / "build-tools.txt")
        bytecode.borrow(folder)
        storage.write(folder / "built", f"{pythons.full_version(python)} {_stamp(folder)}")
    except BaseException:
        cache_folder.remove(folder)
        raise


def prepare(cell: Cell, torch_index: str | None = None) -> Environment:
    """Build the cell if need be. Until it is released, no other run removes it."""
    if cell.executable:
        return Environment(cell, Interpreter(cell.executable, cell.device, borrowed=True))
    folder = folder_of(cell, torch_index)
    use = cache_folder.lock(folder.name, shared=True)
    try:
        if not built_with(folder):
            # Side by side, two builds fetch and keep their Torch twice if the index dates no file.
            turn = f"build-{cell.packages.get('torch', '')}"
            with cache_folder.lock("downloads", shared=True), cache_folder.lock(turn):
                if not built_with(folder):
                    _build(cell, folder, torch_index)
        python = built_with(folder)
        if python is None:
            raise SetupError(f"The Python in {folder} does not work.")
    except BaseException as error:
        use.close()
        if isinstance(error, OSError):
            raise SetupError(f"{folder} could not be built: {error.strerror}.") from None
        raise
    interpreter = Interpreter(folder / "bin" / "python", cell.device)
    return Environment(replace(cell, python=python), interpreter, folder, use)


def overlay(environment: Environment, pins: Sequence[str]) -> Path:
    """A folder with just these packages, to put before the environment's own."""
    minor = environment.cell.python.rpartition(".")[0]
    folder = cache_folder.part("overlays") / digest(minor, sorted(pins))
    with cache_folder.lock("downloads", shared=True), cache_folder.lock(folder.name):
        if not (folder / "built").exists():
            cache_folder.remove(folder)
            _install(environment.interpreter.executable, pins, "--target", folder)
            storage.write(folder / "built", "")
    return folder


def condemn(folder: Path) -> None:
    """Have the next run build this environment anew."""
    (folder / "built").unlink(missing_ok=True)
