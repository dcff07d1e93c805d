# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.37.0", "torch==2.6.0", "setuptools", "pillow", "numpy<2"]
#
# [tool.uv]
# exclude-newer = "2025-01-31T00:00:00Z"
#
# [tool.repro]
# kind = "usage"
# stack = "any"
# origin = "report"
# algorithms = []
# sources = ["https://github.com/Farama-Foundation/PettingZoo/issues/1230"]
# applies = { ray = ">=2.7" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.24" }
# raises = "DeprecationWarning"
# match = 'The `(local_dir|RunConfig\(local_dir\))` argument is deprecated'
#
# [[tool.repro.failure]]
# when = { ray = "==2.10.*" }
# raises = "AssertionError"
# match = "the results are not in the folder"
# ///
"""Tune stops with "The `local_dir` argument is deprecated", as an error.

Symptom: a tutorial that gives `local_dir` to `tune.run()` or `RunConfig` ends with a
DeprecationWarning before the first trial, and no filter for warnings helps. Ray 2.10 goes on, and
puts the results elsewhere.

Cause: `storage_path` replaced the argument, and Tune raises the warning as an exception.

Fix: rename it to `storage_path`, and make the path absolute if it is not.
"""

import sys
import tempfile
from pathlib import Path

import ray
from ray import tune


def trial(config: dict) -> dict:
    """Stands for an algorithm, which Tune would treat alike."""
    return {"score": 1}


def check(folder: str) -> None:
    assert list(Path(folder).rglob("result.json")), "the results are not in the folder"


def bug() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tune.run(trial, local_dir=folder)
        check(folder)


def fixed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tune.run(trial, storage_path=folder)
        check(folder)


if __name__ == "__main__":
    import os

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
