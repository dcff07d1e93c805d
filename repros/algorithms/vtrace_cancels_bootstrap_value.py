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
# origin = "finding"
# stack = "new"
# algorithms = ["IMPALA"]
# sources = ["Found by the law `vtrace_loss`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "a perfect critic has a loss"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "IMPALA"]
# settings = { batch_mode = "truncate_episodes" }
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "IMPALA"]
# settings = { batch_mode = "complete_episodes" }
# trains = true
# only_if = "the env ends episodes at a time limit"
# seen = ["time_limit"]
# ///
"""IMPALA and APPO value everything after a time limit, or after the end of a fragment, at zero.

Symptom: values come out too low, the more so the shorter the episodes or the rollout fragments.
Here the critic starts at the true value, 10, and still has a large loss.

Cause: to bootstrap, RLlib appends a row that holds the last observation, with a reward of 0. The
row is masked out of the loss, but V-trace still runs over it. Its temporal difference is minus its
value, which flows back into the real steps and, on policy, cancels the bootstrap exactly.

Fix: in a learner subclass, give each masked row its own value as its reward. Its temporal
difference is then 0. The same subclass works on `APPOTorchLearner`.
"""

import queue
import sys
from typing import Any

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.impala import IMPALAConfig
from ray.rllib.algorithms.impala.torch.impala_torch_learner import IMPALATorchLearner
from ray.rllib.core.columns import Columns

GAMMA = 0.9
# Ray 2.41 and 2.42 refuse a local CPU learner, only for being slow.
ALLOW_LOCAL = {"_validate_config": False} if ray.__version__.startswith(("2.41.", "2.42.")) else {}


class PaysForEver(gym.Env):
    """Pays 1 a step until its time limit, so its only state is worth 1 / (1 - gamma)."""

    def __init__(self, config: dict) -> None:
        self.observation_space = gym.spaces.Box(0, 1, (1,))
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        self.t = 0
        return np.ones(1, np.float32), {}

    def step(self, action: int) -> tuple:
        self.t += 1
        return np.ones(1, np.float32), 1.0, False, self.t == 4, {}


class ReportingLearner(IMPALATorchLearner):
    def build(self) -> None:
        self.losses = queue.Queue()  # Updates run in a thread.
        super().build()

    def compute_loss_for_module(self, **kwargs: Any) -> torch.Tensor:
        loss = super().compute_loss_for_module(**kwargs)
        self.losses.put(loss.item())
        return loss


class BootstrappingLearner(ReportingLearner):
    def compute_loss_for_module(self, *, module_id: str, batch: dict, **kwargs: Any) -> Any:
        with torch.no_grad():
            values = self.module[module_id].unwrapped().compute_values(batch)
        rewards = torch.where(batch[Columns.LOSS_MASK], batch[Columns.REWARDS], values)
        batch = {**batch, Columns.REWARDS: rewards}
        return super().compute_loss_for_module(module_id=module_id, batch=batch, **kwargs)


def set_learner(config: IMPALAConfig, learner_class: type) -> IMPALAConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(learner_class: type) -> None:
    algo = (
        set_learner(IMPALAConfig(), learner_class)
        .environment(PaysForEver)
        .env_runners(num_env_runners=0, rollout_fragment_length=18)
        .learners(num_learners=0)
        .experimental(**ALLOW_LOCAL)
        .training(gamma=GAMMA, entropy_coeff=0.0, train_batch_size_per_learner=18)
        .reporting(min_time_s_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .build()
    )
    weight, bias = algo.learner_group._learner.module["default_policy"].vf.parameters()
    weight.data.zero_()
    bias.data.fill_(1 / (1 - GAMMA))
    algo.train()
    loss = algo.learner_group._learner.losses.get()
    algo.stop()
    assert abs(loss) < 1e-4, f"a perfect critic has a loss of {loss:.1f}"


def bug() -> None:
    train(ReportingLearner)


def fixed() -> None:
    # rllib-repros: ignore[vtrace_cancels_bootstrap_value]
    train(BootstrappingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
