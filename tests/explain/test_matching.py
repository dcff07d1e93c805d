import pytest

from rllib_repros.corpus import catalog
from rllib_repros.explain import logs, matching
from rllib_repros.results.measurements import Measurements
from tests.explain import pastes, unrelated
from tests.sample_corpus import LOGS, LOUD, SILENT, TRACEBACK

FOUNDING = sorted(LOGS.glob("*.log"))
GENERIC = 'raises = "IndexError"\nmatch = "tuple index out of range"\nwhere = "policy.py:loss"'


def explain(text):
    return matching.Index(catalog.select(), Measurements()).explain([logs.clean(text)])


def found(text):
    return [(match.repro.slug, match.confidence) for match in explain(text).matches]


@pytest.fixture(scope="module")
def real():
    return matching.Index(catalog.select(), Measurements())


@pytest.mark.parametrize("paste", pastes.ALL)
def test_a_founding_traceback_leads_to_its_repro_however_it_is_pasted(real, paste):
    assert len(FOUNDING) == 5
    for log in FOUNDING:
        best = real.explain([logs.clean(paste(log.read_text()))]).matches[0]
        assert (best.repro.slug, best.confidence) == (log.stem, "strong")


@pytest.mark.parametrize(
    ("line", "slug"),
    [
        ("KeyError: 'seq_lens'", "ppo_value_returned_as_state"),
        (
            "beta1 as a Tensor is not supported for capturable=False and foreach=True",
            "appo_restore_tensor_betas",
        ),
        (
            "AssertionError: ({'red': {'learner_stats': {}}}, 'red')",
            "ppo_policy_batch_below_minibatch",
        ),
        (
            "ValueError: Value is not broadcastable with batch_shape+event_shape: "
            "torch.Size([640]) vs torch.Size([20]).",
            "rnn_last_step_only",
        ),
        (
            "TypeError: '<=' not supported between instances of 'float' and 'Float'",
            "tune_space_in_build",
        ),
        (
            "TypeError: '<' not supported between instances of 'Float' and 'float'",
            "tune_space_entropy_coeff",
        ),
    ],
)
def test_the_last_line_alone_is_enough(real, line, slug):
    assert real.explain([line]).matches[0].repro.slug == slug


def test_unrelated_errors_have_no_match(real):
    assert [text for text in unrelated.errors() if real.explain([text]).matches] == []


def test_the_frame_decides_between_equal_messages(corpus):
    corpus.add("elsewhere", LOUD.replace("policy.py", "model.py"))
    corpus.add("here", LOUD)
    assert found(TRACEBACK) == [("here", "strong")]


def test_the_measured_traceback_decides_between_equal_signatures(corpus):
    corpus.measure(corpus.add("a"), {"2.9.0": 0}, TRACEBACK.replace("algorithm.py", "tuner.py"))
    corpus.measure(corpus.add("b"), {"2.9.0": 0}, TRACEBACK)
    assert [slug for slug, _ in found(TRACEBACK)] == ["b", "a"]


def test_every_signature_counts(corpus):
    corpus.add("a", GENERIC, LOUD)
    assert found(TRACEBACK) == [("a", "strong")]


def test_a_cause_that_was_measured_behind_the_declared_error_counts(corpus):
    cause = TRACEBACK.replace("KeyError: 'seq_lens'", "OSError: no encoder for 3 channels")
    corpus.measure(corpus.add("a"), {"2.9.0": 0}, f"{cause}\nDuring handling of it\n{TRACEBACK}")
    assert found(cause.replace("3 channels", "12 channels")) == [("a", "possible")]


def test_a_generic_message_matches_only_at_its_frame(corpus):
    corpus.add("a", GENERIC)
    text = TRACEBACK.replace("KeyError: 'seq_lens'", "IndexError: tuple index out of range")
    assert found(text) == [("a", "possible")]
    assert found(text.replace("policy.py", "other.py")) == []
    alone = explain("IndexError: tuple index out of range")
    assert (alone.matches, alone.generic) == ([], True)


def test_the_same_message_from_outside_ray_or_of_another_class_is_no_match(corpus):
    corpus.add("a")
    assert found(TRACEBACK.replace("ray/rllib/policy", "x/y").replace("ray/rllib", "x")) == []
    assert found(TRACEBACK.replace("KeyError", "ValueError")) == []


def test_later_lines_of_a_log_are_not_taken_for_the_message(corpus):
    corpus.add("a")
    assert found("KeyError: 'obs'\nthe batch had seq_lens") == []


def test_a_reworded_message_is_a_possible_match(corpus):
    corpus.add("a", 'raises = "ValueError"\nmatch = "Cannot evaluate without an evaluation worker"')
    assert found("ValueError: Can't evaluate without an evaluation worker") == [("a", "possible")]


def test_words_find_a_silent_failure(corpus):
    story = "The lr restarts when I resume.\n\nIt drops.\n\nA counter is lost.\n\nSave it.\n"
    corpus.add("schedule", SILENT, story=story)
    corpus.add("other")
    assert found("learning rate resets after restore") == [("schedule", "words")]
    assert found("the printer resets after lunch") == []
