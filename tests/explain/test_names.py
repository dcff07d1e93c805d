import pytest

from rllib_repros.explain import names
from rllib_repros.render.names import render

KEYWORD = "TypeError: AlgorithmConfig.training() got an unexpected keyword argument '{}'"
NEWER = "AttributeError: 'PPOConfig' object has no attribute 'env_runners'"
NO_MODULE = "ModuleNotFoundError: No module named 'ray.rllib.algorithms.{}'"
STUB = (
    "ValueError: `exploration` has been deprecated. Use `AlgorithmConfig.env_runners(..)` instead."
)
RAISED = 'File "/a/ray/tune/tune.py"\nDeprecationWarning: The `local_dir` argument is deprecated.'
WARNED = "WARNING deprecation.py:50 -- DeprecationWarning: `build` has been deprecated."


def said(text, ray=None):
    return " ".join(render(names.find(text, ray)).split())


@pytest.mark.parametrize(
    ("text", "action", "parts"),
    [
        (KEYWORD.format("sgd_minibatch_size"), "edit", ["2.0.0 to 2.37.0", "(minibatch_size="]),
        (KEYWORD.format("num_env_runners"), "edit", ["env_runners(num_env_runners="]),
        (KEYWORD.format("clip_param"), "other-class", ["PPOConfig.training(clip_param="]),
        (NEWER, "upgrade", ["2.20.0", "PPOConfig.rollouts"]),
        (NO_MODULE.format("ppo"), "upgrade", ["Ray 2.0.0 to"]),
        ("pickle.load(f)\n" + NO_MODULE.format("ppo.ppo_learner_config"), "edit", ["checkpoint"]),
        ("ImportError: cannot import name 'sac' from 'ray.rllib.agents.sac'", "edit", ["1.13.0"]),
        (STUB, "edit", ["2.0.0 to 2.40.0", "env_runners"]),
        (RAISED, "edit", ["ray.tune.run(local_dir=", "storage_path"]),
        ("PPOTrainer", "edit", ["ray.rllib.algorithms.ppo.PPO "]),
        ("MeanStdFilter", "keep", ["ray.rllib.utils.filter"]),
    ],
)
def test_a_missing_name_gets_its_releases_and_what_to_do(text, action, parts):
    assert names.find(text)[0].action == action
    for part in parts:
        assert part in said(text)


@pytest.mark.parametrize(
    "text",
    [
        "hang",
        "ModuleNotFoundError: No module named 'gym'",
        "TypeError: reset() got an unexpected keyword argument 'seed'",
        "AttributeError: 'NoneType' object has no attribute 'rollouts'",
        f"{WARNED}\nKeyError: 'advantages'",
    ],
)
def test_other_errors_get_no_answer(text):
    assert names.find(text) == []


@pytest.mark.parametrize("owner", ["'PPOConfig'", "PPOConfig", "Why `PPOConfig`"])
def test_a_retyped_attribute_error_may_lack_the_word_object(owner):
    assert said(f"{owner} has no attribute 'env_runners'") == said(NEWER) != ""


def test_the_users_release_decides():
    assert names.find(NEWER, "2.43.0") == []
    assert "Your Ray 2.9.2 was not measured; 2.9.0, the nearest, lacks it" in said(NEWER, "2.9.2")


def test_a_paste_from_a_forum_gives_the_same_answer():
    pasted = NEWER.replace(" '", " \u2018").replace("'", "\u2019").replace("has no", "has\r\nno")
    assert names.find(pasted) == names.find(NEWER) != []


def test_json():
    (answer,) = names.find(KEYWORD.format("sgd_minibatch_size"))
    assert answer.document()["present"] == [{"first": "2.0.0", "last": "2.37.0"}]
    assert answer.document()["replacement"].endswith("training(minibatch_size=...)")
