"""The bench keeps the disk bounded. These cells hold no Ray, so each also fails its canary."""

import pytest

from rllib_repros.envs import build, cache_folder
from rllib_repros.envs.cells import Cell, Pin
from rllib_repros.run import plan
from rllib_repros.run.options import Options
from rllib_repros.upstream.temporary_envs import TemporaryEnvs
from tests import samples

CELLS = [Cell(f"torch{n}", samples.PYTHON, (Pin("torch", f"{n}.0"),)) for n in range(5)]


@pytest.fixture(autouse=True)
def wheels(index):
    for cell in CELLS:
        samples.wheel(index, "torch", cell.packages["torch"])


def on_disk():
    return [cell.id for cell in CELLS if build.folder_of(cell).exists()]


def test_only_its_own_last_two_environments_stay_and_none_at_the_end():
    build.prepare(CELLS[0]).release()
    bench = TemporaryEnvs(Options(reruns=0))
    for cell in CELLS:
        bench.run(plan.tasks([samples.repro()], [cell], ["bug"]))
    assert on_disk() == ["torch0", "torch3", "torch4"]
    bench.close()
    assert on_disk() == ["torch0"]
    assert [name for name, _ in cache_folder.downloads()] == ["torch-0.0"]
