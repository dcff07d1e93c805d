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
# algorithms = ["CQL"]
# sources = ["Found by reading `CQLTorchLearner`."]
# upstream = { state = "unreported", checked = 2026-12-27 }
# applies = { ray = ">=2.44" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.53" }
# raises = "AssertionError"
# match = "the actor still imitates the data"
#
# [[tool.repro.reaches]]
# algorithms = ["CQL"]
# only_if = "`bc_iters` is above the number of updates in one `train()`, as its default is"
# ///
"""CQL never gets past `bc_iters`, so its actor only clones the data and never uses the critics.

Symptom: however long CQL trains, its policy is no better than the data. Nothing says that it is
still in the warm-up, which should end after `bc_iters` updates, 20,000 by default.

Cause: the learner counts its updates in a metric, and that metric restarts at 0 each time results
are reported. So only the updates within one `train()` count. After the warm-up the actor's loss
does not read the recorded actions, which is how this file tells the two phases apart.

Fix: count the updates in a subclass of the learner, as here. That count starts anew after a
restore. If you need no warm-up, set `bc_iters=0`.
"""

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


class CountingLearner(CQLTorchLearner):
    def build(self) -> None:
        super().build()
        self.updates = 0
        self.after_warm_up = self.config.copy(copy_frozen=False).training(bc_iters=0)

    def compute_loss_for_module(self, *, config: CQLConfig, **kwargs: Any) -> torch.Tensor:
        self.updates += 1
        if self.updates >= config.bc_iters:
            config = self.after_warm_up
        return super().compute_loss_for_module(config=config, **kwargs)


def small_config() -> CQLConfig:
    # With learning rates of 0, two updates differ only in their batch and their phase.
    return (
        CQLConfig()
        .environment(observation_space=SPACE, action_space=SPACE)
        .training(bc_iters=4, actor_lr=0.0, critic_lr=0.0, alpha_lr=0.0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def imitates(learner: CQLTorchLearner) -> bool:
    """Update twice, and return whether the actor's loss depends on the recorded action."""
    losses = set()
    for action in (0.0, 0.9):
        batch = SampleBatch(
            obs=np.ones((4, 1), np.float32),
            actions=np.full((4, 1), action, np.float32),
            new_obs=np.ones((4, 1), np.float32),
            rewards=np.ones(4, np.float32),
            terminateds=np.ones(4, bool),
        )
        torch.manual_seed(0)
        result = learner.update(batch=batch.as_multi_agent())
        losses.add(float(result["default_policy"]["policy_loss"]))
    return len(losses) > 1


def train_past_warm_up(config: CQLConfig) -> None:
    learner = config.build_learner(spaces={"default_policy": (SPACE, SPACE)})
    phases = [imitates(learner) for _ in range(5)]
    assert phases[0], "there was no warm-up"
    assert not phases[-1], "the actor still imitates the data after 10 updates, with bc_iters=4"


def bug() -> None:
    train_past_warm_up(small_config())


def set_learner(config: CQLConfig, learner_class: type) -> CQLConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[cql_never_leaves_behavior_cloning]
    train_past_warm_up(set_learner(small_config(), CountingLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
