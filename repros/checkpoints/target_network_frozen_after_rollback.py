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
# algorithms = ["DQN"]
# sources = ["Found by the law `checkpoint_restores`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.53" }
# raises = "AssertionError"
# match = "the target network was not updated after the rollback"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "DQN", "SAC", "TQC"]
# uses = [
#   "Algorithm.save|Algorithm.save_to_path",
#   "Algorithm.restore|Algorithm.restore_from_path",
#   "train",
# ]
# only_if = "an algorithm that has trained on is restored to an earlier checkpoint"
# ///
"""After a rollback, DQN's target network is frozen until the lost steps are sampled again.

Symptom: a running DQN, SAC or APPO is restored to an earlier checkpoint. It trains on, but its
target network stays as it is until the step count passes the point from which it was rolled back.
A restore into a new algorithm has the opposite fault: the first target update comes early.

Cause: the Learner keeps the step of its last target update in a dict that checkpoints leave out.
Until Ray 2.52 that step was among the Learner's metrics, which are saved.

Fix: save the dict with the Learner's state. APPO's has the private name `_last_update_ts_by_mid`.
"""

import copy
import sys
import tempfile
from typing import Any

import numpy as np
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.dqn import DQNConfig

STEPS = "num_env_steps_sampled_lifetime"
# Early releases have this class under another name.
DQNTorchLearner = DQNConfig().get_default_learner_class()


class StepSavingLearner(DQNTorchLearner):
    def get_state(self, *args: Any, **kwargs: Any) -> dict:
        state = super().get_state(*args, **kwargs)
        if hasattr(self, "last_update_ts_by_mid"):
            state["last_target_update"] = dict(self.last_update_ts_by_mid)
        return state

    def set_state(self, state: dict) -> None:
        super().set_state(state)
        if "last_target_update" in state:
            self.last_update_ts_by_mid.clear()
            self.last_update_ts_by_mid.update(state["last_target_update"])


def target_weights(algo: Algorithm) -> dict:
    weights = copy.deepcopy(algo.get_weights()["default_policy"])
    return {name: value for name, value in weights.items() if "target" in name}


def set_learner(config: DQNConfig, learner_class: type) -> DQNConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def roll_back(learner_class: type) -> None:
    algo = (
        set_learner(DQNConfig(), learner_class)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=16)
        .training(train_batch_size_per_learner=16, num_steps_sampled_before_learning_starts=0)
        .training(target_network_update_freq=16)
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
        .build()
    )
    algo.train()
    with tempfile.TemporaryDirectory() as folder:
        algo.save_to_path(folder)
        for _ in range(3):
            algo.train()
        algo.restore_from_path(folder)
    if ray.__version__.startswith("2.41."):
        # See `falling_step_count_crashes`.
        steps = algo.env_runner.metrics.peek(STEPS)
        algo.env_runner.metrics.delete(STEPS)
        algo.env_runner.metrics.set_value(STEPS, steps, reduce="sum")
    # Keeps the step count right on older releases: see `step_count_jumps_after_restore`.
    algo.env_runner.get_metrics()
    before = target_weights(algo)
    algo.train()
    after = target_weights(algo)
    assert any(not np.array_equal(before[name], after[name]) for name in before), (
        "the target network was not updated after the rollback"
    )


def bug() -> None:
    roll_back(DQNTorchLearner)


def fixed() -> None:
    # rllib-repros: ignore[target_network_frozen_after_rollback]
    roll_back(StepSavingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
