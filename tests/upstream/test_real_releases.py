"""Bisect, blame and sweep across the fix in Ray 2.56.0. They need the package index."""

import json
import re
import shutil

import pytest

from fixtures.cells import TORCH_INDEX, locked
from rllib_repros import paths
from rllib_repros.corpus import catalog
from rllib_repros.envs import build
from rllib_repros.results.reports import CellSummary
from rllib_repros.run import plan, schedule
from rllib_repros.run.options import Options
from rllib_repros.upstream import blame, temporary_envs
from tests.samples import cli

pytestmark = pytest.mark.ray

SLUG = "restore_resets_adam_moments"
SPAN = ["--from", "2.55.1", "--to", "2.56.0"]


@pytest.fixture(scope="module", autouse=True)
def built():
    """Each command would otherwise download Torch, and drop it again when it ends."""
    for name in ("ray2.55.1", "ray2.56.0"):
        build.prepare(locked(name), TORCH_INDEX).release()


@pytest.fixture(scope="module")
def unaware(tmp_path_factory):
    """A project whose one repro does not know that upstream has fixed it."""
    root = tmp_path_factory.mktemp("project")
    shutil.copy(paths.bundled() / "matrix.toml", root)
    shutil.copytree(paths.bundled() / "locks", root / "locks")
    (root / "repros/topic").mkdir(parents=True)
    source = catalog.select([SLUG])[0].source
    (root / f"repros/topic/{SLUG}.py").write_text(re.sub(r"# when = .*\n", "", source))
    return root


def ranges(done):
    assert done.returncode == 0, done.stderr
    return [(r["first"], r["last"], r["outcome"]) for r in json.loads(done.stdout)["ranges"]]


def test_sweep_finds_the_header_wrong_and_bisect_the_edge(unaware):
    done = cli("sweep", *SPAN, cwd=unaware)
    assert done.returncode == 1, done.stderr
    assert "passed where a `when` holds: 2.56.0" in " ".join(done.stdout.split())
    assert cli("sweep", *SPAN, cwd=unaware).stderr == ""
    stored = (unaware / f"measurements/repros/{SLUG}.json").read_text()
    assert "AssertionError" in stored
    assert str(unaware) not in stored
    assert ranges(cli("bisect", SLUG, *SPAN, "--json", "-", cwd=unaware)) == [
        ("2.55.1", "2.55.1", "reproduced"),
        ("2.56.0", "2.56.0", "passed"),
    ]


def test_bisect_a_plain_script(tmp_path):
    script = tmp_path / "train.py"
    script.write_text("import importlib.metadata as m\nprint('ray', m.version('ray'))\nexit(1)\n")
    assert ranges(cli("bisect", script, *SPAN, "--match", r"ray 2\.56", "--json", "-")) == [
        ("2.55.1", "2.55.1", "other-error"),
        ("2.56.0", "2.56.0", "reproduced"),
    ]


def test_blame_names_ray(unaware):
    options = Options(reruns=0, torch_index=TORCH_INDEX, by_code=True)
    now, repro = locked("ray2.56.0"), catalog.load(unaware / f"repros/topic/{SLUG}.py")
    (task,) = plan.tasks([repro], [now], ["bug"])
    (result,) = schedule.run([task], options).results
    bench, before = temporary_envs.TemporaryEnvs(options), CellSummary.of(locked("ray2.55.1"))
    ((package, how),) = blame.Inquiry(before, now, None, bench, print, [(task, result)]).verdicts()
    bench.close()
    assert package == "ray"
    assert "2.55.1 -> 2.56.0" in how
