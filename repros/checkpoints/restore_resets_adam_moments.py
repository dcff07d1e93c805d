# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.43.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-03-01T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "state"
# stack = "new"
# origin = "related"
# algorithms = ["PPO"]
# upstream = { state = "fixed", fix = "https://github.com/ray-project/ray/pull/61937", checked = 2026-12-26 }
# tags = ["founding"]
# sources = [
#     "Ray forum, March 2025: APPO stops with 'beta1 as a Tensor is not supported'",
#     "https://github.com/ray-project/ray/issues/51560",
#     "https://github.com/ray-project/ray/pull/61937",
# ]
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.41,<2.56" }
# raises = "AssertionError"
# match = "Adam started again from step 0 after the restore"
#
# [[tool.repro.reaches]]
# restores = true
# trains = true
# ///
"""Restoring a checkpoint silently resets Adam's moments and step count.

Symptom: none is printed. A restored algorithm has its weights back and trains on, but its optimizer
starts from nothing, so a resumed run differs from one that was never interrupted.

Cause: `TorchLearner._set_optimizer_state` turns all of `param_groups` into tensors, including the
integers that number the parameters. Tensors hash by identity, so `load_state_dict` can match no
saved moment to a parameter. It keeps them under keys that nothing reads, and they still show in
`state_dict()`. Casting the betas back to floats, the usual answer to the crash in
`appo_restore_tensor_betas`, leaves this loss in place.

Fix: upgrade to Ray 2.56. On an earlier release, load the optimizer's state with `param_groups`
unconverted, in a Learner that overrides the private `_set_optimizer_state()` and reads the private
`_named_optimizers`.
"""

import copy
import sys
import tempfile

import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.utils.numpy import convert_to_numpy
from ray.rllib.utils.torch_utils import convert_to_torch_tensor


class ExactRestoreLearner(PPOTorchLearner):
    def _set_optimizer_state(self, state: dict) -> None:
        for name, entry in state.items():
            # Most releases save an optimizer's state dict inside a wrapper.
            saved = entry if "param_groups" in entry else entry["state"]
            moments = convert_to_torch_tensor(saved["state"])
            self._named_optimizers[name].load_state_dict({**saved, "state": moments})


def adam_state(algo: PPO) -> list:
    """The step count and moments that Adam will use for each parameter."""
    (reply,) = algo.learner_group.foreach_learner(lambda learner: learner.get_optimizer())
    adam = reply.get()
    state = [adam.state.get(param, {}) for param in adam.param_groups[0]["params"]]
    return copy.deepcopy(convert_to_numpy(state))


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def resume_training(learner_class: type) -> None:
    config = (
        set_learner(PPOConfig(), learner_class)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=64, minibatch_size=32, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=0)
    )
    with tempfile.TemporaryDirectory() as folder:
        algo = config.build()
        algo.train()
        saved = adam_state(algo)
        algo.save_to_path(folder)
        algo.stop()
        algo = config.build()
        algo.restore_from_path(folder)
    restored = adam_state(algo)
    algo.train()
    resumed = adam_state(algo)
    algo.stop()

    assert restored[0].get("step", 0) > 0, "Adam started again from step 0 after the restore"
    np.testing.assert_equal(restored, saved)
    assert resumed[0]["step"] > saved[0]["step"], "training did not go on"


def bug() -> None:
    resume_training(PPOTorchLearner)


def fixed() -> None:
    # rllib-repros: ignore[restore_resets_adam_moments]
    resume_training(ExactRestoreLearner)


if __name__ == "__main__":
    import os

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
