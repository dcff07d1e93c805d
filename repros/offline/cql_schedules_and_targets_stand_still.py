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
# stack = "new"
# origin = "finding"
# algorithms = ["CQL"]
# sources = ["Found by the law `offline_progress`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.43" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the target networks never moved"
#
# [[tool.repro.reaches]]
# algorithms = ["CQL"]
# settings = { target_network_update_freq = "> 0" }
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["CQL"]
# settings = { actor_lr = "is list" }
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["CQL"]
# settings = { critic_lr = "is list" }
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["CQL"]
# settings = { alpha_lr = "is list" }
# trains = true
# ///
"""With `target_network_update_freq` above 0, CQL never updates its target networks.

Symptom: the critics learn towards their random first weights for the whole run. A schedule for a
learning rate keeps its first value, too.

Cause: both follow the count of steps that the algorithm sends to the learner with each update. CQL
sends none, so the count stays 0.

Fix: count the steps in a subclass of the learner, as here. That count starts anew after a restore.
For the targets alone, leave `target_network_update_freq` at 0 and lower `tau`.
"""

import sys
import tempfile
from typing import Any

import gymnasium as gym
import pyarrow as pa
import pyarrow.parquet as pq
import ray
from ray.rllib.algorithms.cql import CQLConfig
from ray.rllib.algorithms.cql.torch.cql_torch_learner import CQLTorchLearner


class CountingLearner(CQLTorchLearner):
    steps = 0

    def compute_loss_for_module(self, *, batch: dict, **kwargs: Any) -> Any:
        self.steps += len(batch["obs"]) * max(self.config.num_learners, 1)
        return super().compute_loss_for_module(batch=batch, **kwargs)

    def after_gradient_based_update(self, *, timesteps: dict) -> None:
        timesteps = {**timesteps, "num_env_steps_sampled_lifetime": self.steps}
        super().after_gradient_based_update(timesteps=timesteps)


def write_steps(folder: str) -> None:
    row = {"obs": [0.5] * 3, "new_obs": [0.25] * 3, "actions": [0.5], "rewards": 1.0}
    rows = [{**row, "terminateds": True, "eps_id": number} for number in range(8)]
    pq.write_table(pa.Table.from_pylist(rows), f"{folder}/steps.parquet")


def small_config() -> CQLConfig:
    env = gym.make("Pendulum-v1")
    return (
        CQLConfig()
        .environment("Pendulum-v1")
        .environment(observation_space=env.observation_space, action_space=env.action_space)
        .offline_data(map_batches_kwargs={"concurrency": 1}, dataset_num_iters_per_learner=2)
        .training(lr=None, train_batch_size_per_learner=4, target_network_update_freq=1)
        .reporting(min_time_s_per_iteration=0, min_train_timesteps_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def train(config: CQLConfig) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_steps(folder)
        algo = config.offline_data(input_=[folder]).build_algo()
        results = algo.train()["learners"]["default_policy"]
        algo.stop()
    assert results.get("num_target_updates"), "the target networks never moved"


def bug() -> None:
    train(small_config())


def set_learner(config: CQLConfig, learner_class: type) -> CQLConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[cql_schedules_and_targets_stand_still]
    train(set_learner(small_config(), CountingLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
