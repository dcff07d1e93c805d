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
# algorithms = ["SAC"]
# sources = ["Found by the law `modules_train_as_told`."]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.38" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.49" }
# raises = "AssertionError"
# match = "the added module's alpha was not tuned"
#
# [[tool.repro.reaches]]
# algorithms = ["SAC", "TQC"]
# uses = ["Algorithm.add_module"]
# trains = true
# only_if = "the added module is trained"
# ///
"""SAC never tunes the entropy temperature of a module that add_module() has added.

Symptom: the added module learns, but its `alpha_value` stays at `initial_alpha` for ever.

Cause: `SACLearner.add_module` first builds the module's optimizers, and then replaces its alpha by
a new variable. The loss uses the new one, and the optimizer still holds the old one.

Fix: use a Learner that skips SAC's override. Alpha is created on first use anyway.
"""

import sys
from typing import Any

import ray
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.algorithms.sac.sac_learner import SACLearner
from ray.rllib.algorithms.sac.torch.sac_torch_learner import SACTorchLearner
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.envs.classes.multi_agent import MultiAgentPendulum


class AddingLearner(SACTorchLearner):
    def add_module(self, **kwargs: Any) -> Any:
        return super(SACLearner, self).add_module(**kwargs)


def set_learner(config: SACConfig, learner_class: type) -> SACConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def add_and_train(learner_class: type) -> None:
    algo = (
        set_learner(SACConfig(), learner_class)
        .environment(MultiAgentPendulum, env_config={"num_agents": 2})
        .multi_agent(policies={"main"}, policy_mapping_fn=lambda *args, **kwargs: "main")
        .env_runners(num_env_runners=0, rollout_fragment_length=16)
        .training(train_batch_size_per_learner=16, num_steps_sampled_before_learning_starts=0)
        .training(replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer"})
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
        .build()
    )
    algo.add_module(
        "added",
        RLModuleSpec.from_module(algo.get_module("main")),
        new_agent_to_module_mapping_fn=lambda agent, *args, **kwargs: ["main", "added"][agent],
    )
    algo.train()
    (reply,) = algo.learner_group.foreach_learner(
        lambda learner: [learner.curr_log_alpha[name].item() for name in ("main", "added")]
    )
    main, added = reply.get()
    assert main != 0, "training did not tune alpha"
    assert added != 0, "the added module's alpha was not tuned"


def bug() -> None:
    add_and_train(SACTorchLearner)


def fixed() -> None:
    # rllib-repros: ignore[sac_added_module_alpha_frozen]
    add_and_train(AddingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
