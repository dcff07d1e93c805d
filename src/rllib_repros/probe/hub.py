"""The probe's connections: to the harness above it, and to the processes that it forks."""

from __future__ import annotations

import json
import os
import select
import socket
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from . import channel, processes, variant
from .output import Output
from .warm import forked_workers, native

_TICK_SECONDS = 0.1


class Hub:
    """Requests come on standard input and events go to standard output, as lines of JSON."""

    def __init__(self, working_folder: Path, also_close: Sequence[int] = ()) -> None:
        self._working_folder = working_folder
        self._requests, self._events = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._not_for_children = [self._requests, self._events, *also_close]
        self._listener = channel.listen()
        self._unread = b""
        # How many forks there have been since the head started.
        self.forks = 0
        # The forked worker behind each stand-in, and the exit code of each child, by process id.
        self.fork_of: dict[int, int] = {}
        self.exits: dict[int, int] = {}
        # The forks that stand for the head's agents and its log monitor.
        self.services: set[int] = set()

    def close(self) -> None:
        channel.stop_listening(self._listener)

    def emit(self, event: str, **fields: Any) -> None:
        with open(self._events, "w", closefd=False) as file:
            file.write(json.dumps({"event": event, **fields}) + "\n")

    def fork(self, body: Callable[[], None]) -> int:
        self.forks += 1
        pid = os.fork()
        if pid:
            self.exits.pop(pid, None)
            return pid
        try:
            # Its own session, so that a variant that signals its group does not hit the probe.
            os.setsid()
            self._listener.close()
            for fd in self._not_for_children:
                os.close(fd)
            os.chdir(self._working_folder)
            native.diverge(self.forks)
            body()
        except Exception:
            traceback.print_exc()
            os._exit(1)
        finally:
            os._exit(0)

    def _fork_worker(
        self, request: dict[str, Any], fds: list[int], stand_in: socket.socket
    ) -> None:
        def work() -> None:
            variant.seed(len(self.fork_of) + 1)
            forked_workers.become_worker(request["argv"], request["env"], fds, stand_in.fileno())

        if request["is_service"]:
            self.services.add(self.fork(work))
        else:
            self.fork_of[request["pid"]] = self.fork(work)

    def _accept(self) -> dict[str, Any] | None:
        with self._listener.accept()[0] as connection:
            message, fds = channel.receive(connection)
            if message is not None and message["event"] == "fork":
                self._fork_worker(message, fds, connection)
                message = None
        for fd in fds:
            os.close(fd)
        return message

    def poll(self, output: Output | None = None) -> Iterator[dict[str, Any]]:
        """Wait up to a tick, and yield the messages that came from the harness or from below."""
        sources = [self._requests, self._listener.fileno()]
        if output:
            sources.append(output.reader)
        ready = select.select(sources, [], [], _TICK_SECONDS)[0]
        if output and output.reader in ready:
            output.read()
        # Reap first: whatever a process sent before it ended is then handled in this call.
        self.exits.update(processes.reap())
        while select.select([self._listener], [], [], 0)[0]:
            if message := self._accept():
                yield message
        if self._requests in ready:
            data = os.read(self._requests, 2**20)
            if not data:
                os._exit(0)
            *lines, self._unread = (self._unread + data).split(b"\n")
            yield from map(json.loads, lines)
