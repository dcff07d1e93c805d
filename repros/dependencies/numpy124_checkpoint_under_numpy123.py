# /// script
# requires-python = "==3.10.*"
# dependencies = ["ray[rllib]==2.5.1", "torch==1.13.1", "setuptools", "pillow", "numpy==1.23.5"]
#
# [tool.uv]
# exclude-newer = "2023-06-28T00:00:00Z"
# exclude-newer-package = { ray = "2023-07-27T00:00:00Z" }
#
# [tool.repro]
# kind = "dependency"
# stack = "old"
# origin = "report"
# algorithms = ["PPO"]
# sources = ["https://github.com/ray-project/ray/issues/36798"]
# applies = { ray = ">=2.3", python = "<3.12" }
#
# [tool.repro.pins]
# bug = ["numpy==1.23.5"]
# fixed = ["numpy==1.24.4"]
#
# [[tool.repro.failure]]
# raises = "TypeError"
# match = '__generator_ctor\(\) takes from 0 to 1 positional arguments but 2 were given'
# ///
"""A checkpoint fails to load: "__generator_ctor() takes from 0 to 1 positional arguments".

Symptom: `Policy.from_checkpoint()` or `Algorithm.from_checkpoint()` fails in `pickle.load()`, in
another environment than the one that trained.

Cause: a space that was seeded or sampled holds a NumPy random generator, and goes into the
checkpoint with it. From 1.24, NumPy pickles a generator with a second argument that earlier
releases do not take. This file saves a policy as NumPy 1.24 does.

Fix: load it with the NumPy that saved it, or at least with 1.24.
"""

import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any


def reduce_as_numpy_124(generator: Any) -> tuple:
    from numpy.random._pickle import __bit_generator_ctor, __generator_ctor

    return __generator_ctor, ("PCG64", __bit_generator_ctor), generator.bit_generator.state


def restore_policy() -> None:
    import gymnasium as gym
    import numpy as np
    from ray import cloudpickle
    from ray.rllib.algorithms.ppo import PPOConfig, PPOTorchPolicy
    from ray.rllib.policy.policy import Policy

    class Numpy124Pickler(cloudpickle.CloudPickler):
        def reducer_override(self, obj: Any) -> Any:
            if isinstance(obj, np.random.Generator):
                return reduce_as_numpy_124(obj)
            return super().reducer_override(obj)

    observations, actions = gym.spaces.Box(-1, 1, (4,)), gym.spaces.Discrete(2, seed=0)
    config = PPOConfig().framework("torch").environment(action_space=actions)
    if getattr(config, "_enable_rl_module_api", False) is True:
        config.rl_module(_enable_rl_module_api=False).training(_enable_learner_api=False)
    policy = PPOTorchPolicy(observations, actions, config.to_dict())
    with tempfile.TemporaryDirectory() as folder:
        policy.export_checkpoint(folder)
        with open(Path(folder, "policy_state.pkl"), "wb") as file:
            Numpy124Pickler(file).dump(policy.get_state())
        restored = Policy.from_checkpoint(folder)
    np.testing.assert_equal(restored.get_weights(), policy.get_weights())


def bug() -> None:
    restore_policy()  # with numpy==1.23.5


def fixed() -> None:
    restore_policy()  # with numpy==1.24.4


if __name__ == "__main__":
    import os

    # If Ray starts, it joins no cluster and sends no usage statistics.
    os.environ.update(RAY_ADDRESS="local", RAY_USAGE_STATS_ENABLED="0")
    if sys.argv[1] == "fixed" and version("numpy") != "1.24.4":
        pins = "numpy==1.24.4"
        sys.exit(subprocess.call(["uv", "run", "--with", pins, __file__, "fixed"]))
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
