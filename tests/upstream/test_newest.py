import os
import subprocess

import pytest

from rllib_repros import paths
from rllib_repros.envs import build, folders, matrix_file
from rllib_repros.upstream import newest
from tests import samples

COMMIT = "0123456789abcdef" * 2 + "01234567"


@pytest.fixture
def matrix(index):
    for name in ("setuptools", "pillow", "numpy", "gymnasium", "torch"):
        samples.wheel(index, name, "1.0")
    return matrix_file.load(paths.bundled() / "matrix.toml")


def test_nightly_from_a_local_wheel_and_index(matrix, tmp_path, monkeypatch):
    # This index has a stable Torch, and uv asks it before the default one.
    monkeypatch.setenv("UV_INDEX", os.environ["UV_DEFAULT_INDEX"])

    def nightly(commit):
        files = {"ray/__init__.py": "", "ray/_version.py": f'commit = "{commit}"'}
        wheel = samples.wheel(tmp_path / "wheels", "ray", "3.0.0.dev0", files, ["numpy"])
        return newest.cell(matrix, newest.Target("nightly", None, str(wheel), address))

    samples.wheel(tmp_path / "nightly", "torch", "9.0.dev1+cpu")
    with samples.serving_folder(tmp_path / "nightly") as address:
        cell, next_day = nightly(COMMIT), nightly("f" * 40)
        environment = build.prepare(cell)
    environment.release()
    code = "import torch, numpy, ray._version as ray; print(torch.version, ray.commit)"
    installed = subprocess.check_output([environment.interpreter.executable, "-c", code], text=True)
    assert installed.split() == ["9.0.dev1+cpu", COMMIT]
    assert newest.ray_commit(cell) == COMMIT
    assert folders.folder_of(next_day) != environment.folder
