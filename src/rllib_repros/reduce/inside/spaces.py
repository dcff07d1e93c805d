"""Write Gymnasium's spaces as source, and find those of the env that a runner has made."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

_MAX_BOUNDS = 12


def _are_literals(keys: Iterable[object]) -> bool:
    return all(type(key) in (str, int) for key in keys)


def _numbers(array: Any) -> list[Any]:
    """Return a float32's 4.8 as that, and not as 4.800000190734863."""
    exact = array.astype(str).astype(float) if array.dtype.kind == "f" else array
    return list(exact.ravel().tolist())


def _bound(bounds: Any) -> str:
    numbers = [repr(n) if math.isfinite(n) else f"float('{n}')" for n in _numbers(bounds)]
    return numbers[0] if len(set(numbers)) == 1 else f"np.array([{', '.join(numbers)}])"


def _box(space: Any) -> str:
    low, high = space.low, space.high
    # Many bounds would take many lines, so the widest stands for them.
    if low.ndim != 1 or low.size > _MAX_BOUNDS:
        low, high = low.min(keepdims=True), high.max(keepdims=True)
    dtype = "" if space.dtype == "float32" else f", np.{space.dtype}"
    return f"spaces.Box({_bound(low)}, {_bound(high)}, {space.shape}{dtype})"


def source_of(space: Any) -> str | None:
    """Return source that needs `spaces` and `np`, or None for anything but a usual space."""
    if not type(space).__module__.startswith("gymnasium.spaces."):
        return None
    kind = type(space).__name__
    if kind == "Box" and space.low.size:
        return _box(space)
    if kind == "Discrete":
        return f"spaces.{space!r}"
    if kind in ("MultiDiscrete", "MultiBinary"):
        return f"spaces.{kind}({space.nvec.tolist() if kind == 'MultiDiscrete' else space.n})"
    if kind not in ("Dict", "Tuple"):
        return None
    parts = [source_of(each) or "" for each in (space.values() if kind == "Dict" else space)]
    if not all(parts) or (kind == "Dict" and not _are_literals(space)):
        return None
    if kind == "Tuple":
        return f"spaces.Tuple([{', '.join(parts)}])"
    items = ", ".join(f"{key!r}: {part}" for key, part in zip(space, parts))
    return f"spaces.Dict({{{items}}})"


def of_env(env: Any, is_multi_agent: bool) -> list[list[str | None]]:
    """Return each agent's id, observation space and action space as source. One alone has no id."""
    if not is_multi_agent:
        return [[None, source_of(env.single_observation_space), source_of(env.single_action_space)]]
    core = getattr(env, "envs", [env])[0].unwrapped
    agents = core.possible_agents or core.agents
    return [
        [
            repr(agent),
            source_of(core.get_observation_space(agent)),
            source_of(core.get_action_space(agent)),
        ]
        for agent in (agents if _are_literals(agents) else ())
    ]
