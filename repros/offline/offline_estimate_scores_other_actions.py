# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "numbers"
# origin = "finding"
# stack = "new"
# algorithms = ["BC"]
# sources = ["Found by the law `offline_estimates`."]
# upstream = { state = "unreported", checked = 2026-12-31 }
# applies = { ray = ">=2.54" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "the policy never takes the recorded action"
#
# [[tool.repro.reaches]]
# settings = { offline_evaluation_type = "is|pdis" }
# ///
"""Offline policy evaluation weights a reward by the probability of an action that was not recorded.

Symptom: with `offline_evaluation_type="is"` or `"pdis"`, `episode_return_mean` does not depend on
whether the policy agrees with the data. One that never takes the rewarded action scores as well as
one that always does.

Cause: the runner draws a new action from the policy, and divides that action's probability by the
recorded probability of the recorded action.

Fix: compute the estimate yourself, from the policy's probability of the recorded actions. Before Ray
2.54 that is the only way, as the runner fails for a missing argument `device` when it starts.
"""

import sys

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.bc import BCConfig
from ray.rllib.offline.offline_policy_evaluation_runner import OfflinePolicyEvaluationRunner

SPACES = (gym.spaces.Box(0.0, 1.0, (1,)), gym.spaces.Discrete(2))
STEP = {
    "obs": np.zeros((1, 1), np.float32),
    "actions": np.array([1]),
    "rewards": np.array([1.0]),
    "action_logp": np.log([0.5]),
}


class Recording:
    """Stands for the dataset's iterator: the same recorded step, over and over."""

    def iter_batches(self, batch_size: int, **kwargs: object) -> list[dict]:
        return [{"episodes": [STEP] * batch_size}]


def build_runner() -> OfflinePolicyEvaluationRunner:
    config = BCConfig().environment(observation_space=SPACES[0], action_space=SPACES[1])
    config.evaluation(
        offline_evaluation_type="is",
        offline_eval_batch_size_per_runner=4,
        dataset_num_iters_per_offline_eval_runner=1,
    )
    spec = config.get_multi_rl_module_spec(spaces={"default_policy": SPACES})
    runner = OfflinePolicyEvaluationRunner(config, spec, spaces={"__env__": SPACES})
    runner.set_dataset_iterator(Recording())
    # The last parameter is the bias of the logits: this policy always takes action 0.
    list(runner.module["default_policy"].parameters())[-1].data = torch.tensor([20.0, -20.0])
    return runner


def check(estimate: float) -> None:
    assert estimate < 1e-6, f"the policy never takes the recorded action, but scores {estimate}"


def bug() -> None:
    runner = build_runner()
    check(float(runner.run()["episode_return_mean"]))


def fixed() -> None:
    # rllib-repros: ignore[offline_estimate_scores_other_actions]
    runner = build_runner()
    module = runner.module["default_policy"]
    step = {column: torch.as_tensor(values) for column, values in STEP.items()}
    logits = module.forward_inference(step)["action_dist_inputs"]
    logp = module.get_inference_action_dist_cls().from_logits(logits).logp(step["actions"])
    check(((logp - step["action_logp"]).sum().exp() * step["rewards"].sum()).item())


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
