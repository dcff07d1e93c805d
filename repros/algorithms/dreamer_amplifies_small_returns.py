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
# origin = "finding"
# algorithms = ["DreamerV3"]
# sources = ["Found by the law `dreamer_loss`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.49" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "small returns were scaled up"
#
# [[tool.repro.reaches]]
# algorithms = ["DreamerV3"]
# trains = true
# only_if = "the dreamed returns differ by less than 1, as they do under sparse rewards"
# ///
"""DreamerV3 scales small returns up, so noise outweighs the actor's entropy bonus.

Symptom: none but less exploration where rewards are sparse. Returns that differ by 0.01 give the
actor as strong a gradient as those that differ by 100.

Cause: the paper divides advantages by the range of the returns only where that is above 1, so as
not to amplify noise. RLlib's lower limit for the divisor is 1e-8.

Fix: undo the amplification in a subclass of the learner. That overrides a private method,
`_compute_scaled_value_targets()`.
"""

import sys
from typing import Any

import gymnasium as gym
import ray
import torch
from ray.rllib.algorithms.dreamerv3 import DreamerV3Config
from ray.rllib.algorithms.dreamerv3.torch.dreamerv3_torch_learner import DreamerV3TorchLearner


class ScalesOnlyDown(DreamerV3TorchLearner):
    def _compute_scaled_value_targets(self, **kwargs: Any) -> torch.Tensor:
        scaled = super()._compute_scaled_value_targets(**kwargs)
        actor = self.module[kwargs["module_id"]].unwrapped().actor
        if actor.ema_value_target_pct95 - actor.ema_value_target_pct5 >= 1:
            return scaled
        return kwargs["value_targets_t0_to_Hm1_BxT"] - kwargs["value_predictions_t0_to_Hm1_BxT"]


def small_config() -> DreamerV3Config:
    return DreamerV3Config().training(model_size="nano")


def scale_small_returns(config: DreamerV3Config) -> None:
    learner = config.build_learner(env=gym.make("CartPole-v1"))
    returns = torch.linspace(0, 0.01, 20).reshape(4, 5)
    advantages = learner._compute_scaled_value_targets(
        module_id="default_policy",
        config=config,
        value_targets_t0_to_Hm1_BxT=returns,
        value_predictions_t0_to_Hm1_BxT=torch.zeros_like(returns),
    )
    assert torch.allclose(advantages, returns), "small returns were scaled up"


def bug() -> None:
    scale_small_returns(small_config())


def set_learner(config: DreamerV3Config, learner_class: type) -> DreamerV3Config:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[dreamer_amplifies_small_returns]
    scale_small_returns(set_learner(small_config(), ScalesOnlyDown))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
