"""The scratch folder and the environment variables that a lane runs with."""

import os
import secrets
import site
import tempfile
from pathlib import Path

from rllib_repros import paths
from rllib_repros.envs.pythons import Interpreter
from rllib_repros.errors import SetupError
from rllib_repros.probe import files

PROBE = "_repro_probe"

# Ray puts sockets about 70 characters below this folder, and their paths end at 107.
_MAX_TEMP_PATH = 18
# Only what decides whether native libraries load. Tokens, keys and RAY_* stay outside.
INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# Keeps Ray to itself, and to one thread for each process.
_PROTECTIVE = {
    "LANG": "C.UTF-8",
    "USER": "repro",
    "PYTHONUNBUFFERED": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
}
_REPEATABLE = {"TZ": "UTC", "PYTHONHASHSEED": "0"}
# A worker that dies as it starts keeps its place among the starting ones for minutes. By default
# there is one place for each core, so that later variants could get no worker.
_SHARED_HEAD = {"RAY_worker_maximum_startup_concurrency": "256"}
# Spares a Ray that lives for seconds what only a long run needs.
FOR_A_SHORT_LIFE = {
    # Ray would kill workers for the memory use of the whole machine.
    "RAY_DISABLE_MEMORY_MONITOR": "1",
    "RAY_memory_monitor_refresh_ms": "0",
    # A busy machine can take a minute to start a worker.
    "RAY_worker_register_timeout_seconds": "600",
    # Past this many log files, the head lists them twice a second, and not ten times.
    "RAY_LOG_MONITOR_MANY_FILES_THRESHOLD": "60",
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


class ScratchError(SetupError):
    """The folder for temporary files cannot be used."""


def make_scratch() -> Path:
    base = tempfile.gettempdir()
    if len(base) > _MAX_TEMP_PATH:
        base = "/tmp"
    scratch = None
    try:
        scratch = Path(tempfile.mkdtemp(prefix="rr-", dir=base))
        for name in ("home", "work", "tmp", "site"):
            (scratch / name).mkdir()
        # Without this file Ray asks cloud metadata addresses which provider it runs on.
        (scratch / "home" / "ray_bootstrap_config.yaml").write_text("{}\n")
        _copy_probe(scratch / "site")
    except OSError as error:
        if scratch:
            files.remove(scratch)
        raise ScratchError(
            f"No scratch folder can be made in {base}: {error.strerror}. Free space there, or set "
            "TMPDIR to another folder."
        ) from None
    return scratch


def _copy_probe(site_folder: Path) -> None:
    source = paths.PACKAGE / "probe"
    for file in source.rglob("*.py"):
        copy = site_folder / PROBE / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    # `-m` would leave frames with no file below each variant, and for each of those `inspect`
    # searches all loaded modules whenever Ray walks the stack.
    for module in ("server", "template", "variant"):
        script = f"import {PROBE}.{module}\n{PROBE}.{module}.main()\n"
        (site_folder / f"start_{module}.py").write_text(script)
    hook = f"import {PROBE}.workers\n{PROBE}.workers.on_python_start()\n"
    (site_folder / "sitecustomize.py").write_text(hook)


def protective_variables(interpreter: Interpreter, scratch: Path) -> dict[str, str]:
    """Return an environment that keeps Ray from the user's home, keys and cluster."""
    env = {name: os.environ[name] for name in INHERITED if name in os.environ} | _PROTECTIVE
    env |= {
        "PATH": f"{interpreter.executable.parent}:/usr/local/bin:/usr/bin:/bin",
        "HOME": str(scratch / "home"),
        "TMPDIR": str(scratch / "tmp"),
        "RAY_TMPDIR": str(scratch / "tmp"),
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "CUDA_VISIBLE_DEVICES": "",
    }
    if interpreter.device == "cuda":
        env["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    return env


def variables(interpreter: Interpreter, scratch: Path) -> dict[str, str]:
    """Return the whole environment of a variant in a lane."""
    env = protective_variables(interpreter, scratch) | _REPEATABLE | _SHARED_HEAD | FOR_A_SHORT_LIFE
    env["PYTHONPATH"] = str(scratch / "site")
    if interpreter.rllib:
        env |= {"REPRO_RLLIB": str(interpreter.rllib), "PYTHONDONTWRITEBYTECODE": "1"}
    if interpreter.borrowed:
        env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUSERBASE": site.getuserbase()}
        for entry in filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
            env["PYTHONPATH"] += os.pathsep + os.path.abspath(entry)
    return env
