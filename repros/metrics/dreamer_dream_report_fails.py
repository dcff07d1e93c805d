# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "stops"
# stack = "new"
# origin = "finding"
# algorithms = ["DreamerV3"]
# sources = ["Found by the law `dreamer_training`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.49" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.53" }
# raises = "RuntimeError"
# match = "is invalid for input of size"
# where = "summaries.py:reconstruct_obs_from_h_and_z"
#
# [[tool.repro.failure]]
# when = { ray = ">=2.53" }
# raises = "AttributeError"
# match = "'list' object has no attribute 'shape'"
# where = "summaries.py:reconstruct_obs_from_h_and_z"
#
# [[tool.repro.reaches]]
# algorithms = ["DreamerV3"]
# settings = { report_dream_data = true }
# trains = true
# ray = ">=2.53"
# ///
"""DreamerV3 fails in its first iteration if `report_dream_data` is on.

Symptom: "'list' object has no attribute 'shape'", from the code that compares dreams with real
steps. Before Ray 2.53 the same function fails to reshape them.

Cause: the metrics hand the dreams over as nested lists, where that code expects arrays. It also
subtracts real rewards, by row and time, from dreamed ones, by time and row. That only runs if
`batch_size_B` is `horizon_H + 1`, as it is by default, and then pairs the wrong steps.

Fix: leave the setting off. To see a dream, call the module's `dream_trajectory()`, as here.
"""

import sys

import ray
import torch
from ray.rllib.algorithms.dreamerv3 import DreamerV3Config


def small_config() -> DreamerV3Config:
    return (
        DreamerV3Config()
        .environment("CartPole-v1")
        .training(model_size="nano", batch_size_B=2, batch_length_T=4, horizon_H=2)
        .training(training_ratio=8)
    )


def train_and_dream(config: DreamerV3Config) -> None:
    algo = config.build_algo()
    algo.train()
    model = algo.get_module().dreamer_model
    start = {name: state[None].float() for name, state in model.get_initial_state().items()}
    dream = model.dream_trajectory(start, torch.zeros(1), config.horizon_H, config.gamma)
    assert dream["rewards_dreamed_t0_to_H_BxT"].shape == (config.horizon_H + 1, 1)
    algo.stop()


def bug() -> None:
    train_and_dream(small_config().reporting(report_dream_data=True))


def fixed() -> None:
    train_and_dream(small_config())


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
