"""The canary's rules, with scripted observations. test_next_ray.py runs it on real Ray."""

import pytest

from rllib_repros.envs.build import Environment
from rllib_repros.envs.pythons import Interpreter
from rllib_repros.errors import SetupError
from rllib_repros.results.observation import Error, Link, Observation
from rllib_repros.run import canary, judging, plan
from rllib_repros.run.options import Launch
from tests import samples

DEATH = Error("actor", (Link("RuntimeError", "the canary kills this env runner"),))
BOTH = ("fork", "spawn")


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "built").touch()
    return Environment(samples.cell(), Interpreter(tmp_path / "python"), tmp_path)


def scripted(trains=BOTH, hears=BOTH):
    def observe(environment, launch, request, patience):
        if request.variant == "kill_env_runner":
            return Observation("returned", (DEATH,) if launch in hears else ())
        return Observation("returned" if launch in trains else "timeout")

    return canary.Canary(observe, print)


@pytest.mark.parametrize(
    ("requested", "trains", "hears", "launch", "warning"),
    [
        ("auto", BOTH, BOTH, "fork", None),
        ("spawn", BOTH, BOTH, "spawn", None),
        ("auto", ["spawn"], BOTH, "spawn", "its variants are spawned"),
        ("auto", BOTH, ["spawn"], "spawn", "its variants are spawned"),
        ("auto", BOTH, [], "fork", "did not hear of its death"),
    ],
)
def test_launch_and_warning(environment, requested, trains, hears, launch, warning):
    proof = scripted(trains, hears).prove(environment, Launch(requested))
    assert proof.launch == launch
    assert [warning in text for text in canary.warnings("c", proof)] == ([True] if warning else [])
    assert (environment.folder / "built").exists()


@pytest.mark.parametrize(
    ("requested", "trains", "stays"), [("auto", [], False), ("fork", ["spawn"], True)]
)
def test_only_a_cell_that_cannot_train_spawned_is_rebuilt(environment, requested, trains, stays):
    with pytest.raises(SetupError, match="a test training run failed in this environment: timeout"):
        scripted(trains).prove(environment, Launch(requested))
    assert (environment.folder / "built").exists() == stays


def test_a_proof_serves_later_runs_until_one_doubts_it(environment):
    assert scripted(["spawn"]).prove(environment, Launch.auto).launch == "spawn"
    first = scripted().prove(environment, Launch.auto)
    assert first.launch == "fork"
    decayed = scripted([])
    assert decayed.prove(environment, Launch.auto) == first
    for recheck in (True, False):
        with pytest.raises(SetupError):
            decayed.prove(environment, Launch.auto, recheck=recheck)


@pytest.mark.parametrize(("workers", "outcome"), [(True, "setup-error"), (False, "passed")])
def test_where_deaths_go_unheard_only_a_variant_without_workers_can_pass(workers, outcome):
    (task,) = plan.tasks([samples.repro()], [samples.cell()], ["fixed"])
    seen = Observation("returned", started_workers=workers)
    assert judging.judged(task, seen, hears_deaths=False).outcome == outcome
