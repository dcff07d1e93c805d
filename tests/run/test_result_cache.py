from dataclasses import replace
from pathlib import Path

import pytest

from rllib_repros.results.observation import Observation
from rllib_repros.run import judging, plan, result_cache
from rllib_repros.run.options import Launch, Options
from tests import samples

pytestmark = pytest.mark.usefixtures("cache")

FOLDER = Path("ray2.43.0-0123456789abcdef")
BUG, FIXED = plan.tasks([samples.repro()], [samples.cell()])
RETURNED = Observation("returned", seconds=5.0)


def reused(task, python="3.12", **options):
    entry = result_cache.get(task, FOLDER, Options(**options))
    return bool(entry and result_cache.reusable(task, entry, Options(**options), python))


@pytest.mark.parametrize(
    ("stored", "serves"), [("fork", ["auto", "fork"]), ("spawn", ["auto", "spawn"])]
)
def test_a_launch_that_was_asked_for_is_not_answered_by_the_other(stored, serves):
    result_cache.put(FIXED, FOLDER, Launch(stored), RETURNED)
    assert [launch for launch in Launch if reused(FIXED, launch=launch)] == serves


def test_another_python_or_a_shorter_timeout_runs_again():
    result_cache.put(FIXED, FOLDER, Launch.fork, RETURNED)
    assert [reused(FIXED), reused(FIXED, "3.12.1"), reused(FIXED, timeout=4)] == [
        True,
        False,
        False,
    ]


def test_an_unexpected_outcome_serves_only_runs_that_would_not_repeat_it():
    result_cache.put(BUG, FOLDER, Launch.fork, RETURNED)
    assert [reused(BUG), reused(BUG, reruns=0)] == [False, True]


def test_an_edited_header_keeps_the_entry_only_by_code():
    result_cache.put(FIXED, FOLDER, Launch.fork, RETURNED)
    edited = replace(FIXED, repro=samples.repro(keys='tags = ["new"]'))
    assert [reused(edited), reused(edited, by_code=True)] == [False, True]


def test_a_timeout_drops_the_older_entry():
    result_cache.put(FIXED, FOLDER, Launch.spawn, RETURNED)
    seen = Observation("timeout")
    result_cache.update(FIXED, FOLDER, Launch.fork, seen, judging.judged(FIXED, seen))
    assert result_cache.get(FIXED, FOLDER, Options()) is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:20],
        lambda data: data.replace(b"returned", b"died"),
        lambda _: b"[" * 10**5,
    ],
)
def test_a_damaged_entry_is_no_entry(cache, damage):
    result_cache.put(FIXED, FOLDER, Launch.fork, RETURNED)
    for file in cache.glob("results/*"):
        file.write_bytes(damage(file.read_bytes()))
    assert result_cache.get(FIXED, FOLDER, Options()) is None
