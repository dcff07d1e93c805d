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
# sources = [
#     "Found by the law `vtrace_loss`.",
#     "https://github.com/ray-project/ray/pull/48800",
# ]
# upstream = { state = "unreported", checked = 2026-12-26 }
# applies = { ray = ">=2.41" }
#
# [[tool.repro.failure]]
# raises = "AssertionError"
# match = "target_worker_clipping did not halve the loss"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO"]
# settings = { target_worker_clipping = "< 2" }
#
# [[tool.repro.reaches]]
# algorithms = ["APPO"]
# settings = { target_worker_clipping = "> 2" }
# ///
"""APPO ignores `target_worker_clipping` and always clips at 2.

Symptom: changing the setting changes nothing. In the first update the ratio that it limits is 1, so
a limit of 0.5 should halve the policy loss.

Cause: the loss clips the ratio of the sampling policy to the target network at a literal 2.0. Only
Ray 2.40 reads the setting there.

Fix: compute the loss in a learner subclass. RLlib's own loss then only fills the metrics.
"""

import queue
import sys
from typing import Any

import ray
import torch
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.algorithms.appo.torch.appo_torch_learner import APPOTorchLearner
from ray.rllib.algorithms.impala.torch.vtrace_torch_v2 import make_time_major, vtrace_torch

# Ray 2.41 and 2.42 refuse a local CPU learner, only for being slow.
ALLOW_LOCAL = {"_validate_config": False} if ray.__version__.startswith(("2.41.", "2.42.")) else {}


class ReportingLearner(APPOTorchLearner):
    def build(self) -> None:
        self.losses = queue.Queue()  # Updates run in a thread.
        super().build()

    def compute_gradients(self, loss_per_module: dict, **kwargs: Any) -> dict:
        self.losses.put(loss_per_module["default_policy"].item())
        return super().compute_gradients(loss_per_module, **kwargs)


class ClippingLearner(ReportingLearner):
    def compute_loss_for_module(self, **kwargs: Any) -> torch.Tensor:
        with torch.no_grad():
            super().compute_loss_for_module(**kwargs)
        return self.loss(**kwargs)

    def loss(self, module_id: str, config: Any, batch: dict, fwd_out: dict) -> torch.Tensor:
        def by_time(column: torch.Tensor) -> torch.Tensor:
            length, seq_lens = config.get_rollout_fragment_length(), batch.get("seq_lens")
            return make_time_major(column, trajectory_len=length, recurrent_seq_len=seq_lens)

        module = self.module[module_id].unwrapped()
        policy = module.get_train_action_dist_cls().from_logits
        (target_logits,) = module.forward_target(batch).values()
        old, new = policy(target_logits), policy(fwd_out["action_dist_inputs"])
        target, current = by_time(old.logp(batch["actions"])), by_time(new.logp(batch["actions"]))
        sampler, mask = by_time(batch["action_logp"]), by_time(batch["loss_mask"])
        values = by_time(module.compute_values(batch))
        value_targets, advantages = vtrace_torch(
            target_action_log_probs=target,
            behaviour_action_log_probs=sampler,
            discounts=config.gamma * (mask & ~by_time(batch["terminateds"])),
            # A masked row is only there to bootstrap from, and must have no error of its own.
            rewards=torch.where(mask, by_time(batch["rewards"]), values),
            values=values,
            bootstrap_values=values[0].roll(-1),
            clip_rho_threshold=config.vtrace_clip_rho_threshold,
            clip_pg_rho_threshold=config.vtrace_clip_pg_rho_threshold,
        )
        limit = config.target_worker_clipping
        ratio = (sampler - target).exp().clamp(max=limit) * (current - sampler).exp()
        clipped = ratio.clamp(1 - config.clip_param, 1 + config.clip_param)
        losses = -torch.minimum(ratio * advantages, clipped * advantages)
        losses = losses + config.vf_loss_coeff * (values - value_targets) ** 2 / 2
        entropy_coeff = self.entropy_coeff_schedulers_per_module[module_id].get_current_value()
        losses = losses - entropy_coeff * by_time(new.entropy())
        if config.use_kl_loss:
            losses = losses + self.curr_kl_coeffs_per_module[module_id] * by_time(old.kl(new))
        return losses[mask].mean()


def set_learner(config: APPOConfig, learner_class: type) -> APPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def first_loss(learner_class: type, target_worker_clipping: float) -> float:
    algo = (
        set_learner(APPOConfig(), learner_class)
        .environment("CartPole-v1")
        .env_runners(num_env_runners=0, rollout_fragment_length=8)
        .learners(num_learners=0)
        .experimental(**ALLOW_LOCAL)
        .training(target_worker_clipping=target_worker_clipping)
        .training(train_batch_size_per_learner=8, circular_buffer_iterations_per_batch=1)
        .training(vf_loss_coeff=0.0, entropy_coeff=0.0)
        .reporting(min_time_s_per_iteration=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .debugging(seed=1)
        .build_algo()
    )
    algo.train()
    loss = algo.learner_group._learner.losses.get()
    algo.stop()
    return loss


def train(learner_class: type) -> None:
    share = first_loss(learner_class, 0.5) / first_loss(learner_class, 2.0)
    assert abs(share - 0.5) < 1e-3, f"target_worker_clipping did not halve the loss: {share:.2f}"


def bug() -> None:
    train(ReportingLearner)


def fixed() -> None:
    # rllib-repros: ignore[appo_target_worker_clipping_ignored]
    train(ClippingLearner)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
