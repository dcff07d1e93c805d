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
# origin = "finding"
# stack = "new"
# algorithms = ["SAC"]
# sources = ["Found by the law `sac_loss`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.49" }
#
# [[tool.repro.failure]]
# raises = "KeyError"
# match = "qf_twin_preds"
# where = "sac_torch_learner.py:_compute_loss_for_module_discrete"
#
# [[tool.repro.reaches]]
# algorithms = ["SAC"]
# settings = { twin_q = false, env = "CartPole-v0|CartPole-v1|Acrobot-v1|MountainCar-v0" }
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["SAC"]
# uses = ["Discrete"]
# settings = { twin_q = false }
# trains = true
# only_if = "the action space is `Discrete`"
# seen = ["discrete_actions"]
# ///
"""SAC with discrete actions crashes when `twin_q` is off.

Symptom: `KeyError: 'qf_twin_preds'` in the first update.

Cause: the loss for discrete actions always takes the minimum of both critics for the actor, though
the module only computes the second one when `twin_q` is on.

Fix: leave `twin_q` on, or let the one critic stand in for its twin in a learner subclass.
"""

import math
import sys
from typing import Any

import ray
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.algorithms.sac.torch.sac_torch_learner import SACTorchLearner


class OneCriticLearner(SACTorchLearner):
    def compute_loss_for_module(self, *, fwd_out: dict, **kwargs: Any) -> Any:
        fwd_out.setdefault("qf_twin_preds", fwd_out["qf_preds"])
        return super().compute_loss_for_module(fwd_out=fwd_out, **kwargs)


def train(config: SACConfig) -> None:
    algo = (
        config.environment("CartPole-v1")
        .training(train_batch_size_per_learner=8, num_steps_sampled_before_learning_starts=8)
        .training(replay_buffer_config={"capacity": 64})
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=12)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
        .build_algo()
    )
    results = algo.train()["learners"]["default_policy"]
    algo.stop()
    assert math.isfinite(results["policy_loss"]), "the actor was not trained"
    assert "qf_twin_loss" not in results, "a second critic was trained"


def bug() -> None:
    train(SACConfig().training(twin_q=False))


def set_learner(config: SACConfig, learner_class: type) -> SACConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[sac_discrete_needs_twin_q]
    train(set_learner(SACConfig(), OneCriticLearner).training(twin_q=False))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
