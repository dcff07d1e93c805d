import re

import pytest

from rllib_repros.corpus import patterns


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("key {s}", "key {s}"), ("key {s}", "kez"), (r"a{2}\{", "aa{"), ("[{]x", "{x"), ("^$", "\n")],
)
def test_a_pattern_means_what_it_does_to_re(pattern, text):
    assert patterns.search(pattern, text) == bool(re.search(pattern, text))


def test_a_search_that_would_not_end_is_given_up():
    with pytest.raises(patterns.SlowPatternError, match="took over 1 s"):
        patterns.search("(a|aa)+$", "a" * 99 + "!")


@pytest.mark.parametrize("pattern", [r"(\w+ ?)+ is", r"(a*)*b", r"(?:x|[a-z]+){2,}", r"(.*,)+x"])
def test_a_repeated_repeat_is_recognised(pattern):
    assert patterns.can_backtrack(pattern)


@pytest.mark.parametrize("pattern", [r"(\d+, )+", r"(a|b)+", r"\(\w+\)+", r"(\w+)?x", r"[(a+)]+"])
def test_a_harmless_repeat_is_not(pattern):
    assert not patterns.can_backtrack(pattern)
