# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# origin = "finding"
# stack = "new"
# algorithms = ["DQN"]
# sources = ["Found by the law `options_replay`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "Adam runs with another epsilon"
#
# [[tool.repro.reaches]]
# algorithms = ["DQN"]
# settings = { adam_epsilon = "> 0.00000001" }
# ///
"""DQN ignores `adam_epsilon`: Adam keeps Torch's default of 1e-8.

Symptom: `training(adam_epsilon=1.5e-4)`, as Rainbow has it, changes nothing. Nothing warns.

Cause: only the old API stack's policy reads the setting, though its docs do not say so. DQN's
learner builds Adam with the learning rate alone.

Fix: build the optimizer in a learner subclass.
"""

import sys

import gymnasium as gym
import ray
import torch
from ray.rllib.algorithms.dqn import DQNConfig

EPSILON = 1.5e-4


class LearnerWithEpsilon(DQNConfig().get_default_learner_class()):
    def configure_optimizers_for_module(self, module_id: str, config: DQNConfig) -> None:
        params = self.get_parameters(self.module[module_id])
        self.register_optimizer(
            module_id=module_id,
            optimizer=torch.optim.Adam(params, eps=config.adam_epsilon),
            params=params,
            lr_or_lr_schedule=config.lr,
        )


def check_optimizer(config: DQNConfig) -> None:
    optimizer = config.build_learner(env=gym.make("CartPole-v1")).get_optimizer()
    epsilon = optimizer.param_groups[0]["eps"]
    assert epsilon == EPSILON, f"Adam runs with another epsilon: {epsilon}"


def bug() -> None:
    check_optimizer(DQNConfig().training(adam_epsilon=EPSILON))


def set_learner(config: DQNConfig, learner_class: type) -> DQNConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[dqn_adam_epsilon_ignored]
    check_optimizer(set_learner(DQNConfig(), LearnerWithEpsilon).training(adam_epsilon=EPSILON))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
