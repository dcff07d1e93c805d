"""Run a command so that nothing it starts outlives the harness.

Usage: keeper LIFELINE_FD isolate|share SCRATCH|- COMMAND...

With `isolate`, the command gets a network that has only loopback, where the system allows one.
"""

from __future__ import annotations

import os
import signal
import sys

from rllib_repros.probe import namespaces, supervision


def main(lifeline: int, isolate: bool, scratch: str | None, command: list[str]) -> int:
    isolation = namespaces.allowed() if isolate else 0
    if isolate:
        os.environ["REPRO_ISOLATED"] = "1" if isolation else ""

    def execute() -> int:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        try:
            os.execvp(command[0], command)
        except OSError as error:
            print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127

    return supervision.supervise(lifeline, isolation, scratch, execute)


if __name__ == "__main__":
    fd, mode, folder, *words = sys.argv[1:]
    sys.exit(main(int(fd), mode == "isolate", None if folder == "-" else folder, words))
