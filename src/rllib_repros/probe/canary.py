"""What a cell must be able to do before its outcomes mean anything.

The probe runs these functions as it runs a repro's variants.
"""

from __future__ import annotations

import importlib.util
import os
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import ray
from ray import tune

RAY = tuple(int(part) for part in ray.__version__.split(".")[:2])
FRAMEWORK = "torch" if importlib.util.find_spec("torch") else "tf"
NEW_STACK = RAY >= (2, 40) and FRAMEWORK == "torch"
GPUS = int(os.environ.get("CUDA_VISIBLE_DEVICES") != "")
FORK_SECONDS = 45
HEARING_SECONDS = 10


def ppo(remote_workers: int, env: Any = "CartPole-v1") -> tuple[Any, Any]:
    if RAY < (2, 0):
        from ray.rllib.agents.ppo import PPOTrainer as PPO  # noqa: N814
    else:
        from ray.rllib.algorithms.ppo import PPO, PPOConfig
    if NEW_STACK:
        return PPO, (
            PPOConfig()
            .environment(env)
            .env_runners(num_env_runners=remote_workers)
            .debugging(log_sys_usage=False)
            # Ray 2.41 leaves a local learner on the CPU.
            .learners(num_gpus_per_learner=GPUS, num_learners=GPUS if RAY == (2, 41) else 0)
            .training(train_batch_size_per_learner=32, minibatch_size=32, num_epochs=1)
            .rl_module(model_config={"fcnet_hiddens": [8]})
        )
    return PPO, {
        "env": env,
        "framework": FRAMEWORK,
        "num_workers": remote_workers,
        "num_gpus": GPUS,
        "log_sys_usage": False,
        "rollout_fragment_length": 32,
        "train_batch_size": 32,
        "sgd_minibatch_size" if RAY < (2, 38) else "minibatch_size": 32,
        "num_sgd_iter": 1,
        "model": {"fcnet_hiddens": [8]},
    }


def weights(algorithm: Any) -> Any:
    import tree

    found = algorithm.learner_group.get_weights() if NEW_STACK else algorithm.get_weights()
    return np.concatenate([np.ravel(leaf) for leaf in tree.flatten(found)])


def devices_of(algorithm: Any) -> Any:
    if not NEW_STACK:
        return {weight.device.type for weight in algorithm.get_policy().model.parameters()}
    (reply,) = algorithm.learner_group.foreach_learner(
        lambda learner: {w.device.type for w in learner.module["default_policy"].parameters()}
    )
    return reply.get()


def train(remote_workers: int = 0) -> None:
    kind, config = ppo(remote_workers)
    algorithm = kind(config=config)
    before = weights(algorithm)
    algorithm.train()
    assert not np.array_equal(before, weights(algorithm)), "training moved no weight"
    if GPUS and FRAMEWORK == "torch":
        devices = devices_of(algorithm)
        assert devices == {"cuda"}, f"the weights are on {devices}, not on the GPU"
    algorithm.stop()


class Witness:
    def ids(self) -> Any:
        return {ray.get_runtime_context().worker.worker_id, ray.ObjectRef.from_random().binary()}


def train_remotely() -> None:
    """Train on a remote worker's samples."""
    if os.environ.get("REPRO_WARM"):
        witnesses = [ray.remote(Witness).remote() for _ in range(2)]
        # Where workers cannot be forks, Ray starts them again and again without an error.
        first, second = ray.get([each.ids.remote() for each in witnesses], timeout=FORK_SECONDS)
        assert not first & second, "two workers draw the same ids"
        del witnesses
    train(remote_workers=1)


def kill_env_runner() -> None:
    """Have a remote env runner die of an error, and return soon after, whatever RLlib does."""
    if RAY < (2, 3):
        from gym.envs.classic_control import CartPoleEnv
    else:
        from gymnasium.envs.classic_control import CartPoleEnv
    order, death = Path("order").absolute(), Path("death").absolute()

    class DoomedEnv(CartPoleEnv):  # type: ignore[misc]
        def __init__(self, config: Any = None) -> None:
            super().__init__()

        def step(self, action: Any) -> Any:
            # RLlib steps the env while it builds the algorithm, to check it.
            if order.exists():
                death.touch()
                raise RuntimeError("the canary kills this env runner")
            return super().step(action)

    kind, config = ppo(1, DoomedEnv)
    algorithm = kind(config=config)
    order.touch()
    # By default RLlib either raises the error, or logs it and waits for a new env runner.
    training = threading.Thread(target=algorithm.train, daemon=True)
    training.start()
    while training.is_alive() and not death.exists():
        time.sleep(0.05)
    time.sleep(HEARING_SECONDS)


def train_everywhere() -> None:
    """Train on a remote worker's samples, and then locally inside a Tune trial."""
    train_remotely()
    kind, config = ppo(0)
    space = config.to_dict() if NEW_STACK else config
    analysis = tune.run(kind, config=space, stop={"training_iteration": 1}, verbose=0)
    assert analysis.trials[0].last_result["training_iteration"] == 1, "the trial did not train"
