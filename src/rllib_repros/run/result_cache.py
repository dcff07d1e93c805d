"""Remember observations, so that an unchanged variant in an unchanged cell runs once."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from rllib_repros import paths, storage
from rllib_repros.errors import InputError
from rllib_repros.results.observation import Observation
from rllib_repros.run.plan import Task
from rllib_repros.storage import digest


class _Entry(msgspec.Struct, frozen=True):
    observation: Observation
    python: str
    signatures: str
    check: str


@cache
def harness_digest() -> str:
    """Changes with any code that takes part in running or judging a variant."""
    files: list[Path] = []
    for folder in ("corpus", "envs", "probe", "process", "results", "run"):
        files += sorted((paths.PACKAGE / folder).rglob("*.py"))
    return digest(*(file.read_bytes() for file in files))


@dataclass(frozen=True)
class Slot:
    """The place of one task's observation. It outlasts the environment in `folder`.

    `by_code` lets the header and the docstring change: the observation is then judged anew.
    """

    task: Task
    folder: Path
    by_code: bool

    def _path(self, by_code: bool) -> Path:
        repro, cell = self.task.repro, (self.folder.name, self.task.cell.device)
        content = (repro.code_digest, repro.slug) if by_code else (repro.source, str(repro.path))
        name = digest(content, self.task.call(), cell, harness_digest())
        return paths.cache() / "results" / f"{name}.json"

    def _paths(self) -> Iterator[Path]:
        """Both places, so that a sweep can use what `matrix` saw."""
        yield self._path(by_code=False)
        with contextlib.suppress(InputError):
            yield self._path(by_code=True)

    def recall(self) -> tuple[Observation, str] | None:
        """The observation, and the full version of the Python that it was made on."""
        try:
            entry = msgspec.json.decode(self._path(self.by_code).read_bytes(), type=_Entry)
        except (OSError, ValueError):
            return None
        seen = entry.observation
        # A variant that was stopped for one signature might have gone on under another.
        stale = seen.end == "stopped" and entry.signatures != self.task.repro.signature_digest
        return None if stale or entry.check != digest(seen) else (seen, entry.python)

    def keep(self, seen: Observation) -> None:
        seen = msgspec.structs.replace(seen, output="")
        entry = _Entry(seen, self.task.cell.python, self.task.repro.signature_digest, digest(seen))
        for path in self._paths():
            storage.write(path, msgspec.json.encode(entry))

    def forget(self) -> None:
        for path in self._paths():
            path.unlink(missing_ok=True)
