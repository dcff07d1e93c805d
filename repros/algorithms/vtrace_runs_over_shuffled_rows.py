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
# algorithms = ["IMPALA"]
# sources = ["Found by reading `MiniBatchCyclicIterator`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.54" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "a perfect critic has a loss"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "IMPALA"]
# settings = { shuffle_batch_per_epoch = true, num_epochs = "> 1" }
# trains = true
# ///
"""With `shuffle_batch_per_epoch`, IMPALA and APPO compute V-trace over unrelated steps.

Symptom: none but wrong value targets and advantages in every epoch after the first. Here the critic
is perfect, and yet it has a loss.

Cause: V-trace takes each row of the batch for the successor of the row before it. The minibatch
iterator shuffles single rows, or an LSTM's sequences, after each epoch.

Fix: leave `shuffle_batch_per_epoch` off, as it is by default.
"""

import queue
import sys
from typing import Any

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.impala import IMPALAConfig
from ray.rllib.algorithms.impala.torch.impala_torch_learner import IMPALATorchLearner

LENGTH = 4


class Countdown(gym.Env):
    """Pays 1 a step and shows the steps left, so each state is worth what it shows."""

    def __init__(self, config: dict) -> None:
        self.observation_space = gym.spaces.Box(0, LENGTH, (1,))
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        self.left = LENGTH
        return np.array([self.left], np.float32), {}

    def step(self, action: int) -> tuple:
        self.left -= 1
        return np.array([self.left], np.float32), 1.0, self.left == 0, False, {}


class ReportingLearner(IMPALATorchLearner):
    def build(self) -> None:
        self.worst_losses = queue.Queue()  # Updates run in a thread.
        self.worst = 0.0
        super().build()

    def compute_loss_for_module(self, **kwargs: Any) -> torch.Tensor:
        loss = super().compute_loss_for_module(**kwargs)
        self.worst = max(self.worst, abs(loss.item()))
        return loss

    def after_gradient_based_update(self, **kwargs: Any) -> None:
        super().after_gradient_based_update(**kwargs)
        self.worst_losses.put(self.worst)


def set_learner(config: IMPALAConfig, learner_class: type) -> IMPALAConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(config: IMPALAConfig) -> None:
    algo = (
        set_learner(config, ReportingLearner)
        .environment(Countdown)
        .env_runners(num_env_runners=0, rollout_fragment_length=LENGTH)
        .learners(num_learners=0)
        .training(train_batch_size_per_learner=4 * LENGTH)
        .debugging(seed=0)
        .training(gamma=1.0, lr=0.0, entropy_coeff=0.0)
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=4 * LENGTH)
        .rl_module(model_config={"fcnet_hiddens": [1], "fcnet_activation": "linear"})
        .build()
    )
    # With weights of 1 and no biases, the critic returns its input.
    for name, parameter in algo.learner_group._learner.module["default_policy"].named_parameters():
        parameter.data.fill_(1.0 if name.endswith("weight") else 0.0)
    algo.train()
    loss = algo.learner_group._learner.worst_losses.get()
    algo.stop()
    assert loss < 1e-4, f"a perfect critic has a loss of {loss:.1f}"


def bug() -> None:
    train(IMPALAConfig().training(num_epochs=3, shuffle_batch_per_epoch=True))


def fixed() -> None:
    train(IMPALAConfig().training(num_epochs=3, shuffle_batch_per_epoch=False))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
