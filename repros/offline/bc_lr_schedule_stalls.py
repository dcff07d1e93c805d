# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.53.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-12-22T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# origin = "report"
# stack = "new"
# algorithms = ["BC"]
# sources = ["https://github.com/ray-project/ray/pull/59067"]
# upstream = { state = "closed", issue = "https://github.com/ray-project/ray/pull/59067", checked = 2026-12-30 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.54" }
# raises = "AssertionError"
# match = "the learning rate never left its first value"
#
# [[tool.repro.failure]]
# when = { ray = ">=2.54" }
# raises = "AssertionError"
# match = "the schedule is at step 32 after 128 steps"
#
# [[tool.repro.reaches]]
# algorithms = ["BC", "MARWIL"]
# settings = { lr = "is list" }
# ray = "<2.54"
# trains = true
#
# [[tool.repro.reaches]]
# algorithms = ["BC", "MARWIL"]
# settings = { lr = "is list", dataset_num_iters_per_learner = "> 1" }
# trains = true
# ///
"""The learning rate schedule of BC and MARWIL stands still, or runs too slowly.

Symptom: `lr` is a schedule, but the rate keeps its first value. From Ray 2.54 it moves, but too
slowly by a factor of `dataset_num_iters_per_learner`.

Cause: a schedule follows the count of sampled steps that the algorithm sends to the learner. These
algorithms sent none. Ray 2.54 sends one, but adds a single batch to it for each training step,
however many batches the learner reads in that step.

Fix: upgrade to Ray 2.54, and divide the schedule's timesteps by `dataset_num_iters_per_learner`. Or
count the steps in a subclass of the learner, as here, which works on earlier releases too. That
count starts anew after a restore.
"""

import sys
import tempfile
from typing import Any

import gymnasium as gym
import pyarrow as pa
import pyarrow.parquet as pq
import ray
from ray.rllib.algorithms.bc import BCConfig
from ray.rllib.algorithms.marwil.torch.marwil_torch_learner import MARWILTorchLearner

BATCH, FIRST_LR, LAST_STEP = 16, 0.01, 1000


class CountingLearner(MARWILTorchLearner):
    steps = 0

    def compute_losses(self, **kwargs: Any) -> dict:
        self.steps += self.config.total_train_batch_size
        return super().compute_losses(**kwargs)

    def after_gradient_based_update(self, *, timesteps: dict) -> None:
        timesteps = {**timesteps, "num_env_steps_sampled_lifetime": self.steps}
        super().after_gradient_based_update(timesteps=timesteps)


def small_config() -> BCConfig:
    env = gym.make("CartPole-v1")
    return (
        BCConfig()
        .api_stack(enable_rl_module_and_learner=True, enable_env_runner_and_connector_v2=True)
        .environment(
            "CartPole-v1", observation_space=env.observation_space, action_space=env.action_space
        )
        .offline_data(dataset_num_iters_per_learner=4)
        .training(train_batch_size_per_learner=BATCH, lr=[[0, FIRST_LR], [LAST_STEP, 0.0]])
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def train(config: BCConfig) -> None:
    obs = [0.0] * 4
    step = {"obs": obs, "actions": 1, "rewards": 1.0, "new_obs": obs, "terminateds": True}
    steps = [{**step, "truncateds": False, "eps_id": str(number)} for number in range(256)]
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.Table.from_pylist(steps), f"{folder}/steps.parquet")
        one_reader = {"concurrency": 1, "num_cpus": 1}
        algo = config.offline_data(input_=[folder], map_batches_kwargs=one_reader).build()
        algo.train()
        algo.train()
        (answer,) = algo.learner_group.foreach_learner(lambda learner: learner.get_optimizer())
        algo.stop()
    adam = answer.get()
    lr = adam.param_groups[0]["lr"]
    trained = BATCH * max(int(state["step"]) for state in adam.state.values())
    reached = round(LAST_STEP * (1 - lr / FIRST_LR))
    assert reached > 0, f"the learning rate never left its first value in {trained} steps"
    assert reached == trained, f"the schedule is at step {reached} after {trained} steps"


def bug() -> None:
    train(small_config())


def set_learner(config: BCConfig, learner_class: type) -> BCConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[bc_lr_schedule_stalls]
    train(set_learner(small_config(), CountingLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
