import pytest

from rllib_repros.authoring import rules
from rllib_repros.corpus import catalog, headers
from rllib_repros.results import drafting, verdict
from rllib_repros.results.observation import Link
from rllib_repros.results.reports import ErrorSummary
from rllib_repros.upstream import changes
from tests import samples
from tests.sample_corpus import TRACEBACK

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


def test_a_fix_on_a_nightly_ends_at_the_newest_release():
    facts, result = {"ray": "3.0.0.dev0"}, samples.result("passed", False)
    header, _ = headers.parse(changes.accepting(samples.repro(), result, facts, "ray", "2.61.0"))
    releases = ("2.61.0", "2.62.0", "3.0.0.dev0")
    assert [len(verdict.expected(header, "bug", {"ray": ray})) for ray in releases] == [1, 0, 0]


def test_the_edit_for_a_bare_upstream_assert_passes_check_and_is_what_new_drafts(corpus):
    text = TRACEBACK.replace("KeyError: 'seq_lens'", "AssertionError")
    error = ErrorSummary("AssertionError", "")
    result = samples.result("other-error", False, error=error, traceback=text)
    repro = corpus.add("a")
    repro.path.write_text(changes.accepting(repro, result, NOW, "ray"))
    edited = catalog.load(repro.path)
    assert rules.problems(edited) == []
    assert edited.header.failure[-1].key == drafting.draft([text]).key


@pytest.mark.parametrize(
    "failure",
    [
        'failure = [{ raises = "KeyError", match = "declared" }]  # a remark',
        f'{samples.FAILURE}  # a remark\n[tool.repro.failure.when]\nray = ">=2"',
        f'{samples.FAILURE}  # a remark\n\n[tool.uv]\nexclude-newer = "2025-01-01"',
    ],
)
def test_an_edit_works_on_any_layout_and_keeps_comments(failure):
    repro = samples.repro(failure=failure)
    result = samples.result("other-error", False, error=ErrorSummary("TypeError", "it's a\\b"))
    (old,), (new,) = expected_after_edit(repro, result, "2.55.1", "2.56.0")
    assert (old.raises, new.raises) == ("KeyError", "TypeError")
    assert "# a remark" in changes.accepting(repro, result, NOW, "ray")
