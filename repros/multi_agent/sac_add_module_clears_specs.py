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
# sources = ["Found by the law `modules_train_as_told`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.49" }
# raises = "AssertionError"
# match = "the config has lost its module specs"
#
# [[tool.repro.reaches]]
# algorithms = ["SAC", "TQC"]
# uses = ["Algorithm.add_module"]
# ///
"""After `add_module()`, the config of a SAC algorithm has lost the specs of all its modules.

Symptom: `algo.config.rl_module_spec` is SAC's default again. What is built from that config no
longer has the classes and model configs that the specs gave.

Cause: `SACLearner.add_module` returns nothing, and the algorithm stores that as its new spec.
IQL's learner does the same.

Fix: use a Learner whose `add_module` returns the spec.
"""

import sys
from typing import Any

import ray
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.algorithms.sac.torch.sac_torch_learner import SACTorchLearner
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.envs.classes.multi_agent import MultiAgentPendulum


class ReturnsItsSpec(SACTorchLearner):
    def add_module(self, **kwargs: Any) -> Any:
        super().add_module(**kwargs)
        return self.config.rl_module_spec


def small_config() -> SACConfig:
    return (
        SACConfig()
        .environment(MultiAgentPendulum, env_config={"num_agents": 2})
        .multi_agent(policies={"main"}, policy_mapping_fn=lambda *args, **kwargs: "main")
        .env_runners(num_env_runners=0)
        .training(replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer"})
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )


def add_module(config: SACConfig) -> None:
    algo = config.build()
    algo.add_module("added", RLModuleSpec.from_module(algo.get_module("main")))
    specs = getattr(algo.config.rl_module_spec, "rl_module_specs", {})
    algo.stop()
    assert set(specs) == {"main", "added"}, "the config has lost its module specs"


def bug() -> None:
    config = small_config()
    add_module(config)


def set_learner(config: SACConfig, learner_class: type) -> SACConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def fixed() -> None:
    # rllib-repros: ignore[sac_add_module_clears_specs]
    config = small_config()
    set_learner(config, ReturnsItsSpec)
    add_module(config)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
