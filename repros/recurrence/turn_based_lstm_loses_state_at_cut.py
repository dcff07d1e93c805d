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
# origin = "report"
# stack = "new"
# algorithms = ["PPO"]
# sources = [
#     "https://github.com/ray-project/ray/pull/64081",
#     "Found by the law `on_policy_batches`.",
#     "https://github.com/ray-project/ray/issues/60205",
# ]
# upstream = { state = "open", issue = "https://github.com/ray-project/ray/issues/60205", checked = 2026-12-26 }
# applies = { ray = ">=2.40" }
#
# [[tool.repro.failure]]
# when = { ray = "<2.41" }
# raises = "KeyError"
# match = "'actor'"
# where = "multi_agent_env_runner.py:_sample_timesteps"
#
# [[tool.repro.failure]]
# when = { ray = ">=2.41" }
# raises = "IndexError"
# match = 'index \d+ is out of bounds for axis 0'
# where = "add_states_from_episodes_to_batch.py:__call__"
#
# [[tool.repro.reaches]]
# algorithms = ["APPO", "IMPALA", "PPO"]
# settings = { use_lstm = true, batch_mode = "truncate_episodes" }
# multi_agent = true
# trains = true
# only_if = "an agent can wait for more steps than `episode_lookback_horizon`"
# seen = ["agents_take_turns", "agent_waits_past_lookback"]
# ///
"""An LSTM in a turn-based env fails with an IndexError once an episode has been cut.

Symptom: with `use_lstm` and agents that take turns, the first iteration trains, and a later one
raises "index 2 is out of bounds for axis 0" in `AddStatesFromEpisodesToBatch`.

Cause: an episode that outlasts a rollout fragment is cut, and goes on with the last
`episode_lookback_horizon` steps of the env, by default one. An agent that did not act in those
loses its last recurrent state, which the learner then looks for. On Ray 2.40 the env runner misses it
first, with KeyError 'actor'.

Fix: make the horizon cover a whole round of turns, or more. If an agent may wait for any length of
time, and on Ray 2.40, set `batch_mode="complete_episodes"`.
"""

import sys

import gymnasium as gym
import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.env.multi_agent_env import MultiAgentEnv


class ThreeTakeTurns(MultiAgentEnv):
    def __init__(self, config: object = None) -> None:
        super().__init__()
        self.agents = self.possible_agents = ["a", "b", "c"]
        self.observation_spaces = dict.fromkeys(self.agents, gym.spaces.Box(0, 100, (1,)))
        self.action_spaces = dict.fromkeys(self.agents, gym.spaces.Discrete(2))

    def reset(self, *, seed: object = None, options: object = None) -> tuple:
        self.steps = 0
        return {"a": np.zeros(1, np.float32)}, {}

    def step(self, actions: dict) -> tuple:
        self.steps += 1
        is_over = self.steps == 12
        observers = self.agents if is_over else [self.agents[self.steps % 3]]
        observations = dict.fromkeys(observers, np.full(1, self.steps, np.float32))
        return observations, dict.fromkeys(actions, 1.0), {"__all__": is_over}, {}, {}


class WatchedLearner(PPOTorchLearner):
    def compute_losses(self, *, fwd_out: dict, batch: dict) -> dict:
        first_steps = batch["shared"]["obs"][:, 0, 0]
        has_state = batch["shared"]["state_in"]["actor"]["h"].flatten(1).any(1)
        assert (has_state == (first_steps >= 3)).all(), "an agent that has acted has no state"
        return super().compute_losses(fwd_out=fwd_out, batch=batch)


def set_learner(config: PPOConfig, learner_class: type) -> PPOConfig:
    try:
        return config.learners(learner_class=learner_class)
    except TypeError:  # Before Ray 2.53, it is a setting of `training()`.
        return config.training(learner_class=learner_class)


def small_config() -> PPOConfig:
    return (
        set_learner(PPOConfig(), WatchedLearner)
        .environment(ThreeTakeTurns)
        .env_runners(num_env_runners=0)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *args, **kwargs: "shared")
        .training(train_batch_size_per_learner=17, minibatch_size=17, num_epochs=1)
        .rl_module(
            model_config={
                "use_lstm": True,
                "max_seq_len": 4,
                "lstm_cell_size": 8,
                "fcnet_hiddens": [8],
            }
        )
    )


def train(config: PPOConfig) -> None:
    algo = PPO(config=config)
    for _ in range(3):
        algo.train()
    algo.stop()


def bug() -> None:
    train(small_config())


def fixed() -> None:
    # rllib-repros: ignore[turn_based_lstm_loses_state_at_cut]
    if ray.__version__.startswith("2.40."):
        train(small_config().env_runners(batch_mode="complete_episodes"))
    else:
        train(small_config().env_runners(episode_lookback_horizon=6))


if __name__ == "__main__":
    import os

    # Under `uv run`, Ray would start its workers without this file's dependencies.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=4, include_dashboard=False)
    {"bug": bug, "fixed": fixed}[sys.argv[1]]()
