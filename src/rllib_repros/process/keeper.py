"""Run a command so that nothing it starts outlives the harness.

Usage: keeper LIFELINE_FD isolate|share SCRATCH|- COMMAND...

The harness holds the other end of the lifeline. However it ends, the kernel closes that end; the
keeper then kills every descendant and removes the scratch folder. With `isolate`, the command gets
a network that has only loopback, where the system allows one.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import select
import shutil
import signal
import socket
import struct
import sys
from collections.abc import Callable

from rllib_repros.probe import processes

_MOUNT, _UTS, _USER, _PID, _NET = 0x20000, 0x4000000, 0x10000000, 0x20000000, 0x40000000
_NETWORK = _NET | _UTS
_ALL = _NETWORK | _PID | _MOUNT
# Containers often allow a new network but no new /proc.
_CHOICES = (_ALL, _ALL | _USER, _NETWORK, _NETWORK | _USER)
_PRIVATE_TREE, _PROC_FLAGS = 0x44000, 0xE
_SIOCSIFFLAGS, _LOOPBACK_UP = 0x8914, 0x49

_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _fork(body: Callable[[], int]) -> int:
    pid = os.fork()
    if pid:
        return pid
    code = 125
    try:
        code = body()
    finally:
        os._exit(code)


def _wait(pid: int) -> int:
    while (ended := os.wait())[0] != pid:
        pass
    code = processes.exit_code(ended[1])
    return code if code >= 0 else 128 - code


def _within(namespaces: int, body: Callable[[], int]) -> int:
    uid, gid = os.getuid(), os.getgid()
    if namespaces:
        _checked(_libc.unshare(namespaces))
    if namespaces & _USER:
        maps = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    if namespaces & _NET:
        # With no route out, Ray takes the address of the host's name for its own.
        socket.sethostname("localhost")
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _LOOPBACK_UP))
    if not namespaces & _PID:
        return body()

    def init() -> int:
        processes.die_with_parent()
        _checked(_libc.mount(b"none", b"/", None, ctypes.c_ulong(_PRIVATE_TREE), None))
        _checked(_libc.mount(b"proc", b"/proc", b"proc", ctypes.c_ulong(_PROC_FLAGS), None))
        # Ray's workers take a parent with id 1 for a dead raylet, so init stays a bare reaper.
        return _wait(_fork(body))

    return _wait(_fork(init))


def allowed_namespaces() -> int:
    """The strongest isolation that works here, tried in a process that is thrown away."""

    def works(namespaces: int) -> bool:
        return _wait(_fork(lambda: _within(namespaces, lambda: 0))) == 0

    return next(filter(works, _CHOICES), 0)


def main(lifeline: int, isolate: bool, scratch: str | None, command: list[str]) -> int:
    namespaces = allowed_namespaces() if isolate else 0
    if isolate:
        os.environ["REPRO_ISOLATED"] = "1" if namespaces else ""
    processes.adopt_orphans()
    os.set_inheritable(lifeline, False)

    def execute() -> int:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        try:
            os.execvp(command[0], command)
        except OSError as error:
            print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127

    def contain() -> int:
        processes.die_with_parent()
        return _within(namespaces, execute)

    child = _fork(contain)
    # Only the command may hold its pipes, or the harness would not see them close.
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    code = None
    try:
        while code is None and not select.select([lifeline], [], [], 0.05)[0]:
            code = processes.reap().get(child)
    finally:
        processes.kill_all(lambda: processes.descendants(os.getpid()))
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
    if code is None:
        return 1
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    fd, mode, folder, *words = sys.argv[1:]
    sys.exit(main(int(fd), mode == "isolate", None if folder == "-" else folder, words))
