# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.43.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-03-01T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# origin = "finding"
# stack = "new"
# algorithms = ["IMPALA"]
# sources = ["Found by the law `minibatches`."]
# upstream = { state = "fixed", checked = 2026-12-26 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.54,!=2.41.*,!=2.42.*" }
# raises = "AssertionError"
# match = "the loss got the whole train batch"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "IMPALA"]
# settings = { minibatch_size = "is int" }
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "IMPALA"]
# settings = { num_epochs = "> 1" }
# trains = true
# ///
"""IMPALA and APPO ignore `minibatch_size` and `num_epochs`.

Symptom: both settings are accepted, and `minibatch_size` is even validated. Yet every train batch
gives one gradient step, on all its rows.

Cause: the algorithm passes the settings to the learner, which queues the batch for its thread
without them. Ray 2.41 and 2.42 queue nothing unless there are aggregator actors, and so keep
both settings: see `appo_bypasses_circular_buffer`.

Fix: upgrade to Ray 2.54. Before that, make the train batch as small as the minibatch should be. To
use a batch several times, APPO has `circular_buffer_iterations_per_batch`.
"""

import sys

import ray
from ray.rllib.algorithms.impala import IMPALA, IMPALAConfig
from ray.rllib.algorithms.impala.torch.impala_torch_learner import IMPALATorchLearner

# Ray 2.41 and 2.42 refuse a local CPU learner, only for being slow.
ALLOW_LOCAL = {"_validate_config": False} if ray.__version__.startswith(("2.41.", "2.42.")) else {}


class WatchedLearner(IMPALATorchLearner):
    steps_in_loss = 0

    def compute_losses(self, *, fwd_out: dict, batch: dict) -> dict:
        self.steps_in_loss = int(batch["default_policy"]["loss_mask"].sum())
        return super().compute_losses(fwd_out=fwd_out, batch=batch)


def set_learner(config: IMPALAConfig, learner_class: type) -> IMPALAConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def small_config() -> IMPALAConfig:
    return (
        set_learner(IMPALAConfig(), WatchedLearner)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=8)
        .learners(num_learners=0)
        .experimental(**ALLOW_LOCAL)
        .reporting(min_time_s_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def train(config: IMPALAConfig) -> None:
    algo = IMPALA(config=config)
    steps = 0
    while not steps:
        algo.train()
        (result,) = algo.learner_group.foreach_learner(lambda learner: learner.steps_in_loss)
        steps = result.get()
    algo.stop()
    assert steps <= 8, f"the loss got the whole train batch of {steps} steps"


def bug() -> None:
    train(small_config().training(train_batch_size_per_learner=32, minibatch_size=8))


def fixed() -> None:
    train(small_config().training(train_batch_size_per_learner=8))


if __name__ == "__main__":
    import os

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
