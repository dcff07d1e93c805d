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
# algorithms = ["SAC"]
# sources = ["Found by the law `modules_train_as_told`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# raises = "TypeError"
# match = "remove_module\\(\\) got an unexpected keyword argument 'new_should_module_be_updated'"
# where = "algorithm.py:remove_module"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "CQL", "IMPALA", "IQL", "SAC", "TQC"]
# uses = ["Algorithm.remove_module"]
# ///
"""Algorithm.remove_module() raises a TypeError with SAC, APPO and IMPALA.

Symptom: "remove_module() got an unexpected keyword argument 'new_should_module_be_updated'", even
if you do not pass that argument. PPO and DQN can remove modules.

Cause: the LearnerGroup always passes the argument on. The Learners of these three algorithms
override `remove_module` with an older signature that lacks it.

Fix: use a Learner whose `remove_module` takes the argument and returns the remaining modules' spec.
The same subclass works on `APPOTorchLearner` and `IMPALATorchLearner`.
"""

import sys
from typing import Any

import ray
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.algorithms.sac.torch.sac_torch_learner import SACTorchLearner
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.examples.envs.classes.multi_agent import MultiAgentPendulum


class RemovingLearner(SACTorchLearner):
    def remove_module(self, module_id: str, **kwargs: Any) -> Any:
        return TorchLearner.remove_module(self, module_id, **kwargs)


def set_learner(config: SACConfig, learner_class: type) -> SACConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def remove_and_train(learner_class: type) -> None:
    algo = (
        set_learner(SACConfig(), learner_class)
        .environment(MultiAgentPendulum, env_config={"num_agents": 2})
        .multi_agent(policies={"main", "old"}, policy_mapping_fn=lambda *args, **kwargs: "main")
        .env_runners(num_env_runners=0, rollout_fragment_length=16)
        .training(train_batch_size_per_learner=16, num_steps_sampled_before_learning_starts=0)
        .training(replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer"})
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
        .build()
    )
    algo.remove_module("old")
    result = algo.train()
    assert set(algo.get_weights()) == {"main"}, "the module is still there"
    assert "main" in result["learners"], "training did not go on"


def bug() -> None:
    remove_and_train(SACTorchLearner)


def fixed() -> None:
    # rllib-repros: ignore[remove_module_unexpected_keyword]
    remove_and_train(RemovingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
