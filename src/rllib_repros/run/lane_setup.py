"""The scratch folder and the environment variables that a lane runs with."""

import os
import secrets
import site
import tempfile
from pathlib import Path

from rllib_repros.envs.pythons import Interpreter

# Ray puts sockets about 70 characters below this folder, and their paths end at 107.
_MAX_TEMP_PATH = 18
# Only what decides whether native libraries load. Tokens, keys and RAY_* stay outside.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_SETTINGS = {
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "USER": "repro",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    # Ray would kill workers for the memory use of the whole machine; the probe has its own limit.
    "RAY_DISABLE_MEMORY_MONITOR": "1",
    "RAY_memory_monitor_refresh_ms": "0",
    # The first workers wait for the probe's imports, which a busy machine can take a minute over.
    "RAY_worker_register_timeout_seconds": "600",
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


def make_scratch() -> Path:
    base = tempfile.gettempdir()
    scratch = Path(
        tempfile.mkdtemp(prefix="rr-", dir=base if len(base) <= _MAX_TEMP_PATH else "/tmp")
    )
    for name in ("home", "work", "tmp", "site"):
        (scratch / name).mkdir()
    # Without this file Ray asks cloud metadata addresses which provider it runs on.
    (scratch / "home" / "ray_bootstrap_config.yaml").write_text("{}\n")
    return scratch


def variables(interpreter: Interpreter, scratch: Path) -> dict[str, str]:
    """The whole environment of a variant."""
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _SETTINGS
    env |= {
        "PATH": f"{interpreter.executable.parent}:/usr/local/bin:/usr/bin:/bin",
        "HOME": str(scratch / "home"),
        "TMPDIR": str(scratch / "tmp"),
        "RAY_TMPDIR": str(scratch / "tmp"),
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "PYTHONPATH": str(scratch / "site"),
        "CUDA_VISIBLE_DEVICES": "",
    }
    if interpreter.device == "cuda":
        env["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    if interpreter.borrowed:
        env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUSERBASE": site.getuserbase()}
        for entry in filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
            env["PYTHONPATH"] += os.pathsep + os.path.abspath(entry)
    return env
