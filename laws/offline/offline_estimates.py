"""Offline policy evaluation weights recorded rewards by how likely the policy is to act alike.

The weight of a step is the policy's probability of the recorded action over the recorded one.
The counts of steps and batches are those of the data that was evaluated.

Promised by: the docstrings of `offline_evaluation_type` and `OfflinePolicyEvaluationTypes`, and the
definition of importance sampling (Precup et al., 2000).
"""

from __future__ import annotations

import itertools
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from ray.rllib.algorithms.bc import BCConfig
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.offline.offline_policy_evaluation_runner import OfflinePolicyEvaluationRunner

from laws.support import local_datasets
from laws.support.checks import Case, Checks

CHOICES = {"method": ["is", "pdis"], "batches": ["three", "epoch"]}
NUMBERS = {"seed": {"default": 0, "low": 0, "high": 9999}}
UNSUPPORTED = [
    {
        "case": {"method": ["is", "pdis"]},
        "when": {"ray": "<2.48"},
        "reason": "RLlib has no offline policy evaluation.",
    }
]

MODULE, ALL = "default_policy", "__all_modules__"
SPACES = (gym.spaces.Box(-9.0, 9.0, (3,)), gym.spaces.Discrete(3))
BATCH, EPISODES = 2, 4
OTHER_ACTIONS = "offline_estimate_scores_other_actions"
OVERCOUNTS = "offline_estimate_overcounts_steps"


class AlwaysDrawsZero(torch.distributions.Categorical):
    """Its draws are known, so that an estimate which depends on them can be modelled."""

    @classmethod
    def from_logits(cls, logits: torch.Tensor) -> AlwaysDrawsZero:
        return cls(logits=logits)

    def sample(self) -> torch.Tensor:
        return torch.zeros(self.batch_shape, dtype=torch.long)

    def logp(self, actions: torch.Tensor) -> torch.Tensor:
        return self.log_prob(actions)


class ScaledObservations(TorchRLModule):
    def setup(self) -> None:
        self.scale = torch.nn.Parameter(torch.tensor(1.0))

    def _forward(self, batch: dict, **kwargs: Any) -> dict:
        return {"action_dist_inputs": self.scale * batch["obs"]}

    def get_inference_action_dist_cls(self) -> type:
        return AlwaysDrawsZero


def recorded(length: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {
        "obs": rng.uniform(-1, 1, (length, 3)),
        "actions": rng.integers(0, 3, length),
        "rewards": rng.uniform(1, 2, length),
        "action_logp": np.log(rng.uniform(0.2, 0.6, length)),
    }


def estimate(episode: dict, actions: np.ndarray, scale: float) -> float:
    odds = np.exp(scale * episode["obs"])
    chances = odds[np.arange(len(odds)), actions] / odds.sum(-1)
    return np.prod(chances / np.exp(episode["action_logp"])) * episode["rewards"].sum()


def build(case: Case, episodes: list[dict]) -> OfflinePolicyEvaluationRunner:
    config = BCConfig().environment(observation_space=SPACES[0], action_space=SPACES[1])
    config.evaluation(offline_evaluation_type=case.method, offline_eval_batch_size_per_runner=BATCH)
    config.dataset_num_iters_per_eval_runner = 3 if case.batches == "three" else None
    spec = MultiRLModuleSpec(rl_module_specs={MODULE: RLModuleSpec(ScaledObservations, *SPACES)})
    spaces = dict.fromkeys(["__env__", "__env_single__"], SPACES)
    runner = OfflinePolicyEvaluationRunner(config, spec, spaces=spaces)
    rows = [{"episodes": episode} for episode in episodes]
    runner.set_dataset_iterator(local_datasets.Dataset(lambda: rows, {}))
    return runner


def check(case: Case, checks: Checks) -> None:
    rng = np.random.default_rng(case.seed)
    # RLlib's own reader hands over single steps, for which both methods agree.
    lengths = [2, 1, 4, 3] if case.method == "is" else [1] * EPISODES
    episodes = [recorded(length, rng) for length in lengths]
    runner = build(case, episodes)
    for version, scale, kept in ((3, 2.0, 2.0), (2, 3.0, 2.0), (5, 0.5, 0.5)):
        weights = {MODULE: {"scale": np.float32(scale)}}
        runner.set_state({"rl_module": weights, "weights_seq_no": version})
        state = runner.get_state()
        checks.equal("the newest weights are kept", state["rl_module"], {MODULE: {"scale": kept}})
    checks.equal("their version", state["weights_seq_no"], 5)

    batches = 3 if case.batches == "three" else EPISODES // BATCH
    seen = list(itertools.islice(itertools.cycle(episodes), batches * BATCH))
    checks.may_raise("offline_estimate_cannot_start")
    results = runner.run()
    right = [estimate(episode, episode["actions"], 0.5) for episode in seen]
    wrong = [estimate(episode, 0 * episode["actions"], 0.5) for episode in seen]
    lengths = [len(episode["rewards"]) for episode in seen]
    for name, reduce in (("mean", np.mean), ("min", min), ("max", max)):
        got, known = float(results[f"episode_return_{name}"]), {OTHER_ACTIONS: reduce(wrong)}
        checks.equal(f"the {name} of the estimates", got, reduce(right), known=known)
        checks.equal(f"the {name} length", float(results[f"episode_len_{name}"]), reduce(lengths))

    known = {OVERCOUNTS: np.cumsum(lengths)[BATCH - 1 :: BATCH].sum()}
    for owner, unit in ((MODULE, "module"), (ALL, "module"), (ALL, "env")):
        for key in (f"num_{unit}_steps_sampled", f"num_{unit}_steps_sampled_lifetime"):
            checks.equal(f"{key} of {owner}", float(results[owner][key]), sum(lengths), known=known)
    for key in ("dataset_num_iters_evaluated", "dataset_num_iters_evaluated_lifetime"):
        checks.equal(key, float(results[ALL][key]), batches)
    checks.equal("the version of the weights", float(results[MODULE]["weights_seq_no"]), 5)
