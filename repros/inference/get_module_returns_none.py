# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.61.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2026-12-18T00:00:00Z"
#
# [tool.repro]
# kind = "usage"
# stack = "new"
# origin = "finding"
# algorithms = ["PPO"]
# sources = ["Found by planting the mistake in a working script."]
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# when = { ray = ">=2.44" }
# raises = "AttributeError"
# match = "'NoneType' object has no attribute 'forward_(inference|exploration)'"
#
# [[tool.repro.failure]]
# when = { ray = "<2.44" }
# raises = "KeyError"
# match = 'Module with module_id \S+ not found'
# where = "algorithm.py:get_module"
# ///
"""get_module() returns None: 'NoneType' object has no attribute 'forward_inference'

Symptom: after multi-agent training, the module for playing is None. Earlier releases raise a
KeyError that lists the modules.

Cause: without an argument, `get_module()` looks for `default_policy`. A multi-agent run has only
the ids of its `policies`, and an agent's id is none of them unless you named a policy so.

Fix: pass the id that your `policy_mapping_fn` returns for the agent.
"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModule
from ray.rllib.env.multi_agent_env import MultiAgentEnv

AGENTS = ["left", "right"]


class Pair(MultiAgentEnv):
    def __init__(self, config: Any = None) -> None:
        super().__init__()
        self.agents, self.possible_agents = list(AGENTS), list(AGENTS)
        self.observation_spaces = dict.fromkeys(AGENTS, gym.spaces.Box(0, 1, (2,), np.float32))
        self.action_spaces = dict.fromkeys(AGENTS, gym.spaces.Discrete(2))

    def observe(self) -> dict:
        return {agent: self.np_random.random(2, np.float32) for agent in AGENTS}

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple:
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, actions: dict) -> tuple:
        rewards = {agent: float(action) for agent, action in actions.items()}
        return self.observe(), rewards, {"__all__": True}, {"__all__": False}, {}


def build() -> Algorithm:
    return (
        PPOConfig()
        .environment(Pair)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *args, **kwargs: "shared")
        .env_runners(num_env_runners=0)
        .rl_module(model_config={"fcnet_hiddens": [8]})
        .build()
    )


def act(module: RLModule) -> None:
    output = module.forward_inference({"obs": torch.ones(1, 2)})
    assert output["action_dist_inputs"].shape == (1, 2), "there is not one logit for each action"


def bug() -> None:
    act(build().get_module())


def fixed() -> None:
    act(build().get_module("shared"))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
