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
# stack = "new"
# origin = "finding"
# algorithms = ["BC"]
# sources = ["Found by the law `recorded_steps`."]
# upstream = { state = "fixed", checked = 2026-12-31 }
# applies = { ray = ">=2.43" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.45" }
# raises = "AssertionError"
# match = "only 4 of the 8 rows were trained on"
#
# [[tool.repro.reaches]]
# algorithms = ["BC", "MARWIL", "CQL"]
# settings = { dataset_num_iters_per_learner = "> 1" }
# trains = true
# only_if = "the data has more batches than that, and is not shuffled for each pass"
# ///
"""Each offline iteration starts again at the first rows, so the later ones are never trained on.

Symptom: the loss falls quickly, but the policy knows only the start of the data: as many batches as
`dataset_num_iters_per_learner`.

Cause: the learner keeps its iterator between iterations, but begins a new pass with it each time.

Fix: upgrade to Ray 2.45. On an earlier release, set `dataset_num_iters_per_learner=1` with a local
learner. The algorithm then keeps its place itself.
"""

import sys
import tempfile
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray
from gymnasium.spaces import Box
from ray.rllib.algorithms.bc import BCConfig

SPACE = Box(-9.0, 9.0, (1,))


def small_config() -> BCConfig:
    return (
        BCConfig()
        .environment(observation_space=SPACE, action_space=SPACE)
        .offline_data(map_batches_kwargs={"concurrency": 1})
        .offline_data(input_read_method_kwargs={"override_num_blocks": 1})
        .training(train_batch_size_per_learner=2)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def set_learner(config: BCConfig, learner_class: type) -> BCConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(config: BCConfig) -> None:
    class WatchedLearner(config.get_default_learner_class()):
        def compute_loss_for_module(self, *, batch: dict, **kwargs: Any) -> Any:
            self.seen = getattr(self, "seen", set()) | set(batch["obs"].flatten().tolist())
            return super().compute_loss_for_module(batch=batch, **kwargs)

    step = {"new_obs": [0.0], "actions": [0.5], "rewards": 1.0, "terminateds": True}
    rows = [{**step, "eps_id": number, "obs": [float(number)]} for number in range(8)]
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.Table.from_pylist(rows), f"{folder}/steps.parquet")
        algo = set_learner(config.offline_data(input_=[folder]), WatchedLearner).build_algo()
        for _ in range(4):
            algo.train()
        count = len(algo.learner_group._learner.seen)
        algo.stop()
    assert count == 8, f"only {count} of the 8 rows were trained on"


def bug() -> None:
    train(small_config().offline_data(dataset_num_iters_per_learner=2))


def fixed() -> None:
    train(small_config().offline_data(dataset_num_iters_per_learner=1))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
