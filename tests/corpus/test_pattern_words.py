import pytest

from rllib_repros.corpus import pattern_words


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"size of a \(\d+\) differs", ["size of a differs"]),
        (r"'(Single|Multi)Runner' has", ["SingleRunner has", "MultiRunner has"]),
        (r"cannot (not )?be|gone", ["cannot not be", "cannot be", "gone"]),
        (r"lens(?s:.*)In [A-Z)|]{2,} tower", ["lens In tower"]),
        (r"__init__\(\) (?!never)fails", ["init fails"]),
        ("^$", [""]),
    ],
)
def test_a_pattern_gives_the_words_of_each_alternative(pattern, expected):
    assert {" ".join(words) for words in pattern_words.of(pattern)} == set(expected)


def test_the_number_of_alternatives_is_bounded():
    assert 0 < len(pattern_words.of("(a|b|c) " * 30)) <= 64
