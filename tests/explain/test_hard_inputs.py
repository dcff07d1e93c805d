"""Inputs that are easy to answer wrongly. Each has its `repro`, or what the answer `says`.

No repro has the cause of those that are `unknown`, so their answer must claim none.
"""

import json

import pytest

from tests.sample_corpus import LOGS

LINES = (LOGS.parent / "hard_inputs.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["cause"][:40])
def test_a_hard_input(command, case):
    text = case["input"].encode()
    matches = command("explain", "--json", "-", stdin=text).json["matches"]
    if "repro" in case:
        assert matches[0]["repro"] == case["repro"]
    elif "says" in case:
        assert case["says"] in command("explain", stdin=text).prose[:600]
        assert "strong" not in {match["confidence"] for match in matches}
    else:
        assert {match["confidence"] for match in matches} <= {"words", "weak"}
