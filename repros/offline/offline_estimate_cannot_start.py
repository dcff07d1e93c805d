# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.53.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-12-22T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "stops"
# origin = "finding"
# stack = "new"
# algorithms = ["BC"]
# sources = ["Found by the law `offline_estimates`."]
# upstream = { state = "fixed", checked = 2027-01-01 }
# applies = { ray = ">=2.48" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.49,<2.54" }
# raises = "TypeError"
# match = "missing 1 required keyword-only argument: 'device'"
# where = "offline_policy_evaluation_runner.py:_create_batch_iterator"
#
# [[tool.repro.reaches]]
# settings = { offline_evaluation_type = "is|pdis" }
# without = ["offline_eval_runner_class"]
#
# [[tool.repro.reaches]]
# uses = ["OfflinePolicyEvaluationRunner"]
# without = ["offline_eval_runner_class"]
# ///
"""Offline policy evaluation fails with "missing 1 required keyword-only argument: 'device'".

Symptom: with `offline_evaluation_type="is"` or `"pdis"`, the first evaluation raises a `TypeError`
from `MiniBatchRayDataIterator`.

Cause: the runner builds that iterator with arguments that it no longer takes.

Fix: upgrade to Ray 2.54. Before that, give `offline_eval_runner_class` a subclass of the runner
that makes its own batches in `_create_batch_iterator()`.
"""

import sys
from collections.abc import Callable

import gymnasium as gym
import numpy as np
import ray
import torch
import tree
from ray.rllib.algorithms.bc import BCConfig
from ray.rllib.offline.offline_policy_evaluation_runner import OfflinePolicyEvaluationRunner

SPACES = (gym.spaces.Box(0.0, 1.0, (1,)), gym.spaces.Discrete(2))
STEP = {
    "obs": np.zeros((1, 1), np.float32),
    "actions": np.array([1]),
    "rewards": np.array([1.0]),
    "action_logp": np.log([0.5]),
}


class Recording:
    """Stands for the dataset's iterator: the same recorded step, over and over."""

    def iter_batches(self, batch_size: int, **kwargs: object) -> list[dict]:
        return [{"episodes": [STEP] * batch_size}]

    def _iter_batches(self, batch_size: int, **kwargs: Callable) -> list[dict]:
        collate, finalize = kwargs["_collate_fn"], kwargs["_finalize_fn"]
        return [finalize(collate(batch)) for batch in self.iter_batches(batch_size)]


class OwnBatches(OfflinePolicyEvaluationRunner):
    def _create_batch_iterator(self, **kwargs: object) -> list[list[dict]]:
        size = self.config.offline_eval_batch_size_per_runner
        return [
            [tree.map_structure(torch.as_tensor, episode) for episode in batch["episodes"]]
            for batch in self._dataset_iterator.iter_batches(batch_size=size)
        ]


def evaluate(runner_class: type) -> None:
    config = BCConfig().environment(observation_space=SPACES[0], action_space=SPACES[1])
    config.evaluation(offline_evaluation_type="is", offline_eval_batch_size_per_runner=4)
    spec = config.get_multi_rl_module_spec(spaces={"default_policy": SPACES})
    runner = runner_class(config, spec, spaces=dict.fromkeys(["__env__", "__env_single__"], SPACES))
    runner.set_dataset_iterator(Recording())
    estimate = float(runner.run()["episode_return_mean"])
    assert estimate > 0, f"every reward is 1, and the estimate is {estimate}"


def bug() -> None:
    evaluate(OfflinePolicyEvaluationRunner)


def fixed() -> None:
    # rllib-repros: ignore[offline_estimate_cannot_start]
    evaluate(OwnBatches)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
