import pytest

from rllib_repros.corpus import headers
from rllib_repros.results import verdict
from rllib_repros.results.observation import Link
from rllib_repros.results.reports import ErrorSummary
from rllib_repros.upstream import changes
from tests import samples

NOW = {"ray": "2.56.0"}


@pytest.mark.parametrize(
    ("result", "should_fail", "kind"),
    [
        (samples.result(), False, None),
        (samples.result("passed", False), True, "fixed upstream"),
        (samples.result("reproduced", False), False, "regression"),
        (samples.result("timeout", False), False, "regression"),
        (samples.result("other-error", False), True, "error changed"),
        (samples.result("other-error", False, variant="fixed"), False, "our fix broken"),
        (samples.result("passed", False, flaky=True), True, "flaky"),
        (samples.result("setup-error", False), True, "environment broken"),
    ],
)
def test_kind(result, should_fail, kind):
    assert changes.classify(result, should_fail) == kind


def expected_after_edit(repro, result, *releases):
    header, _ = headers.parse(changes.accepting(repro, result, NOW, "ray"))
    return [verdict.expected(header, "bug", {"ray": release}) for release in releases]


@pytest.mark.parametrize("when", ["", '\nwhen = { ray = ">=2.41" }'])
def test_edit_for_a_fix_keeps_the_file_as_a_guard(when):
    repro = samples.repro(failure=samples.FAILURE + when)
    before, after = expected_after_edit(repro, samples.result("passed", False), "2.55.1", "2.56.0")
    assert (len(before), after) == (1, [])


def test_edit_for_a_regression_reopens_the_signature():
    repro = samples.repro(failure=samples.FAILURE + '\nwhen = { ray = "<2.3" }')
    result = samples.result("reproduced", False, signature=repro.header.failure[0].key)
    found = expected_after_edit(repro, result, "2.2.0", "2.55.1", "2.56.0")
    assert [len(signatures) for signatures in found] == [1, 0, 1]


def test_edit_for_a_changed_error_matches_it_in_other_runs():
    error = ErrorSummary("TypeError", 'bad "shape" (32, 4) at 0x7f\nmore')
    result = samples.result("other-error", False, error=error)
    (old,), (new,) = expected_after_edit(samples.repro(), result, "2.55.1", "2.56.0")
    assert old.raises == "KeyError"
    assert verdict.matches(new, Link("TypeError", 'bad "shape" (8, 16) at 0xabc'))
