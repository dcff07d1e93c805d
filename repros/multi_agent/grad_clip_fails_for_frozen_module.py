# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.40.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-01-31T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "stops"
# origin = "finding"
# stack = "new"
# algorithms = ["PPO"]
# sources = ["Found by the law `modules_train_as_told`."]
# upstream = { state = "fixed", checked = 2026-12-29 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.41" }
# raises = "IndexError"
# match = "list index out of range"
# where = "torch_utils.py:clip_gradients"
#
# [[tool.repro.reaches]]
# settings = { grad_clip = "> 0", grad_clip_by = "not value|norm" }
# multi_agent = true
# trains = true
# only_if = "a module is left out of training, or has no data in a batch"
# ///
"""Clipping gradients by their global norm raises an IndexError if a module does not train.

Symptom: an update fails in `clip_gradients` when a module is not in `policies_to_train`, or has no
data in the batch. APPO, DQN and IMPALA clip in this way by default.

Cause: the learner clips the gradients of every module, and `clip_gradients` asks the first of them
for its device. Such a module has none.

Fix: upgrade to Ray 2.41, or use a Learner that passes over a module without gradients. Clipping by
`norm` or by `value` works too.
"""

import sys
from typing import Any

import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.examples.envs.classes.multi_agent import MultiAgentCartPole


class SkippingLearner(PPOTorchLearner):
    def postprocess_gradients_for_module(
        self, *, module_gradients_dict: dict, **kwargs: Any
    ) -> dict:
        if not module_gradients_dict:
            return {}
        return super().postprocess_gradients_for_module(
            module_gradients_dict=module_gradients_dict, **kwargs
        )


def weights(algo: PPO, module_id: str) -> np.ndarray:
    return np.concatenate([np.ravel(layer) for layer in algo.get_weights()[module_id].values()])


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(learner_class: type) -> None:
    config = (
        set_learner(PPOConfig(), learner_class)
        .environment(MultiAgentCartPole, env_config={"num_agents": 2})
        .multi_agent(
            policies={"main", "frozen"},
            policy_mapping_fn=lambda agent, *args, **kwargs: ["main", "frozen"][agent],
            policies_to_train=["main"],
        )
        .env_runners(num_env_runners=0, batch_mode="complete_episodes")
        .training(grad_clip=0.5, grad_clip_by="global_norm")
        .training(train_batch_size_per_learner=8, minibatch_size=8, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=0)
    )
    algo = PPO(config=config)
    main, frozen = weights(algo, "main"), weights(algo, "frozen")
    algo.train()
    assert not np.array_equal(main, weights(algo, "main")), "the main module did not train"
    assert np.array_equal(frozen, weights(algo, "frozen")), "the frozen module trained"


def bug() -> None:
    train(PPOTorchLearner)


def fixed() -> None:
    # rllib-repros: ignore[grad_clip_fails_for_frozen_module]
    train(SkippingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
