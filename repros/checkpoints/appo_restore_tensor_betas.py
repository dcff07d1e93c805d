# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.43.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-03-01T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "stops"
# stack = "new"
# origin = "report"
# algorithms = ["APPO"]
# upstream = { state = "fixed", issue = "https://github.com/ray-project/ray/issues/51560", fix = "https://github.com/ray-project/ray/pull/61937", checked = 2026-12-26 }
# tags = ["founding"]
# sources = [
#     "Ray forum, March 2025: APPO stops with 'beta1 as a Tensor is not supported'",
#     "https://github.com/ray-project/ray/issues/51560",
#     "https://github.com/ray-project/ray/pull/61937",
# ]
# applies = { ray = ">=2.40" }
# timeout = 180
#
# [[tool.repro.failure]]
# when = { ray = ">=2.41,<2.56" }
# raises = "ValueError"
# match = "beta1 as a Tensor is not supported for capturable=False and foreach=True"
# where = "adam.py:_multi_tensor_adam"
#
# [[tool.repro.reaches]]
# settings = { num_gpus_per_learner = "> 0" }
# restores = true
# trains = true
# ///
"""APPO stops learning after a restore: "beta1 as a Tensor is not supported".

Symptom: APPO with the default optimizer and a GPU learner is restored from a checkpoint. On the
second update Adam raises a ValueError in the learner thread. With a local learner `train()` then
hangs; with a remote one it can go on returning results while nothing is learned.

Cause: `TorchLearner._set_optimizer_state` turns all of Adam's `param_groups` into tensors. On CUDA,
Adam uses its `foreach` code unless the learning rate is a tensor. So the first update succeeds,
RLlib sets the rate back to a float, and the second update meets tensor betas. A learning rate that
is a one-element tensor is not the cause. Without a GPU, this file has Adam choose `foreach` by the
rule that it follows on CUDA.

Fix: upgrade to Ray 2.56. On an earlier release, load the optimizer's state with `param_groups`
unconverted, in a Learner that overrides the private `_set_optimizer_state()` and reads the private
`_named_optimizers`. Casting the betas back to floats stops the crash but loses Adam's moments: see
`restore_resets_adam_moments`. `adam_tensor_betas_foreach` shows Torch's side alone.
"""

import copy
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import ray
import torch
from ray.rllib.algorithms.appo import APPO, APPOConfig
from ray.rllib.algorithms.appo.torch.appo_torch_learner import APPOTorchLearner
from ray.rllib.utils.numpy import convert_to_numpy
from ray.rllib.utils.torch_utils import convert_to_torch_tensor

GPUS = int(torch.cuda.is_available())
# These releases refuse a local learner on the CPU, and 2.41 keeps one off the GPU.
REMOTE_LEARNERS = int(ray.__version__.startswith(("2.41.", "2.42.")))


def choose_foreach_as_on_cuda(adam: torch.optim.Adam, *_: Any) -> None:
    for group in adam.param_groups:
        group["foreach"] = not torch.is_tensor(group["lr"])


class CudaLikeLearner(APPOTorchLearner):
    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        super().configure_optimizers_for_module(module_id=module_id, config=config)
        self.get_optimizer(module_id).register_step_pre_hook(choose_foreach_as_on_cuda)


StockLearner = APPOTorchLearner if GPUS else CudaLikeLearner


def state_dict_in(entry: dict) -> dict:
    """Most releases save an optimizer's state dict inside a wrapper."""
    return entry if "param_groups" in entry else entry["state"]


class ExactRestoreLearner(StockLearner):
    def _set_optimizer_state(self, state: dict) -> None:
        for name, entry in state.items():
            saved = state_dict_in(entry)
            moments = convert_to_torch_tensor(saved["state"])
            self._named_optimizers[name].load_state_dict({**saved, "state": moments})


def adam_state(algo: APPO) -> dict:
    """The step count and moments that Adam will use for each parameter, by its position."""

    def read(learner: APPOTorchLearner) -> dict:
        adam = learner.get_optimizer()
        params = enumerate(adam.param_groups[0]["params"])
        state = {i: dict(adam.state[p]) for i, p in params if adam.state.get(p)}
        return copy.deepcopy(convert_to_numpy(state))

    (reply,) = algo.learner_group.foreach_learner(read)
    return reply.get()


def adam_steps(algo: APPO) -> int:
    return min((int(state["step"]) for state in adam_state(algo).values()), default=0)


def train_for(algo: APPO, updates: int) -> None:
    """APPO learns in a thread, so a finished `train()` does not prove that an update was made."""
    goal, deadline = adam_steps(algo) + updates, time.monotonic() + 60
    while adam_steps(algo) < goal:
        assert time.monotonic() < deadline, "the learner has stopped making updates"
        algo.train()


def set_learner(config: APPOConfig, learner_class: type) -> APPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def resume_training(learner_class: type) -> None:
    config = (
        set_learner(APPOConfig(), learner_class)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=32)
        .learners(num_learners=REMOTE_LEARNERS, num_gpus_per_learner=GPUS)
        .training(train_batch_size_per_learner=32)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .reporting(min_time_s_per_iteration=0)
        .debugging(seed=0)
    )
    if GPUS and REMOTE_LEARNERS:
        config.experimental(_validate_config=False)
    with tempfile.TemporaryDirectory() as folder:
        algo = config.build()
        train_for(algo, updates=1)
        algo.save_to_path(folder)
        algo.stop()
        saved = pickle.loads(Path(folder, "learner_group/learner/state.pkl").read_bytes())
        algo = config.build()
        algo.restore_from_path(folder)
    restored = adam_state(algo)
    train_for(algo, updates=2)
    algo.stop()

    (entry,) = saved["optimizer"].values()
    expected = convert_to_numpy(state_dict_in(entry)["state"])
    assert expected, "the checkpoint holds no optimizer state"
    np.testing.assert_equal(restored, expected, "Adam's moments and step were not restored")


def bug() -> None:
    resume_training(StockLearner)


def fixed() -> None:
    # rllib-repros: ignore[appo_restore_tensor_betas]
    resume_training(ExactRestoreLearner)


if __name__ == "__main__":

    def report_and_exit(error: Any) -> None:
        """`train()` would wait for ever for the dead thread. On SIGTERM, Ray shuts down."""
        threading.__excepthook__(error)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.excepthook = report_and_exit
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
