"""A known defect excuses the value that it leads to, and no other."""

import numpy as np
import pytest

from laws.support import defect_checks
from laws.support.checks import Checks
from laws.support.merged_totals import MergedTotals

HELD = []
VIOLATED = [[]]


def breaches(check, *arguments, affecting=()):
    """Return, for each breach that a check reports, the defects that would explain it."""
    sent = []
    check(
        Checks(lambda kind, **note: sent.append(note["slugs"]), "cpu", affecting, None), *arguments
    )
    return sent


@pytest.mark.parametrize(
    ("got", "untrained", "want"),
    [
        ({"actor": 1.0, "critic": 2.0}, 3.0, HELD),
        ({"actor": 1.0, "critic": 3.0}, 3.0, [["critic_lstm_untrained_on_runners"]]),
        ({"actor": 1.0, "critic": 1000.0}, 3.0, VIOLATED),
        ({"actor": 5.0, "critic": 3.0}, 3.0, VIOLATED),
        ({"actor": 1.0, "critic": 3.0}, None, VIOLATED),
    ],
)
def test_only_the_untrained_critics_state_is_excused(got, untrained, want):
    right = {"actor": 1.0, "critic": 2.0}
    assert breaches(defect_checks.first_state, got, right, untrained) == want


@pytest.mark.parametrize(
    ("seeds", "want"),
    [
        ((4, 4), HELD),
        ((None, None), [["replay_buffer_ignores_seed"]]),
        ((4, 5), VIOLATED),
        ((4, None), VIOLATED),
    ],
)
def test_only_generators_without_a_seed_are_excused(seeds, want):
    assert breaches(defect_checks.generator_repeats, *map(np.random.default_rng, seeds)) == want


@pytest.mark.parametrize(
    ("got", "want"),
    [
        ({"old": 1.0, "added": 2.0}, HELD),
        ({"old": 1.0, "added": 3.0}, [["league_snapshot_plays_untrained"]]),
        ({"old": 1.0, "added": 4.0}, VIOLATED),
        ({"old": 4.0, "added": 3.0}, VIOLATED),
    ],
)
def test_only_the_runners_own_draw_is_excused(got, want):
    learned, drawn = {"old": 1.0, "added": 2.0}, {"added": 3.0}
    assert breaches(defect_checks.added_weights, got, learned, drawn) == want


@pytest.mark.parametrize(
    ("turns", "got", "want"),
    [
        ([3, 4, 5, 6], "SSS0123", HELD),
        ([3, 4, 5, 6], "SSS0156", [["late_agent_breaks_replay_after_cut"]]),
        ([3, 4, 5, 6], "S0123", [["concat_episode_misplaces_late_agent"]]),
        ([3, 4, 5, 6], "S0156", [["concat_episode_misplaces_late_agent"]]),
        ([3, 4, 5, 6], "SS0123", VIOLATED),
        ([3, 4, 5, 6], "SSS0124", VIOLATED),
        ([0, 3, 6], "0SS1SS2", HELD),
        ([0, 3, 6], "0SS3SS6", [["late_agent_breaks_replay_after_cut"]]),
        ([0, 3, 6], "0SS1SS6", VIOLATED),
        ([0, 3, 6], "0S1SSS2", VIOLATED),
    ],
)
def test_only_two_misalignments_of_joined_chunks_are_excused(turns, got, want):
    steps = [int(step) if step.isdigit() else step for step in got]
    cuts, shift = ([4], 2) if turns[0] else ([2, 4], 0)
    assert breaches(defect_checks.joined_steps, steps, turns, cuts, shift) == want


@pytest.mark.parametrize(("release", "wrong"), [((2, 43), 3), ((2, 47), 13), ((2, 40), 6)])
def test_a_wrong_lifetime_count_follows_from_the_runners_true_totals(release, wrong):
    totals = MergedTotals(release)
    totals.note(("steps",), 5)
    totals.note(("steps",), 8)
    totals.merge()
    assert totals.wrong_total(("steps",), true_total=8) == wrong
    assert totals.wrong_total(("steps",), true_total=9) is None


def test_a_changed_setup_is_a_known_breach_where_the_defect_is():
    def work_around(checks, is_expected):
        for _ in range(2):
            assert checks.works_around("crash") == is_expected

    assert breaches(work_around, True, affecting=["crash"]) == [["crash"]]
    assert breaches(work_around, False) == HELD
