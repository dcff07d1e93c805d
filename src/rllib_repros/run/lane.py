"""One probe as the harness sees it: a private Ray that runs one variant at a time.

Each job has a lane of its own. Whatever happens in a lane is then the doing of one known variant.
"""

import contextlib
import json
import os
import select
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from rllib_repros import paths
from rllib_repros.envs.pythons import Interpreter
from rllib_repros.errors import SetupError
from rllib_repros.process.contained import Contained, require_linux
from rllib_repros.results.observation import Error, Frame, Observation
from rllib_repros.run.lane_setup import (
    make_scratch,
    variables,
)

_PROBE = "_repro_probe"
_START_SECONDS = 600
_MAX_ERRORS = 50


@dataclass(frozen=True)
class Request:
    """`overlay` asks for a new interpreter with no Ray connection, and that folder on its path."""

    path: str
    source: str
    variant: str
    timeout: float
    memory: int
    arguments: str = "{}"
    overlay: str | None = None
    sample_stack: bool = False


class Lane:
    """A `warm` lane forks variants and Ray workers from a process that has imported RLlib."""

    def __init__(self, interpreter: Interpreter, *, warm: bool = True) -> None:
        require_linux()
        scratch = make_scratch()
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(paths.PACKAGE / "probe", scratch / "site" / _PROBE, ignore=ignore)
        hook = f"import {_PROBE}.workers\n{_PROBE}.workers.on_python_start()\n"
        (scratch / "site" / "sitecustomize.py").write_text(hook)
        # `-m` would leave frames with no file below each variant, and for each of those `inspect`
        # searches all loaded modules whenever Ray walks the stack.
        script = scratch / "site" / "serve.py"
        script.write_text(f"import {_PROBE}.server\n{_PROBE}.server.main()\n")
        env = variables(interpreter, scratch)
        env |= {"REPRO_SOCKET": str(scratch / "socket"), "REPRO_WARM": "1" if warm else ""}
        gpus = str(int(interpreter.device == "cuda"))
        command = [str(interpreter.executable), str(script), str(scratch), gpus]
        self._log = (scratch / "log").open("w+b")
        self._probe = Contained(command, env, stderr=self._log, isolate=True, scratch=scratch)
        self._unread = b""
        self._ready = False
        self.isolated = True

    @property
    def alive(self) -> bool:
        return self._probe.process.poll() is None

    def interrupt(self) -> None:
        """End the lane's processes from any thread. The thread that uses it gets an error."""
        self._probe.end()

    def close(self) -> None:
        self._probe.end()
        for stream in (self._probe.process.stdin, self._probe.process.stdout, self._log):
            with contextlib.suppress(OSError):
                if stream:
                    stream.close()

    def _send(self, event: str, **fields: object) -> None:
        assert self._probe.process.stdin
        # A dead probe shows itself at the next read.
        with contextlib.suppress(BrokenPipeError):
            self._probe.process.stdin.write(json.dumps({"event": event, **fields}).encode() + b"\n")
            self._probe.process.stdin.flush()

    def _receive(self, deadline: float) -> dict[str, Any] | None:
        """The next event, or None at the deadline."""
        assert self._probe.process.stdout
        fd = self._probe.process.stdout.fileno()
        while b"\n" not in self._unread:
            if not select.select([fd], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            if not (data := os.read(fd, 2**20)):
                raise EOFError
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        event: dict[str, Any] = json.loads(line)
        return event

    def _failure(self) -> SetupError:
        self._probe.end()
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 6000))
        text = self._log.read().decode(errors="replace").strip()
        cause = text.rpartition("\n")[2] or "it did not answer"
        return SetupError(f"Ray could not be started: {cause}\n\n{text}")

    def _expect(self, name: str) -> dict[str, Any]:
        with contextlib.suppress(EOFError):
            event = self._receive(time.monotonic() + _START_SECONDS)
            if event and event["event"] == name:
                return event
        raise self._failure()

    def observe(
        self,
        request: Request,
        patience: Callable[[Observation], float | None] = lambda _: None,
    ) -> Observation:
        """Run a variant. `patience` says after each event how much longer to let it run."""
        if not self._ready:
            self.isolated, self._ready = self._expect("ready")["isolated"], True
        self._send("run", **asdict(request))
        self._expect("started")
        start = time.monotonic()
        # The probe enforces the timeout. This limit is for a probe that has itself stopped.
        limit = stop_at = start + request.timeout + 60
        errors: list[Error] = []
        stack: tuple[Frame, ...] = ()
        ending: dict[str, Any] = {"end": "died", "detail": "it ended or stopped the probe"}
        with contextlib.suppress(EOFError):
            while time.monotonic() < limit:
                event = self._receive(stop_at)
                if event is None:
                    self._send("stop")
                    stop_at = limit
                    continue
                if event["event"] == "ended":
                    ending = event
                    break
                if event["event"] == "stack":
                    stack = msgspec.convert(event["frames"], tuple[Frame, ...])
                elif len(errors) < _MAX_ERRORS or event["error"]["origin"] == "main":
                    errors.append(msgspec.convert(event["error"], Error))
                if (wait := patience(Observation("stopped", tuple(errors), stack))) is not None:
                    stop_at = min(stop_at, time.monotonic() + wait)
        if "event" not in ending:
            self._probe.end()
        return Observation(
            end=ending["end"],
            errors=tuple(errors),
            stack=stack,
            detail=ending.get("detail", ""),
            seconds=round(time.monotonic() - start, 2),
            output=ending.get("output", ""),
        )
