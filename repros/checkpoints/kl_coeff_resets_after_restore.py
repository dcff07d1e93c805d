# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "state"
# origin = "finding"
# stack = "new"
# algorithms = ["PPO"]
# sources = [
#     "Found by the law `checkpoint_restores`.",
#     "https://github.com/ray-project/ray/issues/22444",
# ]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the KL coefficient started over after the restore"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "PPO"]
# settings = { use_kl_loss = true, kl_coeff = "> 0" }
# restores = true
# trains = true
# ///
"""PPO's adaptive KL coefficient goes back to its initial value after a restore.

Symptom: `curr_kl_coeff` has adapted for many iterations. In the resumed run it starts from
`kl_coeff` again, so the loss changes. APPO with `use_kl_loss` has the same gap.

Cause: the coefficients live in a dict of the Learner that `get_state()` leaves out. The old API
stack once had the same gap.

Fix: use a Learner that adds the coefficients to its state.
"""

import math
import sys
import tempfile
from typing import Any

import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner


class KlSavingLearner(PPOTorchLearner):
    def get_state(self, *args: Any, **kwargs: Any) -> dict:
        state = super().get_state(*args, **kwargs)
        coeffs = self.curr_kl_coeffs_per_module
        state["kl_coeffs"] = {module_id: coeff.item() for module_id, coeff in coeffs.items()}
        return state

    def set_state(self, state: dict) -> None:
        super().set_state(state)
        for module_id, value in state.get("kl_coeffs", {}).items():
            self.curr_kl_coeffs_per_module[module_id].data.fill_(value)


def train(algo: Algorithm) -> float:
    return algo.train()["learners"]["default_policy"]["curr_kl_coeff"]


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def resume(learner_class: type) -> None:
    config = (
        set_learner(PPOConfig(), learner_class)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=32, minibatch_size=32, num_epochs=1)
        # The KL stays far below this target, so each iteration halves the coefficient.
        .training(kl_coeff=0.8, kl_target=10.0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
    )
    first, resumed = config.build(), config.build()
    train(first)
    with tempfile.TemporaryDirectory() as folder:
        first.save_to_path(folder)
        resumed.restore_from_path(folder)
    got, want = train(resumed), train(first)
    assert math.isclose(got, want), (
        f"the KL coefficient started over after the restore: {got:.2f}, not {want:.2f}"
    )


def bug() -> None:
    resume(PPOTorchLearner)


def fixed() -> None:
    # rllib-repros: ignore[kl_coeff_resets_after_restore]
    resume(KlSavingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
