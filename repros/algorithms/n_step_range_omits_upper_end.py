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
# sources = ["Found by the law `options_replay`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the drawn n-steps do not span the range"
#
# [[tool.repro.reaches]]
# algorithms = ["DQN", "SAC", "TQC"]
# settings = { n_step = "is list" }
# trains = true
# ///
"""With `n_step=(1, 3)`, DQN and SAC never use a 3-step return.

Symptom: the docs say that each sample's n is drawn from the closed interval. Only 1 and 2 occur.
A range of `(1, 2)` is plain 1-step learning.

Cause: the episode replay buffers draw n with NumPy's `integers`, which leaves out the upper end.

Fix: draw n yourself, once for each batch, in a subclass of the algorithm. Adding one to the upper
end works too, but only for as long as Ray has this defect.
"""

import random
import sys
from typing import Any

import ray
from ray.rllib.algorithms.dqn import DQN, DQNConfig


class DQNWithClosedRange(DQN):
    def setup(self, config: DQNConfig) -> None:
        super().setup(config)
        sample = self.local_replay_buffer.sample

        def sample_one_n(*, n_step: tuple, **kwargs: Any) -> list:
            return sample(n_step=random.randint(*n_step), **kwargs)

        self.local_replay_buffer.sample = sample_one_n


class WatchedLearner(DQNConfig().get_default_learner_class()):
    n_steps = frozenset()

    def compute_losses(self, *, fwd_out: dict, batch: dict) -> dict:
        self.n_steps |= set(batch["default_policy"]["n_step"].tolist())
        return super().compute_losses(fwd_out=fwd_out, batch=batch)


def set_learner(config: DQNConfig, learner_class: type) -> DQNConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def small_config() -> DQNConfig:
    return (
        set_learner(DQNConfig(), WatchedLearner)
        .environment("CartPole-v1")
        .training(train_batch_size_per_learner=16, num_steps_sampled_before_learning_starts=24)
        .training(n_step=(1, 3))
        .reporting(min_sample_timesteps_per_iteration=120)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=0)
    )


def train(algo: DQN) -> None:
    algo.train()
    (result,) = algo.learner_group.foreach_learner(lambda learner: learner.n_steps)
    algo.stop()
    drawn = set(result.get())
    assert {1, 2, 3} == drawn, f"the drawn n-steps do not span the range: {drawn}"


def bug() -> None:
    train(DQN(config=small_config()))


def fixed() -> None:
    # rllib-repros: ignore[n_step_range_omits_upper_end]
    train(DQNWithClosedRange(config=small_config()))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
