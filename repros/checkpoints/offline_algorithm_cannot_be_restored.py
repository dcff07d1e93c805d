# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "stops"
# stack = "new"
# origin = "finding"
# algorithms = ["BC"]
# sources = ["Found by the law `offline_progress`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.41" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.45,<2.47" }
# raises = "AttributeError"
# match = "'NoneType' object has no attribute 'get_state'"
# where = "algorithm.py:get_state"
#
# [[tool.repro.failure]]
# when = { ray = "!=2.45.*,!=2.46.*" }
# raises = "AttributeError"
# match = "'NoneType' object has no attribute 'sync_weights'"
# where = "algorithm.py"
#
# [[tool.repro.reaches]]
# algorithms = ["BC", "MARWIL", "IQL"]
# restores = true
# ///
"""BC, MARWIL and IQL cannot be restored: "'NoneType' object has no attribute 'sync_weights'".

Symptom: the checkpoint is written without complaint, but `from_checkpoint()`, `restore_from_path()`
and `set_state()` raise an AttributeError. On Ray 2.45 and 2.46, saving fails too.

Cause: after loading the learners, the algorithm sends their weights to its env runners. An offline
algorithm has no group of env runners.

Fix: save and restore only the learner group, which a whole checkpoint has in its folder
`learner_group`. That brings back the weights and the optimizers, but not the count of iterations.
"""

import sys
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import ray
import tree
from gymnasium.spaces import Box
from ray.rllib.algorithms.bc import BC, BCConfig

SPACE = Box(-1.0, 1.0, (1,))


def write_steps(folder: str) -> None:
    row = {"obs": [0.5], "new_obs": [0.25], "actions": [0.5], "rewards": 1.0, "terminateds": True}
    rows = [{**row, "eps_id": number} for number in range(8)]
    pq.write_table(pa.Table.from_pylist(rows), f"{folder}/steps.parquet")


def small_config(folder: str) -> BCConfig:
    write_steps(folder)
    return (
        BCConfig()
        .environment(observation_space=SPACE, action_space=SPACE)
        .offline_data(input_=[f"{folder}/steps.parquet"], dataset_num_iters_per_learner=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def check_same_weights(restored: BC, saved: BC) -> None:
    weights = [tree.flatten(algo.learner_group.get_weights()) for algo in (restored, saved)]
    assert all(map(np.array_equal, *weights)), "the weights were not restored"


def bug() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config = small_config(folder)
        saved = config.build_algo()
        path = saved.save_to_path(f"{folder}/checkpoint")
        restored = BC.from_checkpoint(path)
        check_same_weights(restored, saved)


def fixed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config = small_config(folder)
        saved = config.build_algo()
        path = saved.learner_group.save_to_path(f"{folder}/learner_group")
        # rllib-repros: ignore[offline_algorithm_cannot_be_restored]
        restored = config.build_algo()
        restored.learner_group.restore_from_path(path)
        check_same_weights(restored, saved)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
