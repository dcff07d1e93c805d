"""Give a fork the native state that a new Ray process would have: its settings and its own ids.

Most Ray 2.x releases copy two variables into C++ strings while `ray` is imported, and offer no way
to read them again. So the probe imports Ray with markers in their place, notes where the strings
are, and each worker overwrites its own copy. If this misses, the worker dies and the canary fails.
"""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import os
import sys

_IDS_PER_FORK = 50
_WIDTH = 8
_MARKERS = {"RAY_JOB_ID": "feedf00d", "RAY_RAYLET_PID": "98765431"}
_variable_at: dict[int, str] = {}


def _static_memory() -> list[tuple[int, int]]:
    """The writable data of Ray's extension module, and the zeroed data that follows it."""
    spans: list[tuple[int, int]] = []
    with open("/proc/self/maps") as maps:
        for line in maps:
            fields = line.split()
            start, end = (int(part, 16) for part in fields[0].split("-"))
            follows = len(fields) == 5 and bool(spans) and spans[-1][1] == start
            if fields[1].startswith("rw") and (follows or fields[-1].endswith("_raylet.so")):
                spans.append((start, min(end, start + 2**22)))
    return spans


def import_ray() -> None:
    os.environ.update(_MARKERS)
    ray = importlib.import_module("ray")
    # Releases that read their settings on first use must do so now.
    with contextlib.suppress(AttributeError):
        ray._config.max_direct_call_object_size()
    named = {os.environ.pop(name).encode(): name for name in _MARKERS}
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        for start, end in _static_memory():
            words = set(memoryview(os.pread(memory.fileno(), end - start, start)).cast("Q"))
            for pointer in words:
                with contextlib.suppress(OSError, OverflowError, KeyError):
                    _variable_at[pointer] = named[os.pread(memory.fileno(), _WIDTH, pointer)]


def adopt_environment() -> None:
    for address, name in _variable_at.items():
        value = os.environ.get(name, "").zfill(_WIDTH).encode()
        if len(value) == _WIDTH:
            ctypes.memmove(address, value, _WIDTH)


def diverge(ordinal: int) -> None:
    """Skip ahead in the generators behind Ray's ids, or every fork would draw the same ones."""
    ray = sys.modules.get("ray")
    if ray is None:
        return
    # Fake task ids come from the generator of worker ids. They name a job from Ray 1.9 or so.
    job = [ray.JobID.from_int(1)]
    try:
        ray.TaskID.for_fake_task(*job)
    except TypeError:
        job = []
    for _ in range(ordinal * _IDS_PER_FORK):
        ray.TaskID.for_fake_task(*job)
        # A starting worker stores an object under such an id. Two with the same id abort.
        ray.ObjectRef.from_random()
