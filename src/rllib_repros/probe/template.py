"""Import RLlib once for a cell, and fork the probe of each of its warm lanes from that process.

A lane starts in two steps, so that heads come up while RLlib is still being imported. A fork that
has only imported Ray makes the lane's namespaces and starts its head. It then asks the template
for a fork, which enters those namespaces and serves the lane.

Libraries note `HOME` and `TMPDIR` as they are imported. So every lane keeps the template's paths,
and has a folder of its own mounted there.
"""

from __future__ import annotations

import itertools
import json
import os
import shutil
import signal
import socket
import sys
from functools import partial
from pathlib import Path
from typing import Any

from . import channel, namespaces, processes, server, supervision
from .cluster import Cluster, UnreadyError
from .hub import Hub
from .warm import preload

_STREAMS = 3


def _take_streams(fds: list[int]) -> None:
    for stream, fd in enumerate(fds):
        os.dup2(fd, stream)
        os.close(fd)


class _Template:
    def __init__(self, scratch: Path, gpus: int, isolation: int) -> None:
        self.scratch, self.gpus, self.isolation = scratch, gpus, isolation
        # A lane whose head is up asks for its probe through this pair.
        self.asking, self.answering = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)

    def start_lanes(self, listener: socket.socket) -> int:
        """Start a lane for each connection from the harness. The connection is its lifeline."""
        self.answering.close()
        for number in itertools.count():
            with listener.accept()[0] as connection:
                message, streams = channel.receive(connection)
                if message:
                    own = self.scratch / f"lane{number}"
                    namespaces.fork(partial(self._keep_lane, listener, connection, streams, own))
            for fd in streams:
                os.close(fd)
            processes.reap()
        return 0

    def _keep_lane(
        self, listener: socket.socket, lifeline: socket.socket, streams: list[int], own: Path
    ) -> int:
        listener.close()
        _take_streams(streams)
        try:
            for name in ("home", "work", "tmp", "site"):
                shutil.copytree(self.scratch / name, own / name)
        except OSError:
            print(f"the scratch folder {self.scratch} is full", file=sys.stderr)
            return 1
        start = partial(self._start_head, own)
        return supervision.supervise(lifeline.fileno(), self.isolation, str(own), start)

    def _start_head(self, own: Path) -> int:
        namespaces.bind(own, self.scratch)
        entrances = namespaces.open_own(self.isolation)
        namespaces.drop_privileges()
        processes.adopt_orphans()
        # The harness's requests wait for the probe, so the hub gets a pipe on which none come.
        streams = [os.dup(stream) for stream in range(_STREAMS)]
        os.dup2(os.pipe()[0], 0)
        os.dup2(2, 1)
        hub = Hub(self.scratch / "work", also_close=[*streams, *entrances, self.asking.fileno()])
        cluster = Cluster(hub, self.scratch, self.gpus)
        try:
            cluster.await_ready()
        except UnreadyError:
            # The probe tries again, and reports the cause.
            cluster.stop()
        hub.close()
        state = json.dumps(cluster.state()).encode()
        probe_ended, probe_lives = os.pipe()
        self.asking.sendmsg([state], channel.rights([*streams, probe_lives, *entrances]))
        for fd in (*streams, probe_lives):
            os.close(fd)
        # The head's processes stay below this one. Those that end need not be waited for.
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        # The lane ends with this process, and this process with the probe.
        os.read(probe_ended, 1)
        return 1

    def serve_lanes(self) -> None:
        self.asking.close()
        while True:
            data, fds = channel.receive_with_fds(self.answering, 2**16)
            namespaces.fork(partial(self._enter_lane, json.loads(data), fds))
            for fd in fds:
                os.close(fd)
            processes.reap()

    def _enter_lane(self, state: dict[str, Any], fds: list[int]) -> int:
        self.answering.close()
        _take_streams(fds[:_STREAMS])
        probe_lives, *entrances = fds[_STREAMS:]
        namespaces.enter(entrances)
        # Only a child gets a process id in the namespace that was entered.
        os.waitpid(namespaces.fork(partial(self._serve, state, probe_lives)), 0)
        return 0

    def _serve(self, state: dict[str, Any], probe_lives: int) -> int:
        os.close(probe_lives)
        namespaces.drop_privileges()
        os.chdir(self.scratch)
        probe = server.Server(self.scratch, self.gpus)
        probe.cluster.adopt(state)
        probe.serve_until_failure()
        return 1


def main() -> None:
    """Say whether lanes can share this process, and if so serve them."""
    isolation = namespaces.allowed()
    if not namespaces.includes_mounts(isolation):
        return
    template = _Template(Path(sys.argv[1]), int(sys.argv[2]), isolation)
    with channel.listen() as listener:
        print("listening", flush=True)
        os.dup2(2, 1)
        preload.import_ray()
        namespaces.fork(partial(template.start_lanes, listener))
    preload.import_rllib()
    template.serve_lanes()
