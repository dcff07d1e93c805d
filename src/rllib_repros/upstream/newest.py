"""The cell that the watch runs in: the newest of all on a channel, today or on a past day."""

import hashlib
import re
import zipfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import requests
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from rllib_repros import storage
from rllib_repros.envs import cache_folder, locks, package_index
from rllib_repros.envs.cells import Cell, Pin
from rllib_repros.envs.matrix_file import Matrix
from rllib_repros.errors import InputError, SetupError
from rllib_repros.upstream import releases

Channel = Literal["release", "pre", "nightly"]

RAY_NIGHTLY = (
    "https://s3-us-west-2.amazonaws.com/ray-wheels/latest/"
    "ray-3.0.0.dev0-{tag}-{tag}-manylinux2014_x86_64.whl"
)
TORCH_NIGHTLY = "https://download.pytorch.org/whl/nightly/cpu"


@dataclass(frozen=True)
class Target:
    """The last two replace the nightly channel's sources."""

    channel: Channel = "release"
    as_of: date | None = None
    ray_wheel: str | None = None
    torch_nightly_index: str | None = None


def _newest(package: str, target: Target) -> package_index.Release:
    found = [
        release
        for release in package_index.releases(package)
        if not release.yanked
        and (target.channel == "pre" or not release.version.is_prerelease)
        and release.day() <= (target.as_of or date.max)
    ]
    if not found:
        raise SetupError(f"The package index has no release of {package} by {target.as_of}.")
    return found[-1]


def _released(matrix: Matrix, python: str, target: Target) -> Cell:
    ray, torch = _newest("ray", target), _newest("torch", target)
    python = releases.common_python(python, [ray, torch])
    # A bound that names a pre-release lets uv take one of that package.
    floor = ">=0.dev0" if target.channel == "pre" else ""
    wanted = [f"ray[rllib]=={ray.version}", f"torch=={torch.version}", f"numpy{floor}"]
    if ray.version.release >= (2, 3):
        wanted.append(f"gymnasium{floor}")
    options = [f"--exclude-newer={locks.cutoff(target.as_of)}"] if target.as_of else ["--refresh"]
    pins = locks.compile_pins(python, [*wanted, *matrix.needed(str(ray.version))], options)
    return Cell(target.channel, python, pins)


def _fetch(source: str) -> Path:
    """Keep the wheel under its hash: a nightly's name and version stay the same for years."""
    try:
        if "://" in source:
            response = requests.get(source, timeout=120)
            response.raise_for_status()
            content = response.content
        else:
            content = Path(source).read_bytes()
    except requests.RequestException as error:
        raise SetupError(f"Ray's nightly wheel could not be fetched: {error}") from None
    except OSError as error:
        raise InputError(f"--ray-wheel {source}: {error.strerror}") from None
    folder = cache_folder.part("resolved") / hashlib.sha256(content).hexdigest()[:16]
    storage.write(folder / Path(source).name, content)
    return folder / Path(source).name


def _nightly(matrix: Matrix, python: str, target: Target) -> Cell:
    source = target.ray_wheel or RAY_NIGHTLY.format(tag=f"cp{python.replace('.', '')}")
    try:
        _, number, _, tags = parse_wheel_filename(Path(source).name)
    except InvalidWheelFilename:
        raise InputError(f"--ray-wheel {source}: not the name of a wheel") from None
    python = next((f"3.{t.interpreter[3:]}" for t in tags if t.interpreter[:3] == "cp3"), python)
    wheel, address = _fetch(source), target.torch_nightly_index or TORCH_NIGHTLY
    only_torch = ["--no-deps", "--refresh", "--prerelease=allow", "--default-index", address]
    (torch,) = locks.compile_pins(python, ["torch"], only_torch)
    wanted = [f"ray[rllib] @ {wheel.as_uri()}", str(torch), *matrix.needed(str(number))]
    options = ["--index", address, "--index-strategy=unsafe-best-match"]
    pins = (Pin("ray", str(number)), *locks.compile_pins(python, wanted, options))
    return Cell("nightly", python, pins, origins=(("ray", str(wheel)), ("torch", address)))


def cell(matrix: Matrix, target: Target) -> Cell:
    python = matrix.recipe(matrix.newest).python
    return (_nightly if target.channel == "nightly" else _released)(matrix, python, target)


def ray_commit(found: Cell) -> str | None:
    """The commit that a Ray wheel given by file or address was built from."""
    if not (wheel := dict(found.origins).get("ray")):
        return None
    with zipfile.ZipFile(wheel) as archive:
        names = {"ray/_version.py", "ray/__init__.py"} & set(archive.namelist())
        text = "".join(archive.read(name).decode() for name in names)
    commit = re.search(r'commit_* = "([0-9a-f]{40})"', text)
    return commit[1] if commit else None
