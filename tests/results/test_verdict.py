import pytest
from hypothesis import given

from fixtures import strategies as some
from rllib_repros.corpus.headers import Header, Signature
from rllib_repros.results.observation import Error, Frame, Link, Observation
from rllib_repros.results.verdict import judge, matches

OLD, NEW = {"ray": "2.2.0"}, {"ray": "2.3.0"}
SIGNATURE = Signature({"ray": "<2.3"}, "KeyError", "seq_lens", "ppo.py:loss")
HEADER = Header("usage", ("test",), (SIGNATURE,))
HERE = Frame("/ray/ppo.py", 1, "loss")


def raised(*links):
    return Observation("raised", (Error("main", links),))


@given(some.types, some.words, some.files, some.functions, some.observations)
def test_reproduced_exactly_when_one_link_has_every_part(kind, word, file, function, seen):
    header = Header("usage", ("test",), (Signature({}, kind, word, f"{file}:{function}"),))
    parts = {
        (link.type, link.message, frame.file, frame.function)
        for error in seen.errors
        for link in error.links
        for frame in link.frames
    }
    shown = (kind, word, f"/site-packages/{file}", function) in parts
    assert (judge(header, "bug", OLD, seen).outcome == "reproduced") == shown


@given(some.observations)
def test_only_a_clean_return_passes(seen):
    clean = seen.end == "returned" and not seen.errors
    assert (judge(HEADER, "bug", OLD, seen).outcome == "passed") == clean
    assert judge(HEADER, "fixed", OLD, seen).as_expected == clean
    assert judge(HEADER, "bug", NEW, seen).as_expected == clean


def test_parts_on_different_links_do_not_add_up():
    seen = raised(Link("KeyError", "seq_lens"), Link("ValueError", "seq_lens", (HERE,)))
    assert judge(HEADER, "bug", OLD, seen).outcome == "other-error"


@pytest.mark.parametrize(
    ("variant", "facts", "as_expected"),
    [("bug", OLD, True), ("bug", NEW, False), ("fixed", OLD, False)],
)
def test_when_decides_expectation_not_outcome(variant, facts, as_expected):
    cause = Link("KeyError", "'seq_lens'", (HERE,))
    found = judge(HEADER, variant, facts, raised(Link("ValueError", "tower"), cause))
    assert (found.outcome, found.as_expected, found.link) == ("reproduced", as_expected, cause)


def test_where_names_a_whole_file():
    assert not matches(SIGNATURE, Link("KeyError", "seq_lens", (Frame("/ray/appo.py", 1, "loss"),)))


def test_a_slow_call_is_not_yet_a_hang():
    header = Header("usage", ("test",), (Signature(hangs_after=5, where="ppo.py"),))
    outcomes = [
        judge(header, "bug", OLD, Observation("stopped", stack=(Frame("ppo.py", 1, "f", age),)))
        for age in (4.5, 5)
    ]
    assert [found.outcome for found in outcomes] == ["timeout", "reproduced"]
