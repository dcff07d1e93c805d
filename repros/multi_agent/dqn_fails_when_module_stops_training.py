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
# algorithms = ["DQN"]
# sources = ["Found by the law `modules_train_as_told`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.47" }
# raises = "TypeError"
# match = "'float' object is not iterable"
# where = "dqn.py:_training_step_new_api_stack"
#
# [[tool.repro.failure]]
# when = { ray = "<2.47" }
# raises = "ValueError"
# match = "need at least one array to concatenate"
# where = "dqn.py:_training_step_new_api_stack"
#
# [[tool.repro.reaches]]
# algorithms = ["DQN", "SAC", "TQC"]
# uses = ["add_module(new_should_module_be_updated)|should_module_be_updated"]
# trains = true
# only_if = "a module that has been trained is then left out of training"
# ///
"""DQN and SAC raise "'float' object is not iterable" once a module stops being trained.

Symptom: in self-play, `add_module()` adds a new learner and `new_should_module_be_updated` freezes
the old one. The next `train()` raises a TypeError. Older releases raise "need at least one array to
concatenate".

Cause: the Learner keeps reporting its `td_error` metric for the frozen module, now without values.
`training_step` takes that for a batch of TD errors.

Fix: use a Learner that drops the metric before each update.
"""

import sys
from typing import Any

import ray
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.envs.classes.multi_agent import MultiAgentCartPole

# Early releases have this class under another name.
DQNTorchLearner = DQNConfig().get_default_learner_class()


class FreshErrorsLearner(DQNTorchLearner):
    def before_gradient_based_update(self, **kwargs: Any) -> None:
        super().before_gradient_based_update(**kwargs)
        for module_id in self.module.keys():  # noqa: SIM118 (a MultiRLModule is no dict)
            self.metrics.stats.get(module_id, {}).pop("td_error", None)


def set_learner(config: DQNConfig, learner_class: type) -> DQNConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def freeze_and_train(learner_class: type) -> None:
    algo = (
        set_learner(DQNConfig(), learner_class)
        .environment(MultiAgentCartPole, env_config={"num_agents": 2})
        .multi_agent(policies={"old"}, policy_mapping_fn=lambda *args, **kwargs: "old")
        .env_runners(num_env_runners=0, rollout_fragment_length=64)
        .training(train_batch_size_per_learner=16, num_steps_sampled_before_learning_starts=0)
        .training(replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer"})
        # Before Ray 2.41, clipping fails for a module that has no gradients.
        .training(grad_clip=None)
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
        .build()
    )
    algo.train()
    algo.add_module(
        "new",
        RLModuleSpec.from_module(algo.get_module("old")),
        new_agent_to_module_mapping_fn=lambda agent, *args, **kwargs: ["old", "new"][agent],
        new_should_module_be_updated=["new"],
    )
    assert "total_loss" in algo.train()["learners"]["new"], "the new module was not trained"


def bug() -> None:
    freeze_and_train(DQNTorchLearner)


def fixed() -> None:
    # rllib-repros: ignore[dqn_fails_when_module_stops_training]
    freeze_and_train(FreshErrorsLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
