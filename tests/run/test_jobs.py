import pytest

from rllib_repros.envs import machine
from rllib_repros.run import jobs


@pytest.mark.parametrize(
    ("cores", "free_gib", "count"), [(2, 24, 4), (16, 128, 32), (16, 16, 5), (4, 1, 1)]
)
def test_jobs_fit_the_cores_and_the_memory(cores, free_gib, count):
    assert jobs.fitting(cores, free_gib, variant_gib=2.25) == count


def test_a_containers_limits_count(tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    (tmp_path / "memory.max").write_text(f"{2**28}\n")
    (tmp_path / "memory.stat").write_text(f"anon {2**27}\nfile {2**27}\n")
    monkeypatch.setattr(machine, "_CONTROL_GROUP", tmp_path)
    assert (machine.cores(), machine.free_gib(), jobs.default()) == (1, 0.125, 1)
