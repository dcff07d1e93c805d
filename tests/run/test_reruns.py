import pytest

from rllib_repros.run import reruns
from tests import samples

GOOD, BAD, SLOW = "passed", "other-error", "timeout"


@pytest.mark.parametrize(
    ("runs", "forked", "count", "outcome", "flaky"),
    [
        ([GOOD], True, 1, GOOD, False),
        ([BAD], True, 0, BAD, False),
        ([BAD, BAD], True, 1, BAD, False),
        ([SLOW, GOOD, GOOD], True, 1, GOOD, False),
        ([SLOW, BAD, BAD], True, 1, BAD, False),
        ([SLOW, GOOD, GOOD], True, 2, GOOD, False),
        ([BAD, GOOD, BAD], True, 1, BAD, True),
        ([BAD, BAD, GOOD], True, 2, BAD, True),
        ([BAD, GOOD], False, 1, BAD, True),
        ([BAD, GOOD, GOOD], False, 2, BAD, True),
    ],
)
def test_which_run_is_the_answer(runs, forked, count, outcome, flaky):
    first, *again = (samples.result(each, each == GOOD) for each in runs)
    decision = reruns.decide(first, lambda: again.pop(0), count=count, forked=forked)
    result = decision.result
    assert (result.outcome, result.flaky, list(result.reruns)) == (outcome, flaky, runs[1:])
    assert result.as_expected == (outcome == GOOD)
    assert decision.overruled == (None if outcome == runs[0] else first)
