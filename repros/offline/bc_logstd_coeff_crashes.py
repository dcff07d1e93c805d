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
# algorithms = ["BC"]
# sources = ["Found by the law `imitation_loss`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AttributeError"
# match = "has no attribute 'log_std'"
# where = "marwil_torch_learner.py:compute_loss_for_module"
#
# [[tool.repro.reaches]]
# algorithms = ["BC", "MARWIL"]
# settings = { bc_logstd_coeff = "> 0" }
# ///
"""BC and MARWIL crash in their first update when `bc_logstd_coeff` is above 0.

Symptom: `AttributeError: 'TorchDiagGaussian' object has no attribute 'log_std'`.

Cause: the loss reads an attribute that only the old API stack's Gaussian has.

Fix: leave the setting at 0, and add the bonus in a learner subclass. For MARWIL this leaves the
bonus unweighted by the advantages.
"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import ray
from ray.rllib.algorithms.bc import BCConfig
from ray.rllib.algorithms.marwil.torch.marwil_torch_learner import MARWILTorchLearner
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

COEFF = 5.0
SPACE = gym.spaces.Box(-1, 1, (1,))


class LogStdBonusLearner(MARWILTorchLearner):
    def compute_loss_for_module(self, *, batch: dict, fwd_out: dict, **kwargs: Any) -> Any:
        _, log_stds = fwd_out["action_dist_inputs"].chunk(2, dim=-1)
        bonus = log_stds[batch.get("loss_mask", ...)].mean()
        return (
            super().compute_loss_for_module(batch=batch, fwd_out=fwd_out, **kwargs) - COEFF * bonus
        )


def train(config: BCConfig) -> None:
    # The learner alone, since the error does not depend on where its data comes from.
    config.rl_module(model_config={"fcnet_hiddens": [8]})
    learner = config.build_learner(spaces={"default_policy": (SPACE, SPACE)})
    *_, bias = learner.module["default_policy"].parameters()
    before = bias[1].item()
    zeros = list(np.zeros((9, 1), np.float32))
    episode = SingleAgentEpisode(
        observations=zeros, actions=zeros[1:], rewards=[0.0] * 8, len_lookback_buffer=0
    )
    update = learner.update if hasattr(learner, "update") else learner.update_from_episodes
    update(episodes=[episode])
    assert bias[1].item() > before, "the bonus should widen the policy, although the data is narrow"


def bug() -> None:
    train(BCConfig().training(bc_logstd_coeff=COEFF))


def set_learner(config: BCConfig, learner_class: type) -> BCConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    train(set_learner(BCConfig(), LogStdBonusLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
