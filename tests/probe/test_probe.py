"""Each misbehaviour gets its outcome, and the variant after it is none the worse."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.cells import locked
from rllib_repros import paths
from rllib_repros.corpus import catalog
from rllib_repros.run import isolation
from rllib_repros.run.plan import Task

pytestmark = pytest.mark.ray

FILE = paths.bundled() / "fixtures/variants/misbehave.py"


@pytest.fixture(scope="module", params=["ray1.4.0", "ray2.2.0", "newest"])
def cell(request):
    return request.param


@pytest.fixture
def misbehave(call, cell):
    def run(case):
        result = call(FILE, "bug", cell, case=case)
        after = call(FILE, "fixed", cell)
        assert after.outcome == "passed", after.describe() + Path(after.log).read_text()
        return result

    return run


@pytest.fixture
def limited(runner):
    original = runner.options
    yield lambda **limits: setattr(runner, "options", replace(original, **limits))
    runner.options = original


@pytest.mark.parametrize(
    ("case", "outcome", "error"),
    [
        ("fail", "reproduced", "KeyError"),
        ("as_cause", "reproduced", "KeyError"),
        ("in_task", "reproduced", "KeyError"),
        ("cause_in_task", "reproduced", "KeyError"),
        ("in_thread", "reproduced", "KeyError"),
        ("in_thread_then_hang", "reproduced", "KeyError"),
        ("in_actor_thread", "reproduced", "KeyError"),
        ("in_env_constructor", "reproduced", "KeyError"),
        ("in_env_step_restarted", "reproduced", "KeyError"),
        ("in_env_step_not_restarted", "reproduced", "KeyError"),
        ("wrong_error", "other-error", "TypeError"),
        ("wrong_place", "other-error", "KeyError"),
        ("disowned", "other-error", "RuntimeError"),
        ("other_in_thread_then_hang", "other-error", "TypeError"),
        ("system_exit", "other-error", "SystemExit"),
        ("handled", "passed", None),
        ("only_printed", "passed", None),
        ("segfault", "crashed", None),
        ("exit_zero", "crashed", None),
        ("kill_own_group", "crashed", None),
        ("kill_head", "crashed", None),
        ("kill_probe", "crashed", None),
    ],
)
def test_outcome(misbehave, case, outcome, error):
    result = misbehave(case)
    assert result.outcome == outcome, result.describe() + result.traceback
    assert (result.error and result.error.type) == error
    assert result.as_expected == (outcome == "reproduced")
    if case.endswith("then_hang"):
        assert "--- stopped" in Path(result.log).read_text()


def test_hang_says_where(misbehave, limited):
    limited(timeout=2)
    result = misbehave("hang")
    assert result.outcome == "timeout"
    assert "in hang > threading.py" in result.detail


def test_runaway_memory(misbehave, limited):
    limited(memory_gib=0.5)
    result = misbehave("runaway_memory")
    assert (result.outcome, result.detail) == ("crashed", "it used more than 0.5 GiB of memory")


def test_flood_of_output_keeps_its_end(misbehave):
    result = misbehave("flood")
    log = Path(result.log).read_text()
    assert result.outcome == "passed"
    assert "the last line" in log
    assert len(log) < 600_000


@pytest.mark.parametrize("case", ["leave_things", "leave_detached_actor", "leave_placement_group"])
def test_leftovers_reach_no_other_variant(call, cell, case):
    for step in (case, "finds_nothing_left"):
        result = call(FILE, "fixed", cell, case=step)
        assert result.outcome == "passed", result.traceback


def test_workers_that_died_as_they_started_hold_up_no_other_variant(call, limited):
    limited(timeout=30)
    result = call(FILE, "fixed", case="lose_starting_workers")
    assert result.outcome == "passed", result.traceback
    assert call(FILE, "bug", case="in_task").outcome == "reproduced"


def test_a_dirty_head_is_no_part_of_the_next_error(call):
    call(FILE, "fixed", case="leave_detached_actor")
    result = call(FILE, "bug", case="wrong_error")
    assert result.traceback.count("Traceback (most recent call last)") == 1


def test_surroundings_are_fixed_and_private(runner, call, cell):
    def look():
        log = Path(call(FILE, "fixed", cell, case="print_surroundings").log).read_text()
        return json.loads(log.partition("SURROUNDINGS")[2].partition("\n")[0])

    first, second = look(), look()
    assert first["draws"] == second["draws"]
    assert (first["zone"], first["gpus"]) == ("UTC", 0)
    assert first["up"] == ["lo"] or not runner.is_isolated()
    assert first["home"] == ["ray_bootstrap_config.yaml"]
    assert "PYTEST_CURRENT_TEST" not in first["env"]


@pytest.mark.parametrize(
    ("case", "outcome"),
    [("data_ends_its_thread", "passed"), ("interrupted_in_thread", "other-error")],
)
def test_only_ray_data_may_interrupt_a_thread(call, case, outcome):
    result = call(FILE, "bug", case=case)
    assert result.outcome == outcome, result.describe()


def test_remote_learner_thread(call):
    result = call(FILE, "bug", case="in_remote_learner_thread")
    assert result.outcome == "reproduced", result.traceback


@pytest.mark.parametrize(("where", "outcome"), [("stuck", "reproduced"), ("other", "timeout")])
def test_declared_hang_needs_its_frame(runner, limited, tmp_path, where, outcome):
    file = tmp_path / "hangs.py"
    file.write_text(
        '# /// script\n# [tool.repro]\n# kind = "usage"\n# sources = ["test"]\n'
        f'# [[tool.repro.failure]]\n# hangs_after = 1\n# where = "hangs.py:{where}"\n# ///\n'
        "import time\ndef stuck(): time.sleep(600)\ndef bug(): stuck()\n"
    )
    limited(timeout=4 if outcome == "timeout" else 60)
    assert runner.run(Task(catalog.load(file), locked("newest"), "bug")).outcome == outcome


def test_the_cell_needs_no_fallback(runner, call, cell):
    """A shortcut that breaks would otherwise only make these tests slow."""
    assert call(FILE, "fixed", cell).outcome == "passed"
    assert [warning for warning in runner.warnings() if warning != isolation.WARNING] == []
