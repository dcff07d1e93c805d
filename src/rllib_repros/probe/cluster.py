"""A lane's Ray as a tree of processes: which are the head's, and which are the variant's."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any

from . import files, head, processes, workers
from .hub import Hub
from .processes import Process, Tree

# A start takes seconds, but on old releases it can hang in a fork beside gRPC's threads.
_HEAD_SECONDS = 60
_REGISTER_SECONDS = 20
# A worker starts its many threads only once the raylet has accepted it.
_REGISTERED_THREADS = 8
_VITAL = ("raylet", "gcs_server", "redis-server")


class UnreadyError(Exception):
    """The variant could not be started, so nothing is known about it."""


def _is_the_variants(process: Process) -> bool:
    """Whether a process below the head is a worker, or the child of one that is ending."""
    # A process loses its command line before it gives up its children.
    if not processes.command_line(process.parent):
        return True
    line = processes.command_line(process.pid)
    if line.startswith("ray::"):
        return not line.startswith(("ray::DashboardAgent", "ray::RuntimeEnvAgent"))
    # The raylet's own arguments name the worker scripts.
    return process.name != "raylet" and any(script in line for script in workers.SCRIPTS)


class Cluster:
    def __init__(self, hub: Hub, scratch: Path, gpus: int) -> None:
        self._hub, self._scratch, self._gpus = hub, scratch, gpus
        # The process that started the head, until the head is stopped.
        self._holder = 0
        self._vital: set[int] = set()
        # This process, and the one that started an adopted head.
        self._roots = [os.getpid()]
        self.address = ""

    def state(self) -> dict[str, Any]:
        """Return what another process needs to `adopt` this head."""
        return {
            "root": os.getpid(),
            "holder": self._holder,
            "vital": list(self._vital),
            "address": self.address,
            "services": list(self._hub.services),
            "forks": self._hub.forks,
        }

    def adopt(self, state: dict[str, Any]) -> None:
        self._roots.append(state["root"])
        self._holder, self._vital = state["holder"], set(state["vital"])
        self.address = state["address"]
        self._hub.services, self._hub.forks = set(state["services"]), state["forks"]

    def _everything(self, tree: Tree) -> list[Process]:
        return [process for root in self._roots for process in tree.below(root)]

    def stop(self) -> None:
        processes.kill_all(lambda: self._everything(Tree()))
        files.remove(self._scratch / "r")
        self._hub.services.clear()
        self.address, self._holder, self._hub.forks = "", 0, 0

    def await_ready(self) -> None:
        """Return when a head is up. One that has died is replaced."""
        if self.is_alive():
            return
        self.stop()
        self._holder = self._hub.fork(lambda: head.hold(str(self._scratch / "r"), self._gpus))
        deadline = time.monotonic() + _HEAD_SECONDS
        while not self.address:
            for message in self._hub.poll():
                if message["event"] == "head":
                    self.address = message["address"]
                if message["event"] == "no-head":
                    raise UnreadyError(message["detail"])
            if self._holder in self._hub.exits:
                ending = processes.describe_exit(self._hub.exits[self._holder])
                raise UnreadyError(f"the process that starts the head ended with {ending}")
            if time.monotonic() > deadline:
                raise UnreadyError(f"the head did not come up within {_HEAD_SECONDS} s")
        self._vital = {p.pid for p in Tree().below(self._holder) if p.name in _VITAL}
        self.clean()
        if not self.address:
            raise UnreadyError("the head's first workers did not start")

    def is_alive(self) -> bool:
        return bool(self.address) and all(map(processes.is_alive, self._vital))

    def variant_processes(self) -> list[Process]:
        tree = Tree()
        heads = {self._holder, *self._hub.services}
        for root in list(heads):
            if root:
                heads.update(process.pid for process in tree.below(root, _is_the_variants))
        return [process for process in self._everything(tree) if process.pid not in heads]

    def _workers_are_starting(self) -> bool:
        others = {process.pid: process for process in self.variant_processes()}
        for pid, process in others.items():
            if process.parent in self._vital:
                worker = others.get(self._hub.fork_of.get(pid, pid))
                if worker and worker.threads < _REGISTERED_THREADS:
                    return True
        return False

    def clean(self) -> None:
        """End the processes and remove the files of the last variant."""
        # The raylet waits minutes for a worker that is killed before it has registered.
        deadline = time.monotonic() + _REGISTER_SECONDS
        while self._workers_are_starting() and self.is_alive():
            if time.monotonic() > deadline:
                self.stop()
            list(self._hub.poll())
        processes.kill_all(self.variant_processes)
        self._hub.fork_of.clear()
        for name in ("home", "work", "tmp"):
            files.empty(self._scratch / name, keep="ray_bootstrap_config.yaml")
