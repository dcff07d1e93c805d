import pytest

from rllib_repros.authoring import rules
from tests.sample_corpus import CODE, LOUD, SILENT


def messages(repro):
    return " | ".join(problem.message for problem in rules.problems(repro))


def loud(match, where="policy.py"):
    return f"raises = 'KeyError'\nmatch = '{match}'\n" + (f"where = '{where}'" if where else "")


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"story": "Title.\n\nIt stops.\n\nA flag is off.\n\nTurn it on.\n"},
        {"story": "One-line title.\n\nSymptom, cause and fix: a short paragraph each.\n"},
        {"code": "def bug() -> None: ...\ndef fixed() -> None: ...\n"},
        {"code": CODE + "try:\n    train(1)\nexcept KeyError as error:\n    raise error\n"},
        {"code": CODE + "def step():\n    raise KeyError('the simulator is gone')\n"},
        {"code": CODE + "import os\nos.environ['A'] = '1'\n"},
        {"code": CODE.replace("train(True)", "import numpy\n    numpy.bool = bool")},
        {"source": "Ray forum, 2023: a subject"},
    ],
)
def test_what_the_format_allows(corpus, parts):
    assert messages(corpus.add("a", **parts)) == ""


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"source": " "}, "neither an address nor a citation"),
        ({"source": "https://"}, "neither an address nor a citation"),
        ({"story": ""}, "no docstring"),
        ({"story": "Only a title."}, "the symptom and the cause and the fix"),
        ({"story": "T.\n\nSymptom: a.\n\nCause: b.\n"}, "lacks a paragraph for the fix"),
        ({"story": "T\nover two lines.\n\na\n\nb"}, "title must be one line"),
        ({"main": ""}, "__main__"),
        ({"code": "def bug(): ..."}, "no `def fixed()`"),
        ({"code": CODE.replace("bug()", "bug(size)")}, "give defaults"),
        ({"code": CODE.replace("False", "True")}, "are the same"),
        ({"kind": "dependency"}, "needs `pins`"),
        ({"code": CODE + "from rllib_repros import paths"}, "must run alone"),
        ({"code": CODE + "from . import helper"}, "must run alone"),
        ({"code": CODE + "__import__('rllib_repros')"}, "must run alone"),
        ({"code": CODE + "from unittest import mock"}, "not a mock"),
        ({"code": CODE + "import torch\ntorch.optim.Adam.step = None"}, "patches torch.optim.Adam"),
        ({"code": CODE + "import torch\nsetattr(torch, 'x', 1)"}, "patches torch"),
        ({"code": CODE + "import ray"}, "must name the reporter's Ray"),
        ({"code": CODE + "raise KeyError('seq_lens')"}, "raises the declared KeyError"),
        ({"code": CODE + "e = KeyError(f'seq_lens {1}')\nraise e"}, "raises the declared"),
        ({"code": CODE + "KEY = 'seq_lens'\nraise KeyError(KEY)"}, "raises the declared"),
        ({"code": CODE + "raise KeyError('seq' + '_lens')"}, "raises the declared"),
    ],
)
def test_what_the_format_forbids(corpus, parts, expected):
    assert expected in messages(corpus.add("a", **parts))


@pytest.mark.parametrize("match", ["", ".*", ".", r"\w+", "e", "seq_lens|.*"])
def test_a_signature_that_fits_any_error_is_too_loose(corpus, match):
    assert "too loose" in messages(corpus.add("a", loud(match)))


def test_a_signature_with_no_words_needs_a_frame(corpus):
    assert messages(corpus.add("a", loud("^$"))) == ""
    assert "needs a `where`" in messages(corpus.add("b", loud("^$", where=None)))


def test_both_variants_must_reach_the_check_of_a_silent_failure(corpus):
    assert messages(corpus.add("a", SILENT)) == ""
    dodging = corpus.add("b", SILENT, code=CODE.replace("train(True)", "print()"))
    assert "fixed() never reaches" in messages(dodging)
    absent = corpus.add("c", SILENT, code=CODE.replace("no weight moved", "other words"))
    assert "neither variant reaches" in messages(absent)


def test_an_own_assert_may_not_stand_in_for_an_upstream_one(corpus):
    assert "raises the declared" in messages(corpus.add("a", f"{SILENT}\nwhere = 'ppo.py'"))


def test_check_goes_on_after_a_broken_file_and_names_lines(corpus, command):
    corpus.add("fine")
    corpus.add("no_kind").path.write_text("# /// script\n# [tool.repro]\n# ///\n")
    corpus.add("syntax", code="def (")
    ran = command("check")
    assert ran.status == 1
    assert "no_kind.py: tool.repro.kind: this key is required" in ran.out
    assert "syntax.py:19: invalid syntax" in ran.out
    assert "Not measured yet, which is fine: fine." in ran.out
    assert command("check", "fine").status == 0
    assert command("check", "missing").status == 2


def test_check_holds_corpus_files_to_their_measurements(corpus, command):
    repro = corpus.add("a", LOUD)
    corpus.measure(repro, {"2.9.0": 0, "2.43.0": None})
    (file,) = command("check", "--json", "-").json["repros"]
    assert file["measured"]
    assert file["problems"][0]["message"] == "bug() passed where a `when` holds: 2.43.0"
    copy = corpus.root / "a.py"
    copy.write_text(repro.source)
    assert command("check", copy).status == 0
