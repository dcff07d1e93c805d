"""Unusual set-ups that train, of which `doctor` must say nothing."""

import pytest

from fixtures import examined
from tests import samples

pytestmark = [pytest.mark.ray, samples.needs_namespaces]

TEAM = """
import time, weakref
import gymnasium as gym
import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env import MultiAgentEnv

NAMES = ["left", "right"]

class Team(MultiAgentEnv):
    def __init__(self, config=None):
        self.observation_space = dict.fromkeys(NAMES, gym.spaces.Box(0, 1, (2,)))
        self.action_space = dict.fromkeys(NAMES, gym.spaces.Discrete(2))

    def observe(self):
        return {name: self.np_random.random(2, np.float32) for name in NAMES}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, actions):
        self.steps += 1
        rewards = {name: float(action) / 5 for name, action in actions.items()}
        return self.observe(), rewards, {"__all__": self.steps == 5}, {"__all__": False}, {}

def mapping(agent, episode, **_):
    return "shared"

config = PPOConfig().environment(Team, disable_env_checking=True).env_runners(num_env_runners=0)
config.multi_agent(policies={"shared"}, policy_mapping_fn=mapping)
"""
BUILD = "config.build_algo()\n"
# As a view of a pygame surface does, the local holds a lock until it is freed.
FREES_A_LOCAL = """
def draw():
    view = np.zeros(1)
    time.sleep(0.7)
    return weakref.ref(view)

assert draw()() is None, "the local outlived its function"
"""
ASKS_FOR_ITS_ACTOR = """
def in_runner(agent, episode, **_):
    return ray.get_runtime_context().current_actor and "shared"

config.multi_agent(policy_mapping_fn=in_runner).env_runners(num_env_runners=RUNNERS)
"""


def test_agents_may_be_named_only_by_the_spaces_and_locals_are_freed_as_usual(environment):
    report = examined.run(environment, TEAM + FREES_A_LOCAL + BUILD)
    assert (report["findings"], report["stopped"]) == ([], None)
    assert "a checkpoint" in report["checked"]


@pytest.mark.parametrize(("runners", "errors"), [("1", 0), ("0", 1)])
def test_code_for_an_actor_is_a_mistake_only_without_remote_runners(environment, runners, errors):
    script = TEAM + ASKS_FOR_ITS_ACTOR.replace("RUNNERS", runners) + BUILD
    report = examined.run(environment, script)
    assert ["only available in an actor" in each["message"] for each in report["findings"]] == [
        True
    ] * errors
    assert any("only in a remote runner" in text for text in report["not_checked"]) != errors
