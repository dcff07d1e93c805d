# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "minor"
# origin = "finding"
# stack = "new"
# algorithms = ["PPO"]
# sources = ["Found by the law `options_learner`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.39" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "nothing was compiled on the learner"
#
# [[tool.repro.reaches]]
# settings.torch_compile_learner = true
# settings.torch_compile_learner_what_to_compile = "not complete_update|COMPLETE_UPDATE"
# ///
"""`torch_compile_learner=True` compiles nothing.

Symptom: training is no faster, and the chosen backend is never called. Nothing warns.

Cause: to compile `forward_train`, the default, the learner loops over its modules. Inside the loop
it tests whether their container is a `TorchRLModule`, not the module, and that never holds.

Fix: compile the modules in a learner subclass.
"""

import sys

import ray
import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.rl_module.torch.torch_compile_config import TorchCompileConfig

graphs = []


def counting_backend(graph: torch.fx.GraphModule, inputs: list) -> object:
    graphs.append(graph)
    return graph.forward


class CompilingLearner(PPOTorchLearner):
    def build(self) -> None:
        super().build()
        how = TorchCompileConfig(
            torch_dynamo_backend=self.config.torch_compile_learner_dynamo_backend,
            torch_dynamo_mode=self.config.torch_compile_learner_dynamo_mode,
        )
        self.module.foreach_module(lambda _, module: module.unwrapped().compile(how))


def small_config() -> PPOConfig:
    return (
        PPOConfig()
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0)
        .framework(torch_compile_learner_dynamo_backend=counting_backend)
        .training(train_batch_size_per_learner=32, minibatch_size=32, num_epochs=1)
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def train(config: PPOConfig) -> None:
    algo = PPO(config=config)
    algo.train()
    algo.stop()
    assert graphs, "nothing was compiled on the learner"


def bug() -> None:
    train(small_config().framework(torch_compile_learner=True))


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    train(set_learner(small_config(), CompilingLearner))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
