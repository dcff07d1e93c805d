"""The probe's main loop: run one variant at a time in a child process, and report how it ends.

This process never runs Torch or connects to Ray, and starts no thread: any of these can hang a
fork.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from . import chains, instruments, packages, processes, variant
from .cluster import Cluster, UnreadyError
from .hub import Hub
from .output import Output
from .warm import preload

_START_SECONDS = 180
_CHECK_SECONDS = 0.3
_DEAD_HEAD_SECONDS = 3


class Server:
    def __init__(self, scratch: Path, gpus: int) -> None:
        self.scratch = scratch
        self.is_warm = bool(os.environ.get("REPRO_WARM"))
        self.hub = Hub(scratch / "work")
        self.cluster = Cluster(self.hub, scratch, gpus)
        self.started_workers = False

    def spawn(self, request: dict[str, Any]) -> None:
        """Replace this child with a new interpreter that runs the variant."""
        (self.scratch / "request").write_text(json.dumps(request), encoding="utf-8")
        paths = os.pathsep.join(filter(None, [request["overlay"], os.environ["PYTHONPATH"]]))
        env = {**os.environ, "PYTHONPATH": paths, "REPRO_WARM": ""}
        script = self.scratch / "site" / "start_variant.py"
        os.execve(sys.executable, [sys.executable, str(script), str(self.scratch / "request")], env)

    def launch(self, request: dict[str, Any], output: Output) -> int:
        def run() -> None:
            os.dup2(output.writer, 1)
            os.dup2(output.writer, 2)
            os.close(output.reader)
            if self.is_warm and request["address"]:
                packages.add_to_path()
                variant.run(request)
            else:
                self.spawn(request)

        return self.hub.fork(run)

    def stack_of(self, child: int) -> tuple[str, list[dict[str, Any]]]:
        """Return every thread's stack as text, and the main thread's frames."""
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGUSR2)
        time.sleep(0.3)
        dump = (self.scratch / "dump").read_text(errors="replace")
        frames = []
        # The main thread comes last, with its innermost frame first.
        for frame in chains.frames_in(dump.strip().split("\n\n")[-1]):
            if frame["file"].startswith(str(Path(__file__).parent)):
                break
            frames.append(frame)
        return dump, frames[::-1]

    def await_start(self, child: int, request: dict[str, Any], output: Output) -> None:
        """Return when the child is about to call the variant."""
        deadline = time.monotonic() + _START_SECONDS
        while True:
            for message in self.hub.poll(output):
                if message["event"] == "unready":
                    raise UnreadyError(message["detail"])
                if message["event"] == "started":
                    return
            if child in self.hub.exits or time.monotonic() > deadline:
                raise UnreadyError("the process could not connect to Ray")
            if request["address"] and not self.cluster.is_alive():
                raise UnreadyError("the Ray head died")

    def relay(self, message: dict[str, Any]) -> dict[str, Any] | None:
        """Pass a message on to the harness. Return how the variant ended, if that is the news."""
        event = message.pop("event")
        if event == "stop":
            return {"end": "stopped"}
        if event == "finished":
            if message["error"]:
                self.hub.emit("error", **message)
            return {"end": "raised" if message["error"] else "returned"}
        if event == "worker":
            self.started_workers = True
        else:
            self.hub.emit(event, **message)
        return None

    def added_memory(self) -> int:
        """Return what the variant's processes take, beyond what they share with the probe."""
        inherited = processes.private_bytes(os.getpid())
        sizes = (processes.private_bytes(each.pid) for each in self.cluster.variant_processes())
        return sum(max(0, size - inherited) for size in sizes)

    def watch(self, child: int, request: dict[str, Any], output: Output) -> dict[str, Any]:
        """Pass on the child's events until it ends, and return how it ended."""
        self.hub.emit("started")
        deadline = time.monotonic() + request["timeout"]
        next_check = time.monotonic() + _CHECK_SECONDS
        head_died = None
        while True:
            for message in self.hub.poll(output):
                if ending := self.relay(message):
                    return ending
            now = time.monotonic()
            if child in self.hub.exits:
                cause = processes.describe_exit(self.hub.exits[child])
                return {"end": "died", "detail": f"the process ended with {cause}"}
            if now > deadline:
                dump, frames = self.stack_of(child)
                self.hub.emit("stack", frames=frames)
                return {"end": "timeout", "detail": dump}
            if now < next_check:
                continue
            next_check = now + _CHECK_SECONDS
            if self.added_memory() > request["memory"]:
                limit = request["memory"] / 2**30
                return {"end": "died", "detail": f"it used more than {limit:g} GiB of memory"}
            if request["address"] and not self.cluster.is_alive():
                head_died = head_died or now
                if now > head_died + _DEAD_HEAD_SECONDS:
                    return {"end": "died", "detail": "the Ray head died"}

    def attempt(self, request: dict[str, Any]) -> dict[str, Any]:
        request.update(address=None, dump=str(self.scratch / "dump"))
        if not request["starts_ray"] and request["overlay"] is None:
            self.cluster.await_ready()
            request["address"] = self.cluster.address
        packages.offer(request["packages"])
        instruments.offer(request)
        output = Output()
        self.started_workers = False
        # Only a warm lane knows how to make a used head as good as new.
        keeps_head = self.is_warm
        child = self.launch(request, output)
        try:
            self.await_start(child, request, output)
            ending = self.watch(child, request, output)
            # What the variant waited for may be stuck in the head.
            keeps_head = self.is_warm and ending["end"] != "timeout"
        finally:
            # The driver goes first, or Ray would restart the actors that it owns.
            if child not in self.hub.exits:
                processes.kill_all(lambda: processes.find(child))
            if not keeps_head:
                self.cluster.stop()
            self.cluster.clean()
            text = output.close()
        ending.update(output=text, started_workers=self.started_workers)
        return {**ending, "lines": instruments.traced_lines()}

    def observe(self, request: dict[str, Any]) -> dict[str, Any]:
        # The second attempt is outside any `except`, or its fork would chain that error to its own.
        with contextlib.suppress(UnreadyError):
            return self.attempt(request)
        # A new head cures one that was dirty, dead or too slow to start.
        self.cluster.stop()
        return self.attempt(request)

    def serve(self) -> None:
        processes.adopt_orphans()
        self.hub.emit("ready", isolated=bool(os.environ.get("REPRO_ISOLATED")))
        while True:
            for request in [message for message in self.hub.poll() if message["event"] == "run"]:
                self.hub.emit("ended", **self.observe(request))

    def serve_until_failure(self) -> None:
        try:
            self.serve()
        except Exception as error:
            traceback.print_exc()
            cause = " ".join(str(error).split())[:500]
            if not isinstance(error, UnreadyError):
                cause = f"{type(error).__name__}: {cause}"
            self.hub.emit("failed", detail=cause)


def main() -> None:
    """Serve a lane that has no template."""
    server = Server(Path(sys.argv[1]), int(sys.argv[2]))
    if server.is_warm:
        preload.import_ray()
        preload.import_rllib()
    server.serve_until_failure()
    os._exit(1)
