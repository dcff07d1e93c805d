# /// script
# requires-python = "==3.10.*"
# dependencies = [
#     "ray[rllib]==2.2.0",
#     "torch==1.13.1",
#     "setuptools",
#     "pillow",
#     "pygame",
#     "numpy<1.24",
#     "protobuf<3.21",
# ]
#
# [tool.uv]
# exclude-newer = "2022-12-17T00:00:00Z"
# exclude-newer-package = { ray = "2023-01-11T00:00:00Z" }
#
# [tool.repro]
# kind = "usage"
# stack = "any"
# origin = "report"
# algorithms = ["PPO"]
# sources = ["https://github.com/ray-project/ray/issues/31964"]
# applies = { ray = ">=2.2" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.20" }
# raises = "AttributeError"
# match = "can't set attribute|property 'num_workers' of .* has no setter"
# where = "algorithm_config.py:__setattr__"
#
# [[tool.repro.failure]]
# when = { ray = ">=2.20" }
# raises = "AssertionError"
# match = "the config still asks for remote workers"
# ///
"""`config.num_workers = 0` fails with "can't set attribute 'num_workers'", or does nothing.

Symptom: a script that assigns to `config.num_workers` stops with an AttributeError. On later
releases it runs, with the default of two workers.

Cause: the setting became `num_rollout_workers`, and later `num_env_runners`. The old name was first
a property that could only be read. Now it is gone, and a config accepts any new attribute without a
word.

Fix: call `env_runners(num_env_runners=0)`, or `rollouts(num_rollout_workers=0)` on old releases.
`update_from_dict()` translates the old name on both.

Yours if: your script assigns to `config.num_workers`.
"""

import sys

import numpy as np
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig


def train(config: PPOConfig) -> None:
    assert config["num_workers"] == 0, "the config still asks for remote workers"
    config.environment("CartPole-v1").framework("torch")
    algo = config.training(train_batch_size=128, num_sgd_iter=1).build()
    before = weights(algo)
    algo.train()
    assert not np.array_equal(before, weights(algo)), "the weights did not move"
    algo.stop()


def weights(algo: Algorithm) -> np.ndarray:
    networks = algo.get_weights().values()
    return np.concatenate([np.ravel(array) for network in networks for array in network.values()])


def bug() -> None:
    config = PPOConfig()
    config.num_workers = 0
    train(config)


def fixed() -> None:
    config = PPOConfig()
    config.update_from_dict({"num_workers": 0})
    train(config)


if __name__ == "__main__":
    import os

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
