import os
from datetime import UTC, datetime

import pytest

from rllib_repros.envs import matrix_file
from tests import samples

MATRIX = f"""
schema = 1
[[cell]]
id = "small"
ray = "2.0.0"
python = "{samples.PYTHON}"
torch = "1.0"
"""


@pytest.fixture
def project(index, tmp_path, monkeypatch):
    for name, version, day, requires in [
        ("ray", "2.0.0", 10, ["numpy"]),
        ("torch", "1.0", 5, []),
        ("numpy", "1.0", 11, []),
        ("numpy", "2.0", 12, []),
    ]:
        uploaded = datetime(2024, 3, day, 12, tzinfo=UTC).timestamp()
        os.utime(samples.wheel(index, name, version, requires=requires), (uploaded, uploaded))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "matrix.toml").write_text(MATRIX)
    return tmp_path


def locked_cell():
    matrix = matrix_file.load()
    return matrix.cell(matrix.entries[0])


def test_a_lock_has_the_packages_of_the_day_after_its_newest_pin(project):
    done = samples.cli("lock")
    assert (done.returncode, done.stdout, done.stderr) == (0, "locks/small.txt\n", "")
    assert locked_cell().packages == {"numpy": "1.0", "ray": "2.0.0", "torch": "1.0"}
    assert all(pin.size for pin in locked_cell().pins)
    assert "://" not in (project / "locks/small.txt").read_text()


def test_as_of_moves_the_day(project):
    (project / "matrix.toml").write_text(f"{MATRIX}as-of = 2024-03-12\n")
    assert samples.cli("lock", "small").returncode == 0
    assert locked_cell().packages["numpy"] == "2.0"


def test_a_failed_lock_keeps_the_old_one(project):
    samples.cli("lock")
    before = (project / "locks/small.txt").read_text()
    (project / "matrix.toml").write_text(MATRIX.replace("2.0.0", "2.0.1"))
    done = samples.cli("lock")
    assert (done.returncode, (project / "locks/small.txt").read_text()) == (3, before)
    assert "has no ray 2.0.1" in done.stderr


@pytest.mark.parametrize("words", [["-v", "lock"], ["lock", "--verbose"]])
def test_verbose_shows_uvs_output(project, words):
    assert "Resolved 3 packages" in samples.cli(*words).stderr
