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
# origin = "finding"
# stack = "new"
# algorithms = ["PPO"]
# sources = ["Found by the law `checkpoint_of_previous_release`."]
# upstream = { state = "unreported", checked = 2026-12-29 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.49" }
# raises = "AttributeError"
# match = "'NoneType' object has no attribute 'to_dict'"
# where = "algorithm.py:__init__"
#
# [[tool.repro.reaches]]
# uses = ["FrameStackingEnvToModule|FrameStackingLearner", "Algorithm.from_checkpoint"]
# only_if = "the checkpoint was saved by Ray 2.48 or earlier"
# seen = ["checkpoint_is_older"]
# ///
"""An algorithm with frame stacking, saved by Ray 2.48 or earlier, loads without its config.

Symptom: after an upgrade, `Algorithm.from_checkpoint()` says that None has no `to_dict`. RLlib's
docs promise that checkpoints of Ray 2.40 and later load.

Cause: the saved config holds your connector functions, and they name the class `_FrameStacking`.
Ray 2.49 dropped its underscore. When the config cannot be unpickled, `from_checkpoint()` hides the
error and builds an algorithm from no config. This file puts the old name into a new checkpoint.

Fix: build the algorithm from your own config, and call `restore_from_path()`, which does not read
the saved one.

Yours if: `pickle.load` of the checkpoint's `class_and_ctor_args.pkl` misses `_FrameStacking`. Any
other name that it misses gives the same error, and has the same fix.
"""

import pickletools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.connectors.env_to_module.frame_stacking import FrameStackingEnvToModule
from ray.rllib.connectors.learner.frame_stacking import FrameStackingLearner
from ray.tune import register_env


def set_learner_connector(config: PPOConfig, learner_connector: Callable) -> PPOConfig:
    try:
        return config.learners(learner_connector=learner_connector)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_connector=learner_connector)


def configure() -> PPOConfig:
    register_env(
        "frames", lambda config: gym.wrappers.ReshapeObservation(gym.make("CartPole-v1"), (2, 2, 1))
    )
    return (
        set_learner_connector(
            PPOConfig(), lambda *args, **kwargs: FrameStackingLearner(num_frames=2)
        )
        .environment("frames")
        .env_runners(
            num_env_runners=0,
            env_to_module_connector=lambda *args, **kwargs: FrameStackingEnvToModule(num_frames=2),
        )
        .training(train_batch_size_per_learner=32, minibatch_size=32, num_epochs=1)
        .rl_module(model_config={"conv_filters": [[2, 2, 2]]})
    )


def save_as_ray_2_48(folder: str) -> None:
    algo = PPO(config=configure())
    algo.train()
    algo.save_to_path(folder)
    file = Path(folder, "class_and_ctor_args.pkl")
    # A name follows its length. `optimize` corrects the length of the frame around it.
    renamed = file.read_bytes().replace(b"\x0dFrameStacking", b"\x0e_FrameStacking")
    file.write_bytes(pickletools.optimize(renamed))


def resume(algo: Algorithm) -> None:
    iteration = algo.train()["training_iteration"]
    assert iteration == 2, f"training went on with iteration {iteration}"


def bug() -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_as_ray_2_48(folder)
        algo = Algorithm.from_checkpoint(folder)
    resume(algo)


def fixed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_as_ray_2_48(folder)
        algo = PPO(config=configure())
        algo.restore_from_path(folder)
    resume(algo)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
