import itertools
import shutil

import pytest

from rllib_repros import paths
from rllib_repros.envs import disk, matrix_file
from rllib_repros.errors import InputError

MATRIX = matrix_file.load(paths.bundled() / "matrix.toml")
CPU = [MATRIX.cell(entry) for entry in MATRIX.choose(["cpu"])]


def test_matrix_varies_each_axis_alone():
    axes = [{key: cell.facts[key] for key in ("ray", "torch", "python")} for cell in CPU]
    differences = [{k for k in a if a[k] != b[k]} for a, b in itertools.combinations(axes, 2)]
    assert all({axis} in differences for axis in ("ray", "torch", "python"))
    assert min(len({each[axis] for each in axes}) for axis in ("torch", "python")) >= 4


def test_matrix_fits_in_30_gb(cache):
    assert 10e9 < disk.disk_for(disk.to_download(CPU)) < 30e9


def test_locks_hold_no_address():
    assert not [e.id for e in MATRIX.entries if "://" in MATRIX.lock_path(e).read_text()]


def test_unknown_cell_suggests_the_nearest():
    with pytest.raises(InputError, match=r"Did you mean ray2\.43\.0"):
        MATRIX.choose(["2.43.0"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('ray = "1.4.0"', 'ray = "1.4.1"', "was not made for .* Run `rllib-repros lock ray1.4.0`"),
        ('id = "ray1.4.0"', 'id = "other"', "has no lock"),
        ('id = "ray1.4.0"', 'id = "ray2.2.0"', "used twice"),
        ('ray = "1.4.0"', 'ray = "latest"', r"cell\[0\].ray"),
        ('ray = "1.4.0"', 'ray = "1.4.0"\npyton = "3.8"', "Did you mean python"),
    ],
)
def test_edited_matrix_gets_a_clear_error(tmp_path, old, new, message):
    shutil.copytree(paths.bundled() / "locks", tmp_path / "locks")
    (tmp_path / "matrix.toml").write_text(MATRIX.path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        matrix = matrix_file.load(tmp_path / "matrix.toml")
        matrix.cell(matrix.entries[0])
