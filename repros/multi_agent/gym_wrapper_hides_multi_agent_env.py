# /// script
# requires-python = "==3.10.*"
# dependencies = [
#     "ray[rllib]==2.3.0",
#     "torch==1.13.1",
#     "setuptools",
#     "pillow",
#     "protobuf<3.21",
#     "numpy<2",
# ]
#
# [tool.uv]
# exclude-newer = "2023-02-26T00:00:00Z"
#
# [tool.repro]
# kind = "usage"
# stack = "old"
# origin = "report"
# algorithms = ["PPO"]
# sources = [
#     "https://github.com/praveen-palanisamy/macad-gym/issues/76",
#     "https://github.com/ray-project/ray/issues/8303",
# ]
# applies = { ray = ">=2.3" }
#
# [[tool.repro.failure]]
# raises = "ValueError"
# match = "is not a subclass of BaseEnv, MultiAgentEnv"
# ///
"""My MultiAgentEnv "is not a subclass of BaseEnv, MultiAgentEnv" once it is wrapped.

Symptom: the env trains when its class is given to RLlib. From `gym.make()`, or inside any Gymnasium
wrapper, it is refused, or its dict of agents is taken for one observation.

Cause: the old API stack asks whether the outermost object is a `MultiAgentEnv`. A wrapper is a
plain `gym.Env`, and `gym.make()` adds `OrderEnforcing` unasked.

Fix: return `env.unwrapped` from the creator. To keep what a wrapper does, write it as a subclass of
`MultiAgentEnv`.

Yours if: your env derives from `MultiAgentEnv`, and the message shows it inside a wrapper.
"""

import sys
from typing import Callable

import gymnasium as gym
import numpy as np
import ray
from ray import tune
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env import make_multi_agent
from ray.rllib.policy.policy import PolicySpec

CartPoles = make_multi_agent("CartPole-v1")


def make_env() -> gym.Env:
    """Return the env as `gym.make()` would."""
    return gym.wrappers.OrderEnforcing(CartPoles({"num_agents": 2}))


def old_stack_config() -> PPOConfig:
    """Return a small job on the old API stack, whichever stack the release defaults to."""
    config = PPOConfig().framework("torch").debugging(seed=0)
    if hasattr(config, "api_stack"):
        config.api_stack(
            enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
        )
    elif getattr(config, "_enable_rl_module_api", False) is True:
        config.rl_module(_enable_rl_module_api=False).training(_enable_learner_api=False)
    config.training(train_batch_size=128, num_sgd_iter=1, model={"fcnet_hiddens": [8]})
    return config.update_from_dict({"num_workers": 0})


def weights(algo: Algorithm) -> np.ndarray:
    networks = algo.get_weights().values()
    return np.concatenate([np.ravel(array) for network in networks for array in network.values()])


def train(creator: Callable) -> None:
    tune.register_env("cart_poles", creator)
    config = old_stack_config().environment("cart_poles")
    config.disable_env_checking = True
    single = gym.make("CartPole-v1")
    spec = PolicySpec(None, single.observation_space, single.action_space)
    config.multi_agent(policies={"shared": spec}, policy_mapping_fn=lambda *args, **kw: "shared")
    algo = config.build()
    before = weights(algo)
    algo.train()
    assert not np.array_equal(before, weights(algo)), "the weights did not move"
    algo.stop()


def bug() -> None:
    train(lambda config: make_env())


def fixed() -> None:
    train(lambda config: make_env().unwrapped)


if __name__ == "__main__":
    import os

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
