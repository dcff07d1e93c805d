# /// script
# requires-python = "==3.10.*"
# dependencies = [
#     "ray[rllib]==2.2.0",
#     "torch==1.13.1",
#     "setuptools",
#     "pillow",
#     "pygame",
#     "numpy<1.24",
#     "protobuf<3.21",
# ]
#
# [tool.uv]
# exclude-newer = "2022-12-17T00:00:00Z"
# exclude-newer-package = { ray = "2023-01-11T00:00:00Z" }
#
# [tool.repro]
# kind = "dependency"
# stack = "old"
# origin = "report"
# algorithms = ["PPO"]
# sources = [
#     "https://github.com/ray-project/ray/issues/32966",
#     "https://github.com/ray-project/ray/issues/35491",
#     "https://github.com/ray-project/ray/pull/33930",
# ]
# applies = { ray = ">=2.0,!=2.3.0" }
#
# [tool.repro.pins]
# bug = []
# fixed = ["tensorflow-probability==0.19.0"]
#
# [[tool.repro.failure]]
# when = { ray = ">=2.2,<2.6" }
# raises = "ModuleNotFoundError"
# match = "No module named 'tensorflow_probability'"
# where = "bandit_tf_model.py"
# ///
"""Running PPO by name fails with "No module named 'tensorflow_probability'", even with Torch.

Symptom: `Tuner("PPO")`, `tune.run("PPO")` or `rllib train` fails at once in a fresh environment.

Cause: to look up one name, Tune imports every algorithm of RLlib. The bandits import TensorFlow
Probability, which `ray[rllib]` does not bring. This file needs an environment that lacks it.

Fix: upgrade to Ray 2.6, or install `tensorflow-probability`, which needs no TensorFlow for this. Or
give Tune the class `PPO` in place of its name.
"""

import subprocess
import sys
from importlib.util import find_spec


def look_up_ppo() -> None:
    from ray.rllib.algorithms.ppo import PPO
    from ray.tune.registry import get_trainable_cls

    assert issubclass(get_trainable_cls("PPO"), PPO), "the name stands for another algorithm"


def bug() -> None:
    look_up_ppo()  # without tensorflow-probability


def fixed() -> None:
    look_up_ppo()  # with tensorflow-probability==0.19.0


if __name__ == "__main__":
    import os

    # If Ray starts, it joins no cluster and sends no usage statistics.
    os.environ.update(RAY_ADDRESS="local", RAY_USAGE_STATS_ENABLED="0")
    if sys.argv[1] == "fixed" and not find_spec("tensorflow_probability"):
        pins = "tensorflow-probability==0.19.0"
        sys.exit(subprocess.call(["uv", "run", "--with", pins, __file__, "fixed"]))
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
