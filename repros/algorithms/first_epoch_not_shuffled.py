# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "minor"
# origin = "finding"
# stack = "new"
# algorithms = ["PPO"]
# sources = ["Found by the law `options_minibatches`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the first epoch ran in the order of sampling"
#
# [[tool.repro.reaches]]
# algorithms = ["PPO"]
# settings = { shuffle_batch_per_epoch = true, minibatch_size = "is set" }
# trains = true
# ///
"""PPO's first epoch is never shuffled, so with `num_epochs=1` nothing is.

Symptom: `shuffle_batch_per_epoch=True`, PPO's default, should shuffle once per epoch. The first
epoch's minibatches are still runs of consecutive steps, which are strongly correlated.

Cause: the minibatch iterator shuffles only when it reaches the end of the batch.

Fix: shuffle the rows in a last learner connector, after the advantages have been computed. Only
the private `_learner_connector` lets a piece go there. This one is for models without state.
"""

import sys

import ray
import torch
import tree
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.connectors.connector_v2 import ConnectorV2


class ShuffleRows(ConnectorV2):
    def __call__(self, *, batch: dict, **kwargs: object) -> dict:
        for module_id, columns in batch.items():
            order = torch.randperm(len(columns["rewards"]))
            batch[module_id] = tree.map_structure(lambda rows, order=order: rows[order], columns)
        return batch


class WatchedLearner(PPOTorchLearner):
    def compute_losses(self, *, fwd_out: dict, batch: dict) -> dict:
        if not hasattr(self, "first_observations"):
            self.first_observations = batch["default_policy"]["obs"]
        return super().compute_losses(fwd_out=fwd_out, batch=batch)


class ShufflingLearner(WatchedLearner):
    def build(self) -> None:
        super().build()
        self._learner_connector.append(ShuffleRows())


def small_config() -> PPOConfig:
    return (
        PPOConfig()
        .environment("Pendulum-v1")
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=64, minibatch_size=16, num_epochs=2)
        .training(shuffle_batch_per_epoch=True)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=0)
    )


def train(config: PPOConfig) -> None:
    algo = PPO(config=config)
    algo.train()
    (result,) = algo.learner_group.foreach_learner(lambda learner: learner.first_observations)
    algo.stop()
    # The pendulum's tip moves at most 0.4 in one step.
    largest_move = result.get()[:, :2].diff(dim=0).norm(dim=1).max()
    assert largest_move > 0.4, "the first epoch ran in the order of sampling"


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def bug() -> None:
    train(set_learner(small_config(), WatchedLearner))


def fixed() -> None:
    # rllib-repros: ignore[first_epoch_not_shuffled]
    train(set_learner(small_config(), ShufflingLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
