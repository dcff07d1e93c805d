# /// script
# requires-python = "==3.10.*"
# dependencies = ["ray[rllib]==2.9.0", "torch==1.13.1", "setuptools", "pillow", "numpy<2"]
#
# [tool.uv]
# exclude-newer = "2023-12-23T00:00:00Z"
#
# [tool.repro]
# kind = "usage"
# stack = "any"
# origin = "report"
# algorithms = ["PPO"]
# sources = ["https://discuss.ray.io/t/correct-implementation-for-ppo-reset-config/14307"]
# applies = { ray = ">=2.3" }
#
# [[tool.repro.failure]]
# raises = "AttributeError"
# match = "'dict' object has no attribute '(_enable_new_api_stack|enable_\\w+|evaluation_\\w+)'"
# ///
"""With my own `reset_config()`, a reused trial fails: 'dict' object has no attribute ...

Symptom: to allow `reuse_actors=True`, PPO gets a `reset_config()` that stores the new config. The
next trial then fails on a setting such as `_enable_new_api_stack` or `evaluation_interval`.

Cause: Tune passes a plain dict, and an algorithm needs an `AlgorithmConfig`. Converting it is not
enough, since the workers and optimizers were built from the old one. This file hands the dict over
as Tune does.

Fix: tear the algorithm down, convert the dict, and set the algorithm up again. That saves only the
start of one process, so leaving `reuse_actors` off is nearly as fast.

Yours if: your algorithm overrides `reset_config()`.
"""

import sys

import numpy as np
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPO, PPOConfig


class StoresConfig(PPO):
    def reset_config(self, new_config: dict) -> bool:
        self.config = new_config
        return True


class SetsUpAgain(PPO):
    def reset_config(self, new_config: dict) -> bool:
        self.cleanup()
        self.config = self.get_default_config().update_from_dict(new_config)
        self.config.validate()
        self.config.freeze()
        self.setup(self.config)
        return True


def weights(algo: Algorithm) -> np.ndarray:
    networks = algo.get_weights().values()
    return np.concatenate([np.ravel(array) for network in networks for array in network.values()])


def reuse(algorithm: type) -> None:
    config = PPOConfig().environment("CartPole-v1").framework("torch")
    config.training(train_batch_size=128, num_sgd_iter=1).update_from_dict({"num_workers": 0})
    algo = algorithm(config=config.to_dict())
    algo.config = {**config.to_dict(), "lr": 0.0}
    algo.reset_config(algo.config)
    before = weights(algo)
    algo.train()
    assert np.array_equal(before, weights(algo)), "the new trial has the old learning rate"
    algo.stop()


def bug() -> None:
    reuse(StoresConfig)


def fixed() -> None:
    reuse(SetsUpAgain)


if __name__ == "__main__":
    import os

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
