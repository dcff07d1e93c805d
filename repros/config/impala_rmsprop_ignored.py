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
# algorithms = ["IMPALA"]
# sources = ["Found by the law `options_async`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the learner does not use RMSprop"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "IMPALA"]
# settings = { opt_type = "rmsprop" }
# ///
"""IMPALA and APPO train with Adam even if `opt_type` is "rmsprop".

Symptom: a config asks for RMSprop, as the IMPALA paper has it, with `decay`, `momentum` and
`epsilon`. The learner uses Adam with its defaults, and nothing warns.

Cause: only the old API stack's policies read these four settings. A comment in Ray's source marks
them as that stack's, but their docs do not.

Fix: build the optimizer in a learner subclass.
"""

import sys

import ray
import torch
from ray.rllib.algorithms.impala import IMPALA, IMPALAConfig
from ray.rllib.algorithms.impala.torch.impala_torch_learner import IMPALATorchLearner

# Ray 2.41 and 2.42 refuse a local CPU learner, only for being slow.
ALLOW_LOCAL = {"_validate_config": False} if ray.__version__.startswith(("2.41.", "2.42.")) else {}


class RMSpropLearner(IMPALATorchLearner):
    def configure_optimizers_for_module(self, module_id: str, config: IMPALAConfig) -> None:
        params = self.get_parameters(self.module[module_id])
        optimizer = torch.optim.RMSprop(
            params, alpha=config.decay, momentum=config.momentum, eps=config.epsilon
        )
        self.register_optimizer(
            module_id=module_id, optimizer=optimizer, params=params, lr_or_lr_schedule=config.lr
        )


def small_config() -> IMPALAConfig:
    return (
        IMPALAConfig()
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0)
        .learners(num_learners=0)
        .experimental(**ALLOW_LOCAL)
        .training(opt_type="rmsprop", decay=0.95, momentum=0.1, epsilon=0.01)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def check_optimizer(config: IMPALAConfig) -> None:
    algo = IMPALA(config=config)
    (result,) = algo.learner_group.foreach_learner(lambda learner: learner.get_optimizer())
    algo.stop()
    optimizer = result.get()
    assert isinstance(optimizer, torch.optim.RMSprop), "the learner does not use RMSprop"
    assert optimizer.param_groups[0]["alpha"] == config.decay


def bug() -> None:
    check_optimizer(small_config())


def set_learner(config: IMPALAConfig, learner_class: type) -> IMPALAConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[impala_rmsprop_ignored]
    check_optimizer(set_learner(small_config(), RMSpropLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
