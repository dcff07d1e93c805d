"""Edges are confirmed spawned. Outcomes are scripted here; test_real_releases.py has real ones."""

import pytest

from rllib_repros import paths
from rllib_repros.envs import matrix_file
from rllib_repros.results.measurements import Measurements
from rllib_repros.results.reports import Report
from rllib_repros.run.options import Options
from rllib_repros.upstream import bisect, releases
from rllib_repros.upstream.sweep import Sweep
from rllib_repros.upstream.temporary_envs import TemporaryEnvs
from tests import samples

NUMBERS = [f"2.{minor}.0" for minor in range(20, 26)]
MATRIX = matrix_file.load(paths.bundled() / "matrix.toml")


class ForksMislead(TemporaryEnvs):
    """The bug is fixed in 2.24, but does not show in forks from 2.22."""

    def run(self, tasks, progress=None, *, spawn=False):
        results = []
        for task in tasks:
            fails = task.variant == "bug" and task.cell.packages["ray"] < (
                "2.24" if spawn else "2.22"
            )
            outcome = "reproduced" if fails else "passed"
            results.append(samples.result(outcome, variant=task.variant))
        return Report(cells={}, results=tuple(results))


@pytest.fixture(autouse=True)
def without_an_index(monkeypatch):
    monkeypatch.setattr(releases, "cell_for", lambda _, entry: samples.cell(entry.ray))
    monkeypatch.setattr(bisect, "_candidates", lambda _: (NUMBERS, {}))


def test_bisect_moves_an_edge_that_spawned_runs_contradict():
    answer = bisect.answer(bisect.Question(samples.repro()), MATRIX, ForksMislead(Options()), print)
    assert [(span.first, span.last) for span in answer.ranges] == [
        ("2.20.0", "2.23.0"),
        ("2.24.0", "2.25.0"),
    ]
    assert answer.runs["2.23.0"].spawned and answer.runs["2.24.0"].spawned


def test_the_sweep_does_too_and_remembers_it(tmp_path):
    repro, said = samples.repro(), []
    sweep = Sweep([repro], MATRIX, ForksMislead(Options()), Measurements(tmp_path), print)
    sweep.lines(NUMBERS)
    sweep.edges(NUMBERS)
    stored = Measurements(tmp_path)
    assert list(stored.timeline(repro).values()) == ["reproduced"] * 4 + ["passed"] * 2
    assert {"2.23.0", "2.24.0"} <= stored.of(repro).spawned
    Sweep([repro], MATRIX, ForksMislead(Options()), stored, said.append).edges(NUMBERS)
    assert not said
