# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.43.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-03-01T00:00:00Z"
#
# [tool.repro]
# kind = "dependency"
# stack = "any"
# origin = "related"
# algorithms = []
# sources = ["https://github.com/ray-project/ray/issues/22475"]
# applies = { ray = ">=2.9" }
#
# [tool.repro.pins]
# bug = []
# fixed = ["opencv-python-headless==4.10.0.84"]
#
# [[tool.repro.failure]]
# when = { ray = ">=2.39" }
# raises = "ModuleNotFoundError"
# match = "`opencv` not installed"
# where = "images.py"
# ///
"""RLlib's Atari wrappers fail on the first frame: "`opencv` not installed!"

Symptom: an env in `wrap_atari_for_new_api_stack()` or `wrap_deepmind()` is made without complaint,
and fails in `reset()`. Older releases without an image library stop on import, with "Either
scikit-image or opencv is required".

Cause: the wrappers shrink each frame and turn it grey. `ray[rllib]` used to bring scikit-image for
that. RLlib now uses only OpenCV, and does not bring it.

Fix: install `opencv-python-headless`. The `opencv-python` of the message also needs the system's
graphics libraries, which servers often lack.
"""

import subprocess
import sys
from importlib.util import find_spec
from typing import Any


def shrink_a_frame() -> None:
    import gymnasium as gym
    import numpy as np
    from ray.rllib.env.wrappers.atari_wrappers import WarpFrame

    class Screen(gym.Env):
        observation_space = gym.spaces.Box(0, 255, (210, 160, 3), np.uint8)
        action_space = gym.spaces.Discrete(2)

        def reset(self, *, seed: Any = None, options: Any = None) -> tuple:
            return self.observation_space.sample(), {}

    frame, _ = WarpFrame(Screen(), dim=42).reset()
    assert frame.shape == (42, 42, 1), "the frame is not small and grey"


def bug() -> None:
    shrink_a_frame()  # without opencv-python-headless


def fixed() -> None:
    shrink_a_frame()  # with opencv-python-headless==4.10.0.84


if __name__ == "__main__":
    import os

    # If Ray starts, it joins no cluster and sends no usage statistics.
    os.environ.update(RAY_ADDRESS="local", RAY_USAGE_STATS_ENABLED="0")
    if sys.argv[1] == "fixed" and not find_spec("cv2"):
        pins = "opencv-python-headless==4.10.0.84"
        sys.exit(subprocess.call(["uv", "run", "--with", pins, __file__, "fixed"]))
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
