# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.53.0", "torch==2.6.0", "setuptools", "pillow", "pandas==3.0.0"]
#
# [tool.uv]
# exclude-newer = "2026-01-23T00:00:00Z"
#
# [tool.repro]
# kind = "dependency"
# stack = "any"
# origin = "report"
# algorithms = []
# sources = [
#     "https://github.com/ray-project/ray/issues/60402",
#     "https://github.com/ray-project/ray/pull/60406",
#     "https://github.com/datajuicer/data-juicer/pull/1023",
# ]
# applies = { python = ">=3.11", numpy = ">=1.26" }
#
# [tool.repro.pins]
# bug = ["pandas==3.0.0"]
# fixed = ["pandas==2.3.3", "pytz==2025.2"]
#
# [[tool.repro.failure]]
# when = { ray = "<2.55" }
# raises = "AttributeError"
# match = "module 'pandas\\.(errors|core\\.common)' has no attribute 'SettingWithCopyWarning'"
# where = "data_batch_conversion.py"
# ///
"""With pandas 3: "module 'pandas.errors' has no attribute 'SettingWithCopyWarning'"

Symptom: Ray Data, with which RLlib reads and writes offline data, fails as soon as it turns a block
into a DataFrame.

Cause: Ray silences a warning of pandas while it converts columns of tensors, and looks its class up
for every DataFrame. pandas 3 removed that class, and these releases of Ray have no upper bound on
pandas. This file converts one block, as a dataset's tasks do.

Fix: upgrade to Ray 2.55, or install `pandas<3`.
"""

import subprocess
import sys
from importlib.metadata import version


def convert_logged_steps() -> None:
    import pandas as pd
    from ray.data.block import BlockAccessor

    block = pd.DataFrame({"actions": [0, 1], "rewards": [0.5, 1.0]})
    steps = BlockAccessor.for_block(block).to_pandas()
    assert steps["rewards"].tolist() == [0.5, 1.0], "the rewards changed"


def bug() -> None:
    convert_logged_steps()  # with pandas==3.0.0


def fixed() -> None:
    convert_logged_steps()  # with pandas==2.3.3


if __name__ == "__main__":
    import os

    # If Ray starts, it joins no cluster and sends no usage statistics.
    os.environ.update(RAY_ADDRESS="local", RAY_USAGE_STATS_ENABLED="0")
    if sys.argv[1] == "fixed" and version("pandas") != "2.3.3":
        pins = "pandas==2.3.3,pytz==2025.2"
        sys.exit(subprocess.call(["uv", "run", "--with", pins, __file__, "fixed"]))
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
