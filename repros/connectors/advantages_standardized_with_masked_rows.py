# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-07T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# stack = "new"
# origin = "report"
# algorithms = ["PPO"]
# upstream = { state = "open", issue = "https://github.com/ray-project/ray/issues/57989", checked = 2026-12-26 }
# sources = [
#     "https://github.com/ray-project/ray/issues/57989",
#     "https://github.com/ray-project/ray/pull/63900",
# ]
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the advantages in the loss are not standardized"
#
# [[tool.repro.reaches]]
# algorithms = ["PPO"]
# trains = true
# harm = "minor"
#
# [[tool.repro.reaches]]
# algorithms = ["PPO"]
# trains = true
# only_if = "episodes take only a few steps"
# seen = ["short_episodes"]
# ///
"""PPO's standardized advantages do not have mean 0 and standard deviation 1.

Symptom: the advantages that enter the loss are off centre, the more so the shorter the episodes.

Cause: to bootstrap values, RLlib appends one made-up step to each episode and masks it out of the
loss. `GeneralAdvantageEstimation` takes its mean and standard deviation over all rows, the masked
ones too. Ray 2.20 already does the same, in PPO's learner.

Fix: standardize again over the unmasked rows. The learner adds `GeneralAdvantageEstimation` last,
after any connector from the config, so append the correction in the learner's `build()`. That uses
the private `_learner_connector`.
"""

import sys
from typing import Any

import gymnasium as gym
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.connectors.connector_v2 import ConnectorV2
from ray.rllib.core.columns import Columns


class ShortCartPole(gym.Wrapper):
    def __init__(self, config: dict) -> None:
        super().__init__(gym.make("CartPole-v1", max_episode_steps=4))


class RecordingLearner(PPOTorchLearner):
    def compute_loss_for_module(self, *, batch: dict, **kwargs: Any) -> Any:
        self.advantages = batch[Columns.ADVANTAGES][batch[Columns.LOSS_MASK]]
        return super().compute_loss_for_module(batch=batch, **kwargs)


class StandardizeUnmasked(ConnectorV2):
    def __call__(self, *, batch: dict, **kwargs: Any) -> dict:
        for columns in batch.values():
            advantages = columns[Columns.ADVANTAGES]
            real = advantages[columns[Columns.LOSS_MASK]]
            spread = real.std(correction=0).clamp(min=1e-4)
            columns[Columns.ADVANTAGES] = (advantages - real.mean()) / spread
        return batch


class StandardizingLearner(RecordingLearner):
    def build(self) -> None:
        super().build()
        self._learner_connector.append(StandardizeUnmasked())


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(learner_class: type) -> None:
    algo = (
        set_learner(PPOConfig(), learner_class)
        .environment(ShortCartPole)
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=32, minibatch_size=None, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=0)
        .build()
    )
    algo.train()
    (result,) = algo.learner_group.foreach_learner(lambda learner: learner.advantages.numpy())
    algo.stop()
    mean, std = result.get().mean(), result.get().std()
    assert abs(mean) < 1e-3 and abs(std - 1) < 1e-3, (
        f"the advantages in the loss are not standardized: mean {mean:.2f}, deviation {std:.2f}"
    )


def bug() -> None:
    train(RecordingLearner)


def fixed() -> None:
    # rllib-repros: ignore[advantages_standardized_with_masked_rows]
    train(StandardizingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
