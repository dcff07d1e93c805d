import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from fixtures.strategies import versions
from rllib_repros.corpus.conditions import holds, unmet


@given(versions, versions, st.booleans())
def test_a_bound_splits_all_versions_in_two(found, bound, early):
    facts = {"ray": found + "rc1" * early}
    below = holds({"ray": f"<{bound}"}, facts)
    assert below == (Version(found) < Version(bound))
    assert below != holds({"ray": f">={bound}"}, facts)


@given(versions)
def test_nothing_holds_for_a_missing_package(bound):
    assert not any(holds({"tensorflow": op + bound}, {"ray": bound}) for op in ("<", ">=", "!="))


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ({}, None),
        ({"torch": "==2.6.0", "DM_Tree": ">0", "python": "==3.12.*", "device": "cpu"}, None),
        ({"device": "cuda"}, "needs a cuda cell"),
        ({"torch": ">=2.7"}, "needs torch>=2.7, not 2.6.0+cpu"),
    ],
)
def test_reason(condition, reason):
    facts = {"torch": "2.6.0+cpu", "dm-tree": "0.1.8", "python": "3.12.1", "device": "cpu"}
    assert unmet(condition, facts) == reason
