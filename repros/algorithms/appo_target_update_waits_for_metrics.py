# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.50.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-10-12T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# origin = "finding"
# stack = "new"
# algorithms = ["APPO"]
# sources = ["Found by the law `target_networks`."]
# applies = { ray = ">=2.40" }
#
# [tool.repro.upstream]
# state = "fixed"
# checked = 2026-12-26
#
# [[tool.repro.failure]]
# when = { ray = ">=2.43,<2.54" }
# raises = "AssertionError"
# match = "the target network never moved"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO"]
# trains = true
# ///
"""APPO moves its target network at most once in 20 updates, whatever the setting says.

Symptom: a low `target_network_update_freq` has no effect, and higher ones are rounded up. Here the
target network is due after every second update, and has not moved after eight.

Cause: the learner goes by the count of trained steps that the algorithm sends it. The algorithm
knows that count only from the learner's metrics, which the learner returns every 20 updates.

Fix: upgrade to Ray 2.54. Before that, count the trained steps in a learner subclass.
"""

import queue
import sys

import ray
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.algorithms.appo.torch.appo_torch_learner import APPOTorchLearner

# Ray 2.41 and 2.42 refuse a local CPU learner, only for being slow.
ALLOW_LOCAL = {"_validate_config": False} if ray.__version__.startswith(("2.41.", "2.42.")) else {}


class ReportingLearner(APPOTorchLearner):
    def build(self) -> None:
        self.target_biases = queue.Queue()  # Updates run in a thread.
        super().build()

    def after_gradient_based_update(self, *, timesteps: dict) -> None:
        super().after_gradient_based_update(timesteps=timesteps)
        _, target = self.module["default_policy"].get_target_network_pairs()[-1]
        *_, bias = target.parameters()
        self.target_biases.put(bias[0].item())


class CountingLearner(ReportingLearner):
    trained = 0

    def after_gradient_based_update(self, *, timesteps: dict) -> None:
        self.trained += self.config.train_batch_size_per_learner
        timesteps = {**timesteps, "num_env_steps_trained_lifetime": self.trained}
        super().after_gradient_based_update(timesteps=timesteps)


def set_learner(config: APPOConfig, learner_class: type) -> APPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(learner_class: type) -> None:
    algo = (
        set_learner(APPOConfig(), learner_class)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=8)
        .learners(num_learners=0)
        .experimental(**ALLOW_LOCAL)
        .training(train_batch_size_per_learner=8)
        .training(circular_buffer_num_batches=2, circular_buffer_iterations_per_batch=1)
        .training(target_network_update_freq=1)
        .reporting(min_time_s_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .build()
    )
    biases = set()
    for _ in range(8):
        algo.train()
        biases.add(algo.learner_group._learner.target_biases.get())
    algo.stop()
    assert len(biases) > 1, "the target network never moved"


def bug() -> None:
    train(ReportingLearner)


def fixed() -> None:
    # rllib-repros: ignore[appo_target_update_waits_for_metrics]
    train(CountingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
