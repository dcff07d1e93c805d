# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "usage"
# job = "Solve continuous control with SAC"
# job_words = ["continuous actions", "soft actor-critic", "Box action space"]
# job_algorithms = ["SAC"]
# stack = "new"
# origin = "related"
# algorithms = ["SAC"]
# sources = ["https://github.com/ray-project/ray/issues/8135"]
# applies = { ray = ">=2.41" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "SAC's actions do not reach the target"
# ///
"""SAC's actions never leave the range from -1 to 1, though my action space is unbounded.

Symptom: with `Box(-inf, inf)` as the action space, the return levels off early. The actions gather
at -1 or 1, where the task needs larger ones.

Cause: SAC squashes each action into [-1, 1], and RLlib stretches that range to the bounds of the
space. If any bound is infinite, it passes the action on as it is.

Fix: give every action finite bounds, as tight as the task allows. The env then gets actions in its
own units. SAC takes `actor_lr`, `critic_lr` and `alpha_lr`, and no `lr`. Before you evaluate with
`explore=False`, read `sac_greedy_action_not_squashed`.
"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import ray
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig


class Throw(gym.Env):
    """A target is about 3 metres ahead. A throw pays 3, less the metres that it misses by."""

    def __init__(self, config: dict) -> None:
        self.observation_space = gym.spaces.Box(-0.5, 0.5, (1,), np.float32)
        self.action_space = config["action_space"]

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple:
        super().reset(seed=seed)
        self.offset = self.np_random.uniform(-0.5, 0.5)
        return np.array([self.offset], np.float32), {}

    def step(self, action: np.ndarray) -> tuple:
        miss = abs(float(action[0]) - (3 + self.offset))
        return np.array([self.offset], np.float32), 3 - miss, True, False, {}


def train(action_space: gym.spaces.Box) -> None:
    algo = (
        SACConfig()
        .environment(Throw, env_config={"action_space": action_space})
        # One update follows each fragment. A real task wants fragments of 1, and lower rates.
        .env_runners(num_env_runners=0, rollout_fragment_length=8)
        .training(actor_lr=0.01, critic_lr=0.003, alpha_lr=0.01, initial_alpha=0.1)
        .training(train_batch_size_per_learner=32, num_steps_sampled_before_learning_starts=64)
        .training(replay_buffer_config={"capacity": 10_000})
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[32]))
        .reporting(min_sample_timesteps_per_iteration=104, min_time_s_per_iteration=0)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(10):
        miss = 3 - algo.train()["env_runners"]["episode_return_mean"]
        print(f"iteration {algo.iteration}: misses by {miss:.2f} m")
        if miss < 1.5:
            break
    algo.stop()
    assert miss < 1.5, "SAC's actions do not reach the target; a blind throw misses by 3 m"


def bug() -> None:
    train(gym.spaces.Box(-np.inf, np.inf, (1,), np.float32))


def fixed() -> None:
    train(gym.spaces.Box(-4, 4, (1,), np.float32))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
