# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.55.1", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-04-24T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# origin = "finding"
# stack = "new"
# algorithms = ["PPO"]
# sources = [
#     "Found by the law `ppo_loss`.",
#     "https://github.com/ray-project/ray/pull/57895",
#     "https://github.com/ray-project/ray/pull/59958",
# ]
# applies = { ray = ">=2.39" }
#
# [tool.repro.upstream]
# state = "fixed"
# fix = "https://github.com/ray-project/ray/pull/59958"
# checked = 2026-12-26
#
# [[tool.repro.failure]]
# when = { ray = "<2.56" }
# raises = "AssertionError"
# match = "a perfect critic has a value loss"
#
# [[tool.repro.reaches]]
# algorithms = ["PPO"]
# settings = { batch_mode = "truncate_episodes" }
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["PPO"]
# settings = { batch_mode = "complete_episodes" }
# trains = true
# only_if = "the env ends episodes at a time limit"
# seen = ["time_limit"]
# ///
"""PPO values everything after a time limit, or after the end of a fragment, at zero.

Symptom: values come out too low, the more so the shorter the episodes or the rollout fragments.
Here the critic starts at the true value, 10, and is trained towards targets between 1 and 3.4.

Cause: to bootstrap, `AddOneTsToEpisodesAndTruncate` appends a row that holds the last observation.
It flags that row as terminated, and `compute_value_targets` zeroes the value of terminated rows.

Fix: upgrade to Ray 2.56. Before that, clear the flag of the appended row in a learner connector.
"""

import sys
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.connector_v2 import ConnectorV2
from ray.rllib.core.columns import Columns

GAMMA = 0.9


class PaysForEver(gym.Env):
    """Pays 1 a step until its time limit, so its only state is worth 1 / (1 - gamma)."""

    def __init__(self, config: dict) -> None:
        self.observation_space = gym.spaces.Box(0, 1, (1,))
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        self.t = 0
        return np.ones(1, np.float32), {}

    def step(self, action: int) -> tuple:
        self.t += 1
        return np.ones(1, np.float32), 1.0, False, self.t == 4, {}


class KeepBootstrapValue(ConnectorV2):
    def __call__(self, *, batch: dict, **kwargs: Any) -> dict:
        for flags in batch[Columns.TERMINATEDS].values():
            flags[-1] = False
        return batch


def train(config: PPOConfig) -> None:
    algo = (
        config.environment(PaysForEver)
        .env_runners(num_env_runners=0)
        .training(gamma=GAMMA, train_batch_size_per_learner=18, minibatch_size=None, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .build()
    )
    weight, bias = algo.learner_group._learner.module["default_policy"].vf.parameters()
    weight.data.zero_()
    bias.data.fill_(1 / (1 - GAMMA))
    loss = algo.train()["learners"]["default_policy"]["vf_loss_unclipped"]
    algo.stop()
    assert loss < 1e-6, f"a perfect critic has a value loss of {loss:.1f}"


def bug() -> None:
    train(PPOConfig())


def set_learner_connector(config: PPOConfig, learner_connector: Callable) -> PPOConfig:
    try:
        return config.learners(learner_connector=learner_connector)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_connector=learner_connector)


def fixed() -> None:
    # rllib-repros: ignore[gae_takes_truncation_for_termination]
    train(set_learner_connector(PPOConfig(), lambda *spaces: KeepBootstrapValue()))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
