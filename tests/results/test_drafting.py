import re

import pytest

from rllib_repros.results import drafting
from tests.sample_corpus import TRACEBACK


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("gymnasium.error.NameNotFound: Environment `Maze` doesn't exist.", "NameNotFound"),
        ("queue.Empty", "Empty"),
        ("StopIteration", "StopIteration"),
    ],
)
def test_an_error_need_not_be_called_one(line, name):
    signature = drafting.draft([TRACEBACK.replace("KeyError: 'seq_lens'", line)])
    assert (signature.raises, signature.where) == (name, "policy.py:loss")


@pytest.mark.parametrize("keyword", ["sgd_minibatch_size", "x" * 90])
def test_an_unexpected_keyword_stays_in_the_pattern(keyword):
    message = "AlgorithmConfig.training() got an unexpected keyword argument '{}'"
    pattern = drafting.draft([f"TypeError: {message.format(keyword)}"]).match
    assert re.search(pattern, message.format(keyword))
    assert not re.search(pattern, message.format("lerning_rate"))
