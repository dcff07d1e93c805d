"""Choose how many variants to run at once."""

from rllib_repros.envs import machine
from rllib_repros.run.options import DEFAULT_MEMORY_GIB

# What a lane takes before its variant does anything.
_LANE_GIB = 0.9
# A variant waits for Ray, or for RLlib's monitoring thread, almost half of its time.
_JOBS_PER_CORE = 2
# Every lane of a CUDA cell uses the same GPU.
_MAX_ON_GPU = 2
_MAX_ENVIRONMENTS = 8


def fitting(cores: int, free_gib: float, variant_gib: float) -> int:
    """Return enough jobs to keep the cores busy, if memory holds each variant at its limit."""
    return max(1, min(cores * _JOBS_PER_CORE, int(free_gib / (_LANE_GIB + variant_gib))))


def default(memory_gib: float | None = None, *, on_gpu: bool = False) -> int:
    limit = memory_gib or DEFAULT_MEMORY_GIB["cuda" if on_gpu else "cpu"]
    jobs = fitting(machine.cores(), machine.free_gib(), limit)
    return min(jobs, _MAX_ON_GPU) if on_gpu else jobs


def for_releases(memory_gib: float | None = None) -> int:
    """Return the jobs of a bisect or a sweep, each of which has an environment on disk."""
    return min(default(memory_gib), machine.cores(), _MAX_ENVIRONMENTS)
