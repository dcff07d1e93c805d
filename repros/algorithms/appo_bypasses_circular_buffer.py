# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.41.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-01-31T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# origin = "finding"
# stack = "new"
# algorithms = ["APPO"]
# sources = ["Found by the law `options_async`."]
# upstream = { state = "fixed", checked = 2026-12-29 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.41,<2.43" }
# raises = "AssertionError"
# match = "APPO learned from its batch only once"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO"]
# settings = { num_aggregator_actors_per_learner = false }
# trains = true
# only_if = "`circular_buffer_iterations_per_batch` is above 1, as it is by default"
# ///
"""APPO learns once from each batch, whatever `circular_buffer_iterations_per_batch` says.

Symptom: none but slower learning. No batch is reused.

Cause: the learner queues only the ready batches that aggregator actors make. Without those it is
given episodes, and learns from them at once, past its circular buffer and its thread.

Fix: upgrade to Ray 2.43, or add an aggregator actor. That setting came with Ray 2.41, where
`training()` takes it; later it is one of `learners()`.
"""

import sys
import threading

import ray
from ray.rllib.algorithms.appo import APPO, APPOConfig
from ray.rllib.algorithms.appo.torch.appo_torch_learner import APPOTorchLearner

# Ray 2.41 and 2.42 refuse a local CPU learner, only for being slow.
ALLOW_LOCAL = {"_validate_config": False} if ray.__version__.startswith(("2.41.", "2.42.")) else {}


class WatchedLearner(APPOTorchLearner):
    def build(self) -> None:
        self.seen, self.reused = set(), threading.Event()
        super().build()

    def compute_losses(self, *, fwd_out: dict, batch: dict) -> dict:
        observations = batch["default_policy"]["obs"].numpy().tobytes()
        if observations in self.seen:
            self.reused.set()
        self.seen.add(observations)
        return super().compute_losses(fwd_out=fwd_out, batch=batch)


def set_learner(config: APPOConfig, learner_class: type) -> APPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def small_config() -> APPOConfig:
    return (
        set_learner(APPOConfig(), WatchedLearner)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=8)
        .learners(num_learners=0)
        .experimental(**ALLOW_LOCAL)
        .training(train_batch_size_per_learner=8)
        .training(circular_buffer_num_batches=4, circular_buffer_iterations_per_batch=3)
        .reporting(min_time_s_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def train(config: APPOConfig) -> None:
    algo = APPO(config=config)
    (result,) = algo.learner_group.foreach_learner(lambda learner: learner)
    learner = result.get()
    while not learner.seen:
        algo.train()
    reused = learner.reused.wait(timeout=10)  # Queued updates run in a thread.
    algo.stop()
    assert reused, "APPO learned from its batch only once"


def bug() -> None:
    train(small_config())


def fixed() -> None:
    config = small_config()
    config.num_aggregator_actors_per_learner = 1
    train(config)


if __name__ == "__main__":
    import os

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
