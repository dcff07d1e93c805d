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
# stack = "new"
# origin = "report"
# algorithms = ["CQL"]
# sources = ["https://github.com/ray-project/ray/pull/62755", "Found by the law `cql_loss`."]
# upstream = { state = "closed", issue = "https://github.com/ray-project/ray/pull/62755", checked = 2026-12-31 }
# applies = { ray = ">=2.43" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the threshold has no effect on the critic"
#
# [[tool.repro.reaches]]
# algorithms = ["CQL"]
# settings = { lagrangian = true }
# ///
"""CQL ignores `lagrangian` and `lagrangian_thresh`.

Symptom: runs with different thresholds learn the same. The penalty keeps the weight `min_q_weight`,
and nothing warns.

Cause: only the old API stack has the Lagrange multiplier. The new learner never reads the two
settings.

Fix: tune `min_q_weight` by hand, or let a subclass of the learner move it, as here: up while the
penalty is above the threshold, and down while it is below. That weight starts anew after a restore.
"""

import math
import sys
from typing import Any

import numpy as np
import ray
import torch
from gymnasium.spaces import Box
from ray.rllib.algorithms.cql import CQLConfig
from ray.rllib.algorithms.cql.torch.cql_torch_learner import CQLTorchLearner
from ray.rllib.policy.sample_batch import SampleBatch

SPACE = Box(-1.0, 1.0, (1,))


class TuningLearner(CQLTorchLearner):
    def build(self) -> None:
        super().build()
        self.tuned = self.config.copy(copy_frozen=False).training(lagrangian=False)

    def compute_loss_for_module(self, *, module_id: str, config: CQLConfig, **kwargs: Any) -> Any:
        loss = super().compute_loss_for_module(module_id=module_id, config=self.tuned, **kwargs)
        multiplier = self.tuned.min_q_weight / config.min_q_weight
        penalty = float(self.metrics.peek((module_id, "cql_loss"))) / multiplier
        self.tuned.min_q_weight *= math.exp(0.001 * (penalty - config.lagrangian_thresh))
        return loss


def small_config() -> CQLConfig:
    return CQLConfig().training(lagrangian=True).rl_module(model_config={"fcnet_hiddens": [8]})


def trained_critic(config: CQLConfig) -> torch.Tensor:
    torch.manual_seed(0)
    learner = config.build_learner(spaces={"default_policy": (SPACE, SPACE)})
    update = getattr(learner, "update", None) or learner.update_from_batch  # Before Ray 2.44.
    for _ in range(5):
        columns = dict.fromkeys(("obs", "actions", "new_obs"), np.full((4, 1), 0.5, np.float32))
        batch = SampleBatch(columns, rewards=np.ones(4, np.float32), terminateds=np.ones(4, bool))
        update(batch=batch.as_multi_agent())
    return torch.nn.utils.parameters_to_vector(learner.module["default_policy"].qf.parameters())


def compare_thresholds(config: CQLConfig) -> None:
    strict = trained_critic(config.training(lagrangian_thresh=0.0))
    lax = trained_critic(config.training(lagrangian_thresh=100.0))
    assert not torch.equal(strict, lax), "the threshold has no effect on the critic"


def bug() -> None:
    compare_thresholds(small_config())


def set_learner(config: CQLConfig, learner_class: type) -> CQLConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[cql_lagrangian_ignored]
    compare_thresholds(set_learner(small_config(), TuningLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
