# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "numbers"
# origin = "finding"
# stack = "new"
# algorithms = ["BC"]
# sources = ["Found by the law `offline_estimates`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.54" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "12 steps were evaluated, and 24 are reported"
#
# [[tool.repro.reaches]]
# settings = { offline_evaluation_type = "is|pdis", dataset_num_iters_per_eval_runner = "> 1" }
#
# [[tool.repro.reaches]]
# uses = ["OfflinePolicyEvaluationRunner"]
# only_if = "a runner evaluates more than one batch"
# ///
"""Offline policy evaluation counts the steps of earlier batches again with each further batch.

Symptom: with `offline_evaluation_type="is"` or `"pdis"`, three batches of four steps report a
`num_env_steps_sampled` of 24.

Cause: after each batch the runner adds its running total, and not the batch's steps, to the sums.

Fix: evaluate one larger batch.
"""

import sys

import gymnasium as gym
import numpy as np
import ray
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


def build_runner(batches: int, batch_size: int) -> OfflinePolicyEvaluationRunner:
    config = BCConfig().environment(observation_space=SPACES[0], action_space=SPACES[1])
    config.evaluation(
        offline_evaluation_type="is",
        offline_eval_batch_size_per_runner=batch_size,
        dataset_num_iters_per_offline_eval_runner=batches,
    )
    spec = config.get_multi_rl_module_spec(spaces={"default_policy": SPACES})
    runner = OfflinePolicyEvaluationRunner(config, spec, spaces={"__env__": SPACES})
    runner.set_dataset_iterator(Recording())
    return runner


def check(results: dict) -> None:
    steps = int(float(results["__all_modules__"]["num_env_steps_sampled"]))
    assert steps == 12, f"12 steps were evaluated, and {steps} are reported"


def bug() -> None:
    check(build_runner(batches=3, batch_size=4).run())


def fixed() -> None:
    # rllib-repros: ignore[offline_estimate_overcounts_steps]
    check(build_runner(batches=1, batch_size=12).run())


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
