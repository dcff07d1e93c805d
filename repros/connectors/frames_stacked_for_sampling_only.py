# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "usage"
# stack = "new"
# origin = "finding"
# algorithms = ["PPO"]
# sources = ["Found by planting the mistake in a working script."]
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# raises = "RuntimeError"
# match = 'expected input\[.*\] to have \d+ channels, but got 1 channels instead'
# where = "general_advantage_estimation.py:__call__"
# ///
"""With frame stacking, sampling works and the first update gets images of one channel.

Symptom: the first convolution expects as many channels as there are stacked frames, and gets 1.

Cause: `FrameStackingEnvToModule` stacks frames for the forward pass only, and the episodes keep
single frames. The learner builds its batch from those episodes.

Fix: add `FrameStackingLearner` as the `learner_connector`, with the same `num_frames`.

Yours if: you stack frames in `env_to_module_connector`, and not in `learner_connector`.
"""

import sys
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.env_to_module.frame_stacking import FrameStackingEnvToModule
from ray.rllib.connectors.learner.frame_stacking import FrameStackingLearner
from torch.nn.utils import parameters_to_vector


class Screen(gym.Env):
    def __init__(self, config: Any = None) -> None:
        self.observation_space = gym.spaces.Box(0, 1, (4, 4, 1), np.float32)
        self.action_space = gym.spaces.Discrete(2)

    def observe(self) -> np.ndarray:
        return np.full((4, 4, 1), self.steps / 4, np.float32)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple:
        self.steps = 0
        return self.observe(), {}

    def step(self, action: int) -> tuple:
        self.steps += 1
        return self.observe(), float(action), self.steps == 4, False, {}


def train(config: PPOConfig) -> None:
    algo = (
        config.environment(Screen)
        .rl_module(model_config={"conv_filters": [[4, 2, 2]]})
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=32, minibatch_size=32, num_epochs=1)
        .debugging(seed=0)
        .build()
    )
    before = parameters_to_vector(algo.get_module().parameters())
    algo.train()
    after = parameters_to_vector(algo.get_module().parameters())
    assert not after.equal(before), "training left the weights unchanged"


def bug() -> None:
    config = PPOConfig()
    config.env_runners(env_to_module_connector=lambda *args: FrameStackingEnvToModule(num_frames=2))
    train(config)


def set_learner_connector(config: PPOConfig, learner_connector: Callable) -> PPOConfig:
    try:
        return config.learners(learner_connector=learner_connector)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_connector=learner_connector)


def fixed() -> None:
    config = PPOConfig()
    config.env_runners(env_to_module_connector=lambda *args: FrameStackingEnvToModule(num_frames=2))
    set_learner_connector(config, lambda *args: FrameStackingLearner(num_frames=2))
    train(config)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
