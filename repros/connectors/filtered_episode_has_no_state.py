# /// script
# requires-python = "==3.12.*"
# dependencies = ["ray[rllib]==2.43.0", "torch==2.6.0", "setuptools", "pillow"]
#
# [tool.uv]
# exclude-newer = "2025-03-01T00:00:00Z"
#
# [tool.repro]
# kind = "defect"
# harm = "stops"
# origin = "finding"
# stack = "new"
# algorithms = []
# sources = ["Found by the law `checkpoint_restores`."]
# upstream = { state = "fixed", checked = 2027-01-01 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.52" }
# raises = "IndexError"
# match = "only integers, slices"
# where = "infinite_lookback_buffer.py:get_state"
#
# [[tool.repro.reaches]]
# uses = ["MeanStdFilter", "get_state"]
# only_if = "you save the state of multi-agent episodes, or of a buffer that holds them"
# ///
"""With MeanStdFilter and several agents, an episode's get_state() raises an IndexError.

Symptom: saving the episodes, or the replay buffer that holds them, ends in Gymnasium's
`to_jsonable` with "only integers, slices ... are valid indices".

Cause: the filter gives each agent's episode the Dict space of all the agents. `get_state()` then
takes that agent's observations for dicts.

Fix: upgrade to Ray 2.52, or give each agent's episode its own space again after the filter.
"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.env_to_module import MeanStdFilter
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode


class Pair(MultiAgentEnv):
    def __init__(self, config: Any = None) -> None:
        super().__init__()
        self.agents = self.possible_agents = ["left", "right"]
        self.observation_spaces = dict.fromkeys(self.agents, gym.spaces.Box(0, 1, (2,)))
        self.action_spaces = dict.fromkeys(self.agents, gym.spaces.Discrete(2))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple:
        return {agent: space.sample() for agent, space in self.observation_spaces.items()}, {}

    def step(self, actions: dict) -> tuple:
        rewards = dict.fromkeys(actions, 1.0)
        return self.reset()[0], rewards, {"__all__": False}, {"__all__": False}, {}


class KeepsOwnSpaces(MeanStdFilter):
    def __call__(self, *, episodes: list, **others: Any) -> Any:
        batch = super().__call__(episodes=episodes, **others)
        for episode in self.single_agent_episode_iterator(episodes):
            episode.observation_space = self.observation_space[episode.agent_id]
        return batch


def save_episode(filter_class: type) -> None:
    config = (
        PPOConfig()
        .environment(Pair)
        .env_runners(env_to_module_connector=lambda *_, **__: filter_class(multi_agent=True))
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )
    (episode,) = MultiAgentEnvRunner(config=config).sample(num_timesteps=4)
    restored = MultiAgentEpisode.from_state(episode.get_state())
    saved, loaded = (each.agent_episodes["left"].get_observations() for each in (episode, restored))
    assert np.allclose(loaded, saved), "the restored episode has other observations"


def bug() -> None:
    save_episode(MeanStdFilter)


def fixed() -> None:
    # rllib-repros: ignore[filtered_episode_has_no_state]
    save_episode(KeepsOwnSpaces)


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
