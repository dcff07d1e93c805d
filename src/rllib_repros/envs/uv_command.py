"""Run uv, with its downloads in our cache folder."""

import os
from pathlib import Path

from uv import find_uv_bin

from rllib_repros import paths
from rllib_repros.envs.cache_folder import lock, part
from rllib_repros.errors import SetupError
from rllib_repros.process import contained

# These would make uv act on the caller's environment or date instead of the cell's.
_NOT_FOR_UV = (
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "UV_PYTHON",
    "UV_EXCLUDE_NEWER",
    "UV_SYSTEM_PYTHON",
)


def run(*arguments: str | Path, stdin: str = "") -> str:
    """Run uv and return what it printed.

    Its cache is on the disk of our environments, so that they share files through hard links.
    """
    env = {name: value for name, value in os.environ.items() if name not in _NOT_FOR_UV}
    env |= {"UV_CACHE_DIR": str(part("uv")), "UV_PYTHON_INSTALL_DIR": str(part("python"))}
    command = [find_uv_bin(), "--quiet", "--color=never", "--directory", part("locks"), *arguments]
    # Even resolving reads downloads, to build a package that comes as source.
    with lock("downloads", shared=True):
        done = contained.run(command, env, stdin=stdin)
    if done.returncode:
        text = done.stderr.strip()
        cause = " ".join(text.split())[:400]
        if "No space left" in text:
            cause = f"the disk of {paths.cache()} is full. `rllib-repros clean` frees ours"
        elif "Failed to fetch" in text or "error sending request" in text:
            cause = f"the package index could not be reached ({cause})"
        raise SetupError(f"uv failed: {cause}\n\n{text}")
    return done.stdout
