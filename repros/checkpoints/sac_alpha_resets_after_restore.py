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
# algorithms = ["SAC"]
# sources = ["Found by the law `checkpoint_restores`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "alpha started over after the restore"
#
# [[tool.repro.reaches]]
# algorithms = ["CQL", "SAC", "TQC"]
# restores = true
# trains = true
# ///
"""SAC's entropy temperature alpha goes back to initial_alpha after a restore.

Symptom: a run has tuned alpha down. The resumed run reports `alpha_value` near `initial_alpha`
again, so it rewards entropy far more and its policy turns more random.

Cause: the logarithm of alpha is a variable of the Learner, not of the RLModule, and `get_state()`
leaves it out. Only its optimizer is saved.

Fix: use a Learner that adds the variable to its state.
"""

import math
import sys
import tempfile
from typing import Any

import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.algorithms.sac.torch.sac_torch_learner import SACTorchLearner


class AlphaSavingLearner(SACTorchLearner):
    def get_state(self, *args: Any, **kwargs: Any) -> dict:
        state = super().get_state(*args, **kwargs)
        alphas = self.curr_log_alpha
        state["log_alpha"] = {module_id: value.item() for module_id, value in alphas.items()}
        return state

    def set_state(self, state: dict) -> None:
        super().set_state(state)
        for module_id, value in state.get("log_alpha", {}).items():
            self.curr_log_alpha[module_id].data.fill_(value)


def alpha(algo: Algorithm) -> float:
    (reply,) = algo.learner_group.foreach_learner(
        lambda learner: learner.curr_log_alpha["default_policy"].item()
    )
    return math.exp(reply.get())


def set_learner(config: SACConfig, learner_class: type) -> SACConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def resume(learner_class: type) -> None:
    config = (
        set_learner(SACConfig(), learner_class)
        .environment("Pendulum-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=32)
        .training(train_batch_size_per_learner=32, num_steps_sampled_before_learning_starts=0)
        .training(alpha_lr=0.5, replay_buffer_config={"capacity": 1000})
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
    )
    first, resumed = config.build(), config.build()
    first.train()
    with tempfile.TemporaryDirectory() as folder:
        first.save_to_path(folder)
        resumed.restore_from_path(folder)
    got, want = alpha(resumed), alpha(first)
    assert want != config.initial_alpha, "training did not tune alpha"
    assert got == want, f"alpha started over after the restore: {got:.2f}, not {want:.2f}"


def bug() -> None:
    resume(SACTorchLearner)


def fixed() -> None:
    resume(AlphaSavingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
