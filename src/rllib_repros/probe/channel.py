"""How variants and Ray workers reach the probe: one JSON message per connection.

A socket path, unlike an inherited descriptor, survives `exec`, and printed text cannot get in.
"""

from __future__ import annotations

import array
import contextlib
import json
import os
import socket
from collections.abc import Sequence
from typing import Any

# Read at import, because a variant may clear its environment.
_PATH = os.environ.get("REPRO_SOCKET", "")
_MAX_FDS = 16


def listen() -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(_PATH)
    listener.listen(128)
    return listener


def stop_listening(listener: socket.socket) -> None:
    listener.close()
    os.unlink(_PATH)


def rights(fds: Sequence[int]) -> list[tuple[int, int, Any]]:
    """Return the control data that sends copies of descriptors along with a message."""
    return [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", fds))] if fds else []


def receive_with_fds(connection: socket.socket, size: int) -> tuple[bytes, list[int]]:
    fds = array.array("i")
    data, control, _, _ = connection.recvmsg(size, socket.CMSG_SPACE(_MAX_FDS * fds.itemsize))
    for _, _, packed in control:
        fds.frombytes(packed)
    return data, list(fds)


def connect(message: dict[str, Any], fds: Sequence[int] = ()) -> socket.socket:
    """Send a message, with copies of `fds`, and keep the connection for an answer."""
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(_PATH)
    connection.sendmsg([b" "], rights(fds))
    connection.sendall(json.dumps(message).encode() + b"\n")
    return connection


def send(event: str, **fields: Any) -> None:
    connect({"event": event, **fields}).close()


def receive(connection: socket.socket) -> tuple[dict[str, Any] | None, list[int]]:
    """The message and its descriptors. A sender that was killed halfway gives no message."""
    fds: list[int] = []
    connection.settimeout(10)
    with contextlib.suppress(OSError, ValueError):
        _, fds = receive_with_fds(connection, 1)
        with connection.makefile("rb") as file:
            return json.loads(file.readline()), fds
    return None, fds
