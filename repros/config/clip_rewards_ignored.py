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
# algorithms = ["PPO"]
# sources = ["Found by the law `options_learner`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "unclipped rewards reached the loss"
#
# [[tool.repro.reaches]]
# settings = { clip_rewards = true }
# trains = true
# ///
"""`clip_rewards` has no effect: the loss sees the env's raw rewards.

Symptom: `config.environment(clip_rewards=True)` is accepted without a warning, but training runs
on unclipped rewards. A number or a pair of bounds is ignored too, and so is the default that
should clip for Atari.

Cause: only the old API stack's rollout worker reads the setting. No default connector of the new
stack clips rewards, and the setting's docs do not say so.

Fix: clip in a learner connector. The reported episode returns then stay those of the env. For
bounds, use `np.clip` in place of `np.sign`.
"""

import sys
from collections.abc import Callable

import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.connectors.connector_v2 import ConnectorV2


class ClipRewards(ConnectorV2):
    def __call__(self, *, batch: dict, episodes: list, **kwargs: object) -> dict:
        for episode in self.single_agent_episode_iterator(episodes, agents_that_stepped_only=False):
            clipped = np.sign(episode.get_rewards()).astype(np.float32)
            self.add_n_batch_items(batch, "rewards", clipped, len(episode), episode)
        return batch


class WatchedLearner(PPOTorchLearner):
    def compute_losses(self, *, fwd_out: dict, batch: dict) -> dict:
        self.last_rewards = batch["default_policy"]["rewards"].tolist()
        return super().compute_losses(fwd_out=fwd_out, batch=batch)


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def set_learner_connector(config: PPOConfig, learner_connector: Callable) -> PPOConfig:
    try:
        return config.learners(learner_connector=learner_connector)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_connector=learner_connector)


def small_config() -> PPOConfig:
    return (
        set_learner(PPOConfig(), WatchedLearner)
        .environment("Pendulum-v1")
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=32, minibatch_size=32, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=0)
    )


def train(config: PPOConfig) -> None:
    algo = PPO(config=config)
    algo.train()
    (result,) = algo.learner_group.foreach_learner(lambda learner: learner.last_rewards)
    algo.stop()
    # Pendulum's rewards are negative. PPO adds rows with reward 0 for bootstrapping.
    assert set(result.get()) - {0.0} == {-1.0}, "unclipped rewards reached the loss"


def bug() -> None:
    train(small_config().environment(clip_rewards=True))


def fixed() -> None:
    train(set_learner_connector(small_config(), lambda *spaces: ClipRewards()))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
