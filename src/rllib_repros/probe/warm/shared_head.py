"""Let one Ray head serve variant after variant, each finding it as good as new."""

from __future__ import annotations

import time
from typing import Any

_SETTLE_SECONDS = 3


class DirtyHeadError(Exception):
    """An earlier variant left actors or placement groups behind."""


def skip_side_services() -> None:
    """Spare the head the autoscaler and the dashboard's stub, for which Ray has no switch.

    They cost a third of a head's start and serve no variant. This touches only the process that
    holds the head.
    """
    import ray

    def skip(self: Any, *_: Any, **__: Any) -> None:
        vars(self).setdefault("_webui_url", None)

    node = (getattr(ray._private, "node", None) or ray.node).Node
    for name in ("start_monitor", "start_dashboard", "start_api_server"):
        if hasattr(node, name):
            setattr(node, name, skip)


def _is_idle() -> bool:
    import ray

    state = getattr(ray._private, "state", None) or ray.state
    # Old versions give the state as a number.
    actors = [actor for actor in state.actors().values() if actor["State"] not in ("DEAD", 4)]
    groups = ray.util.placement_group_table().values()
    return not actors and all(group["state"] == "REMOVED" for group in groups)


def _forget_tune_registry() -> None:
    """Clear the registry, which until Ray 2.5 or so belongs to the cluster and not to the job."""
    from ray.experimental import internal_kv

    for key in internal_kv._internal_kv_list("TuneRegistry"):
        internal_kv._internal_kv_del(key)


def reset() -> None:
    """Wait until nothing of an earlier variant is alive, and clear what it registered."""
    deadline = time.monotonic() + _SETTLE_SECONDS
    while not _is_idle():
        if time.monotonic() > deadline:
            raise DirtyHeadError("actors or placement groups of an earlier variant are alive")
        time.sleep(0.02)
    _forget_tune_registry()
