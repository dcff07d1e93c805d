"""The environments of one run: each is prepared once, and held until the run ends."""

import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from rllib_repros.envs import build, folders
from rllib_repros.envs.build import Environment
from rllib_repros.envs.cells import Cell
from rllib_repros.errors import SetupError


class EnvironmentPool:
    def __init__(self, torch_index: str | None, say: build.Say) -> None:
        self._torch_index, self._say = torch_index, say
        self._ready: dict[str, Environment] = {}
        self._broken: dict[str, SetupError] = {}
        self._locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()

    def get(self, cell: Cell) -> Environment:
        """Return the cell's environment. A cell that has failed raises the same error again."""
        folder = cell.executable or folders.folder_of(cell, self._torch_index)
        with self._guard:
            lock = self._locks[folder]
        with lock:
            if cell.id not in self._ready and cell.id not in self._broken:
                try:
                    self._ready[cell.id] = self._prepare(cell, folder)
                except SetupError as error:
                    self._broken[cell.id] = error
        if cell.id in self._broken:
            raise self._broken[cell.id]
        return self._ready[cell.id]

    def _prepare(self, cell: Cell, folder: Path) -> Environment:
        # A CPU and a CUDA cell can share a folder, and a rebuild would wait for our own lock.
        for other in list(self._ready.values()):
            if other.folder == folder:
                interpreter = replace(other.interpreter, device=cell.device)
                return Environment(replace(cell, python=other.cell.python), interpreter, folder)
        return build.prepare(cell, self._torch_index, self._say)

    def is_broken(self, cell: Cell) -> bool:
        return cell.id in self._broken

    def give_up(self, environment: Environment, error: SetupError) -> None:
        """Fail the cell's later tasks, and let other runs rebuild it if no other cell needs it."""
        self._broken[environment.cell.id] = error
        others = [each for each in list(self._ready.values()) if each is not environment]
        if all(other.folder != environment.folder for other in others):
            environment.release()

    def close(self) -> None:
        for environment in list(self._ready.values()):
            environment.release()
