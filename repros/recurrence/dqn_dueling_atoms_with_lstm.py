# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "stops"
# origin = "finding"
# stack = "new"
# algorithms = ["DQN"]
# sources = ["Found by the law `dqn_loss`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.41" }
#
# [[tool.repro.failure]]
# raises = "RuntimeError"
# match = "The size of tensor a .* must match the size of tensor b"
# where = "default_dqn_torch_rl_module.py:_qf_forward_helper"
#
# [[tool.repro.reaches]]
# algorithms = ["DQN"]
# settings = { num_atoms = "> 1", use_lstm = true, dueling = true }
# trains = true
# ///
"""Distributional DQN with an LSTM crashes in its dueling head, which is on by default.

Symptom: a `RuntimeError` that the size of tensor a must match the size of tensor b, in the first
update with `num_atoms > 1` and `use_lstm=True`.

Cause: the dueling head folds the time axis of its values into their batch axis, but not that of its
advantages, and then adds them.

Fix: turn `dueling` off. With atoms it has no effect anyway: see `dqn_dueling_lost_with_atoms`. Both
variants also need the learner from `dqn_atoms_with_lstm`.
"""

import sys
from typing import Any

import ray
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner

COLUMNS = ["actions", "rewards", "terminateds", "n_step", "weights"]


class FlatteningLearner(DQNTorchLearner):
    def compute_loss_for_module(self, *, batch: dict, fwd_out: dict, **kwargs: Any) -> Any:
        real = batch["loss_mask"].clone()
        real[:, : self.config.burn_in_len] = False
        flat_out = {"atoms": fwd_out["atoms"]}
        for name, output in fwd_out.items():
            if name.startswith("qf_"):
                # With double Q, some outputs go on with the rows of the next observations.
                flat_out[name] = output[: len(real)][real]
        flat_batch = {name: batch[name][real] for name in COLUMNS}
        return super().compute_loss_for_module(batch=flat_batch, fwd_out=flat_out, **kwargs)


def set_learner(config: DQNConfig, learner_class: type) -> DQNConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def train(config: DQNConfig) -> None:
    algo = (
        set_learner(config, FlatteningLearner)
        .environment("CartPole-v1")
        .training(num_atoms=11)
        .training(replay_buffer_config={"type": "EpisodeReplayBuffer", "capacity": 256})
        .training(train_batch_size_per_learner=16, num_steps_sampled_before_learning_starts=16)
        .reporting(min_sample_timesteps_per_iteration=16)
        .rl_module(
            model_config={
                "use_lstm": True,
                "max_seq_len": 4,
                "lstm_cell_size": 8,
                "fcnet_hiddens": [8],
            }
        )
        .debugging(seed=1)
        .build_algo()
    )
    results = algo.train()["learners"]["default_policy"]
    algo.stop()
    assert results["qf_loss"] > 0, "nothing was learned"


def bug() -> None:
    train(DQNConfig())


def fixed() -> None:
    train(DQNConfig().training(dueling=False))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
