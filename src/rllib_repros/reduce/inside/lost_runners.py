"""Hear of the error that ends a remote runner, which RLlib only logs.

After one in `sample()` it waits a minute. After one in `__init__()` it raises an `IndexError`,
which is the same whatever the cause.
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rllib_repros.probe import chains

_MARK = "Worker exception caught during"
_CREATION_MARK = "error raised in its creation task"
_POLL_SECONDS = 0.3


def _logged_error(ray_folder: Path) -> dict[str, Any] | None:
    for log in ray_folder.glob("session_latest/logs/worker-*.err"):
        after_mark = log.read_text(errors="replace").partition(_MARK)[2]
        text = after_mark[after_mark.find("Traceback") :]
        if links := chains.remote_links(text):
            return {"origin": "actor", "links": links, "text": text}
    return None


def _creation_error(record: logging.LogRecord) -> dict[str, Any] | None:
    after_mark = chains.COLOUR.sub("", record.getMessage()).partition(_CREATION_MARK)[2]
    text = after_mark.partition("\n")[2].rpartition("), taking actor")[0]
    links = chains.remote_links(text)
    return {"origin": "actor", "links": links, "text": text} if links else None


def watch(ray_folder: Path, on_error: Callable[[dict[str, Any]], None]) -> None:
    def read(record: logging.LogRecord) -> bool:
        if error := _creation_error(record):
            on_error(error)
        return True

    logging.getLogger("ray.rllib.utils.actor_manager").addFilter(read)

    def poll() -> None:
        while not (error := _logged_error(ray_folder)):
            time.sleep(_POLL_SECONDS)
        on_error(error)

    threading.Thread(target=poll, daemon=True).start()
