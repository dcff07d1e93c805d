# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "learning"
# origin = "finding"
# stack = "new"
# algorithms = ["APPO"]
# sources = ["Found by the law `target_networks`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the KL coefficient was tuned before the target network moved"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO"]
# settings = { use_kl_loss = true }
# trains = true
# ///
"""APPO's KL coefficient is tuned after every update, not once for each move of the target network.

Symptom: with `use_kl_loss=True` the coefficient changes far faster than documented. Here it is
halved three times in three updates, long before the target network is due.

Cause: the docs say that `target_network_update_freq` also sets how often the coefficient is tuned.
`APPOLearner.after_gradient_based_update` tunes it outside the test for that interval. The KL is
measured against the target network, so it starts each interval at 0 and the coefficient collapses.

Fix: in a learner subclass, tune only when the target network has just moved. That overrides a
private method.
"""

import queue
import sys
from typing import Any

import ray
import torch
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.algorithms.appo.torch.appo_torch_learner import APPOTorchLearner

# Ray 2.41 and 2.42 refuse a local CPU learner, only for being slow.
ALLOW_LOCAL = {"_validate_config": False} if ray.__version__.startswith(("2.41.", "2.42.")) else {}


class ReportingLearner(APPOTorchLearner):
    def build(self) -> None:
        self.coefficients = queue.Queue()  # Updates run in a thread.
        super().build()

    def after_gradient_based_update(self, **kwargs: Any) -> None:
        super().after_gradient_based_update(**kwargs)
        self.coefficients.put(self.curr_kl_coeffs_per_module["default_policy"].item())


class TunesWithTarget(ReportingLearner):
    def target_weights(self, module_id: str) -> torch.Tensor:
        _, target = self.module[module_id].unwrapped().get_target_network_pairs()[-1]
        return torch.nn.utils.parameters_to_vector(target.parameters())

    def after_gradient_based_update(self, **kwargs: Any) -> None:
        module_ids = self.module.keys()
        self.targets = {name: self.target_weights(name) for name in module_ids}
        super().after_gradient_based_update(**kwargs)

    def _update_module_kl_coeff(self, module_id: str, config: APPOConfig) -> None:
        if not torch.equal(self.target_weights(module_id), self.targets[module_id]):
            super()._update_module_kl_coeff(module_id, config)


def set_learner(config: APPOConfig, learner_class: type) -> APPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def coefficients(learner_class: type, target_network_update_freq: int) -> list[float]:
    algo = (
        set_learner(APPOConfig(), learner_class)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=8)
        .learners(num_learners=0)
        .experimental(**ALLOW_LOCAL)
        .training(train_batch_size_per_learner=8)
        .training(circular_buffer_iterations_per_batch=1, use_kl_loss=True, kl_coeff=1.0)
        .training(target_network_update_freq=target_network_update_freq)
        .reporting(min_time_s_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .build()
    )
    seen = []
    for _ in range(3):
        algo.train()
        seen.append(algo.learner_group._learner.coefficients.get())
    algo.stop()
    return seen


def train(learner_class: type) -> None:
    seen = coefficients(learner_class, target_network_update_freq=100)
    assert seen == [1, 1, 1], (
        f"the KL coefficient was tuned before the target network moved: {seen}"
    )
    assert coefficients(learner_class, target_network_update_freq=0)[-1] != 1, "it is never tuned"


def bug() -> None:
    train(ReportingLearner)


def fixed() -> None:
    # rllib-repros: ignore[appo_tunes_kl_coeff_on_every_update]
    train(TunesWithTarget)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
