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
# algorithms = ["SAC"]
# sources = ["Found by the law `learner_step`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the frozen module's weights moved"
#
# [[tool.repro.reaches]]
# algorithms = ["SAC", "TQC"]
# uses = ["add_module(new_should_module_be_updated)|should_module_be_updated"]
# trains = true
# only_if = "a module that has been trained is then left out of training"
# ///
"""SAC goes on changing a module after it was taken out of `policies_to_train`.

Symptom: a module that was trained and then frozen, as in self-play, drifts steadily in one
direction. Users meet this once they have worked around `dqn_fails_when_module_stops_training`.

Cause: SAC's `compute_gradients` clears the gradients only of the modules in the batch, but
`apply_gradients` steps every optimizer. The others repeat their last gradient in each update.

Fix: in a learner subclass, clear all gradients first.
"""

import sys
from typing import Any

import numpy as np
import ray
from ray.rllib.algorithms.sac import SAC, SACConfig
from ray.rllib.algorithms.sac.torch.sac_torch_learner import SACTorchLearner
from ray.rllib.examples.envs.classes.multi_agent import MultiAgentPendulum

MODULES = ["learning", "frozen"]


class FreezableLearner(SACTorchLearner):
    """Without this, `train()` raises once a module is frozen. That is another defect."""

    def before_gradient_based_update(self, **kwargs: Any) -> None:
        super().before_gradient_based_update(**kwargs)
        for module_id in MODULES:
            self.metrics.stats.get(module_id, {}).pop("td_error", None)


class ClearsAllGradients(FreezableLearner):
    def compute_gradients(self, loss_per_module: dict, **kwargs: Any) -> dict:
        for module_id in self.module.keys():  # noqa: SIM118 (a MultiRLModule is no dict)
            for _, optimizer in self.get_optimizers_for_module(module_id):
                optimizer.zero_grad(set_to_none=True)
        return super().compute_gradients(loss_per_module, **kwargs)


def actor_weights(algo: SAC, module_id: str) -> np.ndarray:
    weights = algo.learner_group.get_weights()[module_id]
    return np.concatenate([weights[name].ravel() for name in weights if name.startswith("pi")])


def set_learner(config: SACConfig, learner_class: type) -> SACConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(learner_class: type) -> None:
    algo = (
        set_learner(SACConfig(), learner_class)
        .multi_agent(policies=MODULES, policy_mapping_fn=lambda agent, *_, **__: MODULES[agent])
        .environment(MultiAgentPendulum, env_config={"num_agents": 2})
        .training(replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer", "capacity": 64})
        .training(train_batch_size_per_learner=8, num_steps_sampled_before_learning_starts=8)
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=12)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
        .build()
    )
    algo.train()
    algo.learner_group.set_state({"learner": {"should_module_be_updated": ["learning"]}})
    before = {name: actor_weights(algo, name) for name in MODULES}
    algo.train()
    moved = {name: np.abs(actor_weights(algo, name) - before[name]).max() for name in MODULES}
    algo.stop()
    assert moved["learning"] > 0, "the other module stopped learning"
    assert moved["frozen"] == 0, f"the frozen module's weights moved by {moved['frozen']:.0e}"


def bug() -> None:
    train(FreezableLearner)


def fixed() -> None:
    # rllib-repros: ignore[sac_frozen_module_keeps_moving]
    train(ClearsAllGradients)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
