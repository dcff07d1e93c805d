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
# sources = ["Found by the law `ppo_loss`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "equal returns got different advantages"
#
# [[tool.repro.reaches]]
# algorithms = ["PPO"]
# settings = { use_critic = false }
# trains = true
# ///
"""With `use_critic=False`, PPO still subtracts the value network, which it never trains.

Symptom: advantages carry a random offset for each state. Here every episode is one step long and
pays 1, so without a baseline all steps should have the same advantage.

Cause: `use_critic=False` is documented as "don't use value baseline", but only drops the value
loss. `GeneralAdvantageEstimation` reads neither it nor `use_gae`, and goes on using the values of
the freshly initialized network.

Fix: zero the value head before training. It gets no gradient, so it stays zero. Keep `lambda_` at
1, so that the advantages are the discounted returns.
"""

import sys
from typing import Any

import gymnasium as gym
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.columns import Columns

ADVANTAGES = []


class OneStep(gym.Wrapper):
    def __init__(self, config: dict) -> None:
        super().__init__(gym.make("CartPole-v1"))

    def step(self, action: int) -> tuple:
        obs, *_ = self.env.step(action)
        return obs, 1.0, True, False, {}


class RecordingLearner(PPOTorchLearner):
    def compute_loss_for_module(self, *, batch: dict, **kwargs: Any) -> Any:
        ADVANTAGES.extend(batch[Columns.ADVANTAGES][batch[Columns.LOSS_MASK]].tolist())
        return super().compute_loss_for_module(batch=batch, **kwargs)


class ZeroBaselineLearner(RecordingLearner):
    def build(self) -> None:
        super().build()
        for module in self.module.values():
            for parameter in module.unwrapped().vf.parameters():
                parameter.data.zero_()


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(learner_class: type) -> None:
    algo = (
        set_learner(PPOConfig(), learner_class)
        .environment(OneStep)
        .env_runners(num_env_runners=0, batch_mode="complete_episodes")
        .training(use_critic=False, use_gae=False)
        .training(train_batch_size_per_learner=16, minibatch_size=None, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .build()
    )
    for _ in range(2):
        ADVANTAGES.clear()
        algo.train()
    algo.stop()
    spread = max(ADVANTAGES) - min(ADVANTAGES)
    assert spread < 1e-5, f"equal returns got different advantages, {spread:.3f} apart"


def bug() -> None:
    train(RecordingLearner)


def fixed() -> None:
    # rllib-repros: ignore[ppo_without_critic_keeps_baseline]
    train(ZeroBaselineLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
