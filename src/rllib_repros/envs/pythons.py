"""Find a Python on this machine, and see what an existing environment holds."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.utils import canonicalize_name

from rllib_repros.envs.cells import Cell, Device, Pin
from rllib_repros.errors import InputError

_VERSION = "import platform as p; print(p.python_implementation(), p.python_version())"
_CONTENTS = """
import importlib.metadata as m, json, platform
found = [(d.metadata["Name"], d.version) for d in m.distributions()]
print(json.dumps([platform.python_version(), {n: v for n, v in reversed(found) if n}]))
"""


def _candidates(minor: str) -> Iterator[Path]:
    name, home = f"python{minor}", Path.home()
    yield Path(sys.base_prefix, "bin", name)
    # pyenv's shims are on PATH for versions that are not selected, and then fail.
    yield from (Path(folder, name) for folder in os.get_exec_path() if "shims" not in folder)
    pyenv = Path(os.environ.get("PYENV_ROOT") or home / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/*/bin/{name}"), reverse=True)
    uv = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or home / ".local/share/uv/python")
    yield from sorted(uv.glob(f"*/bin/{name}"), reverse=True)
    condas = [home / n for n in ("miniconda3", "miniforge3", "anaconda3", "micromamba", ".conda")]
    condas += [
        Path(os.environ[n]) for n in ("CONDA_PREFIX", "MAMBA_ROOT_PREFIX") if n in os.environ
    ]
    condas += [Path(os.environ.get("CONDA_EXE", "/opt/conda/bin/conda")).parent.parent]
    if (listed := home / ".conda" / "environments.txt").is_file():
        condas += map(Path, listed.read_text().splitlines())
    for root in condas:
        yield root / "bin" / name
        yield from sorted(root.glob(f"envs/*/bin/{name}"))


def _ask(executable: Path, code: str) -> str:
    # The working folder would come first on the path, and the user's may hold anything.
    command = [str(executable), "-B", "-c", f"import sys; del sys.path[0]\n{code}"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=60, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    lines = done.stdout.decode(errors="replace").strip()
    return "" if done.returncode else lines.rpartition("\n")[2]


def full_version(executable: Path) -> str:
    """The version of a CPython that works, or else an empty string."""
    implementation, _, number = _ask(executable, _VERSION).partition(" ")
    return number if implementation == "CPython" else ""


@cache
def find(minor: str) -> Path | None:
    found = (path for path in _candidates(minor) if os.access(path, os.X_OK))
    return next((path for path in found if full_version(path).startswith(f"{minor}.")), None)


def active() -> str:
    prefix = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    return f"{prefix}/bin/python" if prefix else shutil.which("python") or sys.executable


def borrow(given: str | None, device: Device = "cpu") -> Cell:
    """An existing environment as a cell. `given` is its Python, or its folder."""
    name = os.path.expanduser(given or active())
    found = shutil.which(f"{name}/bin/python" if os.path.isdir(name) else name)
    if found is None:
        raise InputError(f"--python: {name} is not a program that can be run.")
    executable = Path(found).absolute()
    if "shims" in executable.parts:
        executable = Path(_ask(executable, "print(sys.executable)") or executable)
    try:
        python, packages = json.loads(_ask(executable, _CONTENTS))
    except ValueError:
        raise InputError(f"--python: {name} is not a working Python 3.8 or later.") from None
    pins = tuple(Pin(canonicalize_name(package), number) for package, number in packages.items())
    return Cell("local", python, pins, device, executable=executable)


@dataclass(frozen=True)
class Interpreter:
    """A Python to run in. A `borrowed` one is the user's: nothing is written to it."""

    executable: Path
    device: str = "cpu"
    borrowed: bool = False
