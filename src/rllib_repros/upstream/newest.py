"""The cell that the watch runs in: the newest of all on a channel, today or on a past day."""

import contextlib
import hashlib
import re
import zipfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import requests
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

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


def _file_name(source: str) -> str:
    return Path(urlsplit(source).path if "://" in source else source).name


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
        cause = package_index.describe_failure(error)
        raise SetupError(
            f"Ray's nightly wheel could not be fetched from {source} as {cause}."
        ) from None
    except OSError as error:
        raise InputError(f"--ray-wheel {source}: {error.strerror}") from None
    folder = cache_folder.part("resolved") / hashlib.sha256(content).hexdigest()[:16]
    storage.write(folder / _file_name(source), content)
    return folder / _file_name(source)


def _nightly(matrix: Matrix, python: str, target: Target) -> Cell:
    source = target.ray_wheel or RAY_NIGHTLY.format(tag=f"cp{python.replace('.', '')}")
    try:
        _, number, _, tags = parse_wheel_filename(_file_name(source))
    except InvalidWheelFilename:
        raise InputError(f"--ray-wheel {source}: not the name of a wheel") from None
    python = next((f"3.{t.interpreter[3:]}" for t in tags if t.interpreter[:3] == "cp3"), python)
    wheel, address = _fetch(source), target.torch_nightly_index or TORCH_NIGHTLY
    only_torch = ["--no-deps", "--refresh", "--prerelease=allow", "--index-strategy=first-index"]
    # In place of the user's indexes, any of which would offer a stable Torch.
    only_torch += ["--index", address, "--default-index", address]
    (torch,) = locks.compile_pins(python, ["torch"], only_torch)
    wanted = [f"ray[rllib] @ {wheel.as_uri()}", str(torch), *matrix.needed(str(number))]
    options = ["--index-strategy=unsafe-best-match"]
    others = locks.compile_pins(python, wanted, options, first_index=address)
    pins = (Pin("ray", str(number)), *others)
    return Cell("nightly", python, pins, origins=(("ray", str(wheel)), ("torch", address)))


def cell(matrix: Matrix, target: Target) -> Cell:
    python = matrix.recipe(matrix.newest).python
    if target.channel == "nightly":
        return _nightly(matrix, python, target)
    return _released(matrix, python, target)


def last_ray_release(matrix: Matrix) -> str:
    """Return the newest final release of Ray that the index or the matrix knows."""
    known = [Version(matrix.newest.ray)]
    with contextlib.suppress(SetupError):
        known.append(_newest("ray", Target()).version)
    return str(max(known))


def ray_commit(found: Cell) -> str | None:
    """The commit that a Ray wheel given by file or address was built from."""
    if not (wheel := dict(found.origins).get("ray")):
        return None
    with zipfile.ZipFile(wheel) as archive:
        names = {"ray/_version.py", "ray/__init__.py"} & set(archive.namelist())
        text = "".join(archive.read(name).decode() for name in names)
    commit = re.search(r'commit_* = "([0-9a-f]{40})"', text)
    return commit[1] if commit else None
