"""The settings of a run."""

from dataclasses import dataclass

DEFAULT_TIMEOUT = 120.0
# Two lanes, each idle at 0.9 GB with a variant at this limit, stay under 7 GB.
DEFAULT_MEMORY_GIB = {"cpu": 2.25, "cuda": 8.0}


@dataclass(frozen=True)
class Options:
    """`reruns` is how many cold runs must agree before an unexpected outcome is believed."""

    jobs: int = 1
    timeout: float | None = None
    memory_gib: float | None = None
    fresh: bool = False
    reruns: int = 1
    torch_index: str | None = None
    require_gpu: bool = False
    by_code: bool = False
