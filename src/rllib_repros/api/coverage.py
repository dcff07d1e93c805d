"""Which of Ray's modules the history holds."""

import re
from functools import cache

# RLlib's own deprecation helpers moved to the last of these.
ROOTS = ("ray.rllib", "ray.tune", "ray.air", "ray.train", "ray._common.deprecation")

_COVERED = re.compile(rf"(?:{'|'.join(map(re.escape, ROOTS))})(?:\.|$)")
_UNREAD = re.compile(
    r".*?\.(?:tests|tuned_examples|benchmarks)(?=\.|$)"
    r"|ray\.(?:tune|air)\.(?:examples|automl|automlboard|experimental|_internal)(?=\.|$)"
    r"|ray\.air\.(?:util|execution)(?=\.|$)"
    r"|ray\.tune\.execution\.(?!placement_groups$)\w+"
)
# Of Ray Train, RLlib's users call only what configures and reports a Tune run.
_READ_IN_TRAIN = re.compile(
    r"ray\.train(?:\.(?:_checkpoint|context|rl(?:\.\w+)?|_internal(?:\.(?:session|syncer))?"
    r"|v2(?:\.api(?:\.(?:config|result|train_fn_utils))?)?))?"
)


@cache
def covers(name: str) -> bool:
    return bool(_COVERED.match(name))


def unread_part(module: str) -> str | None:
    """Return this module, or a package around it, of which only the existence is recorded."""
    if found := _UNREAD.match(module):
        return found[0]
    if module.startswith("ray.train."):
        parts = module.split(".")
        for length in range(3, len(parts) + 1):
            if not _READ_IN_TRAIN.fullmatch(name := ".".join(parts[:length])):
                return name
    return None
