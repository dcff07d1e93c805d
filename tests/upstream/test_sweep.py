from itertools import groupby

from rllib_repros import paths
from rllib_repros.envs import matrix_file
from rllib_repros.results.measurements import Measurements
from rllib_repros.run.options import Options
from rllib_repros.upstream.sweep import Sweep, last_patches
from rllib_repros.upstream.temporary_envs import TemporaryEnvs
from tests import samples


def test_a_sweep_finishes_with_one_torch_before_the_next(tmp_path):
    visited = []

    class Itinerary(Sweep):
        def _measure(self, name, repros, spawn):
            visited.append(name)
            return ""

    matrix = matrix_file.load(paths.bundled() / "matrix.toml")
    lines = last_patches(Measurements(paths.bundled() / "measurements").releases)
    envs, store = TemporaryEnvs(Options(jobs=1)), Measurements(tmp_path)
    Itinerary([samples.repro()], matrix, envs, store, print).lines(lines)
    assert sorted(visited) == sorted(lines)
    torches = [torch for torch, _ in groupby(visited, lambda ray: matrix.era(ray).torch)]
    assert len(torches) == len(set(torches)) > 1
