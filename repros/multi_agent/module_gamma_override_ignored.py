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
# algorithms = ["PPO"]
# sources = ["Found by the law `options_learner`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the module's own gamma was not used"
#
# [[tool.repro.reaches]]
# algorithms = ["PPO"]
# uses = ["overrides(gamma)|overrides(lambda_)"]
# settings = { algorithm_config_overrides_per_module = "is given" }
# ///
"""PPO ignores a module's own `gamma` and `lambda_` in `algorithm_config_overrides_per_module`.

Symptom: one module is given another discount or GAE lambda, as the setting's own example does. Its
value targets and advantages still use the algorithm's values. Its own `lr` does take effect.

Cause: PPO's learner builds one advantage connector for all modules, from the main config.

Fix: replace that connector by one that runs once per module. Only the private
`_learner_connector` gives access to it.
"""

import sys

import ray
import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.connectors.learner import GeneralAdvantageEstimation


class AdvantagesPerModule(GeneralAdvantageEstimation):
    def __init__(self, config: PPOConfig) -> None:
        super().__init__(gamma=config.gamma, lambda_=config.lambda_)
        self.config = config

    def __call__(self, *, batch: dict, **kwargs: object) -> dict:
        for module_id in batch:
            config = self.config.get_config_for_module(module_id)
            self.gamma, self.lambda_ = config.gamma, config.lambda_
            batch.update(super().__call__(batch={module_id: batch[module_id]}, **kwargs))
        return batch


class WatchedLearner(PPOTorchLearner):
    def compute_losses(self, *, fwd_out: dict, batch: dict) -> dict:
        rows = batch["default_policy"]
        self.last_targets = rows["value_targets"][rows["loss_mask"]]
        return super().compute_losses(fwd_out=fwd_out, batch=batch)


class PerModuleLearner(WatchedLearner):
    def build(self) -> None:
        super().build()
        self._learner_connector.remove("GeneralAdvantageEstimation")
        self._learner_connector.append(AdvantagesPerModule(self.config))


def small_config() -> PPOConfig:
    overrides = {"default_policy": PPOConfig.overrides(gamma=0.0)}
    return (
        PPOConfig()
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=32, minibatch_size=32, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .rl_module(algorithm_config_overrides_per_module=overrides)
        .debugging(seed=0)
    )


def train(config: PPOConfig) -> None:
    algo = PPO(config=config)
    algo.train()
    (result,) = algo.learner_group.foreach_learner(lambda learner: learner.last_targets)
    algo.stop()
    # With a gamma of 0, each target is the step's reward: 1.
    assert torch.allclose(result.get(), torch.tensor(1.0)), "the module's own gamma was not used"


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def bug() -> None:
    train(set_learner(small_config(), WatchedLearner))


def fixed() -> None:
    # rllib-repros: ignore[module_gamma_override_ignored]
    train(set_learner(small_config(), PerModuleLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
