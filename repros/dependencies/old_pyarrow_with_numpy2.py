# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.43.0", "torch==2.6.0", "setuptools", "pillow", "pyarrow==14.0.2"]
#
# [tool.uv]
# exclude-newer = "2025-03-01T00:00:00Z"
#
# [tool.repro]
# kind = "dependency"
# stack = "any"
# origin = "report"
# algorithms = []
# sources = [
#     "https://github.com/ray-project/ray/issues/48559",
#     "https://github.com/Qiskit/qiskit-serverless/issues/1533",
# ]
# applies = { ray = "<2.61", python = "<3.13", numpy = ">=2" }
#
# [tool.repro.pins]
# bug = ["pyarrow==14.0.2"]
# fixed = ["pyarrow==17.0.0"]
#
# [[tool.repro.failure]]
# raises = "ImportError"
# match = 'numpy\.core\.multiarray failed to import'
# where = "pyarrow/__init__.py"
# ///
"""After an upgrade to NumPy 2, Ray fails with "numpy.core.multiarray failed to import".

Symptom: importing Tune or RLlib fails, and may blame missing dependencies. So does the first remote
call. Before it, NumPy prints "A module that was compiled using NumPy 1.x cannot be run in".

Cause: Ray imports PyArrow for its storage and its serializers. PyArrow 14 was compiled against
NumPy 1 and declares no upper bound, so it stays installed beside NumPy 2. From 2.61 on, Ray
requires PyArrow 23, so installing it ends the conflict.

Fix: install `pyarrow>=16`, or `numpy<2`.
"""

import subprocess
import sys
import tempfile
from importlib.metadata import version


def open_results_folder() -> None:
    from ray.train import Checkpoint

    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Checkpoint.from_directory(folder)
        checkpoint.set_metadata({"iteration": 3})
        assert checkpoint.get_metadata() == {"iteration": 3}, "the metadata was not stored"


def bug() -> None:
    open_results_folder()  # with pyarrow==14.0.2


def fixed() -> None:
    open_results_folder()  # with pyarrow==17.0.0


if __name__ == "__main__":
    import os

    # If Ray starts, it joins no cluster and sends no usage statistics.
    os.environ.update(RAY_ADDRESS="local", RAY_USAGE_STATS_ENABLED="0")
    if sys.argv[1] == "fixed" and version("pyarrow") != "17.0.0":
        pins = "pyarrow==17.0.0"
        sys.exit(subprocess.call(["uv", "run", "--with", pins, __file__, "fixed"]))
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
