# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "minor"
# stack = "new"
# origin = "finding"
# algorithms = ["DreamerV3"]
# sources = ["Found by the law `dreamer_loss`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.53" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the losses of the 8 steps are reported as 1"
#
# [[tool.repro.reaches]]
# algorithms = ["DreamerV3"]
# settings = { report_individual_batch_item_stats = true }
# ///
"""DreamerV3's `report_individual_batch_item_stats` reports only means.

Symptom: results such as `WORLD_MODEL_L_decoder_B_T` are single numbers, the same as those without
the suffix.

Cause: the learner logs these tensors with the default reduction, which takes the mean of all their
entries.

Fix: log what you need as a series of items, in a subclass of the learner. That overrides a private
method, `_compute_world_model_prediction_losses()`.
"""

import sys
from typing import Any

import numpy as np
import ray
from ray.rllib.algorithms.dreamerv3 import DreamerV3Config
from ray.rllib.algorithms.dreamerv3.torch.dreamerv3_torch_learner import DreamerV3TorchLearner

NAME = "WORLD_MODEL_L_decoder_B_T"


class ReportsEachStep(DreamerV3TorchLearner):
    def _compute_world_model_prediction_losses(self, **kwargs: Any) -> dict:
        losses = super()._compute_world_model_prediction_losses(**kwargs)
        by_step = losses["L_decoder_B_T"].detach()
        self.metrics.log_value(("default_policy", NAME), by_step, reduce="item_series", window=1)
        return losses


def small_config() -> DreamerV3Config:
    return (
        DreamerV3Config()
        .environment("CartPole-v1")
        .training(model_size="nano", batch_size_B=2, batch_length_T=4, horizon_H=2)
        .training(training_ratio=8)
    )


def train(config: DreamerV3Config) -> None:
    algo = config.build_algo()
    count = np.size(algo.train()["learners"]["default_policy"][NAME])
    algo.stop()
    assert count == 8, f"the losses of the 8 steps are reported as {count}"


def bug() -> None:
    train(small_config().reporting(report_individual_batch_item_stats=True))


def set_learner(config: DreamerV3Config, learner_class: type) -> DreamerV3Config:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    train(set_learner(small_config(), ReportsEachStep))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
