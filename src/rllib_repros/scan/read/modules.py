"""Follow imports: to the project's own files, and to Ray's names."""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from rllib_repros.api import marks
from rllib_repros.scan.project.sites import Site
from rllib_repros.scan.project.sources import Source
from rllib_repros.scan.read.recorder import Recorder
from rllib_repros.scan.read.values import Imported, OwnModule, Value


def _file_of(stem: Path) -> Path | None:
    for file in (f"{stem}{os.sep}__init__.py", f"{stem}.py"):
        if os.path.isfile(file):
            return Path(file)
    return None


class Modules:
    def __init__(self, roots: Sequence[Path]) -> None:
        """Imports are looked for beside a file, and in the folders above it within `roots`."""
        self._roots = set(roots)
        self._find = cache(self._search)
        self._file_of = cache(_file_of)
        # The names that each file defines, once it has been read.
        self.names: dict[Path, dict[str, Value]] = {}

    def _folders(self, folder: Path) -> Iterator[Path]:
        for each in (folder, *folder.parents):
            yield each
            yield each / "src"
            is_in_root = not self._roots.isdisjoint(each.parents)
            if not is_in_root and not os.path.isfile(each / "__init__.py"):
                return

    def _search(self, folder: Path, module: str, level: int) -> OwnModule | None:
        parts = module.split(".") if module else []
        if level:
            return OwnModule(Path(os.path.normpath(folder.joinpath(*[".."] * (level - 1), *parts))))
        if parts[0] == "ray":
            return None
        for each in self._folders(folder):
            # A package's own `typing` or `logging` does not hide Python's.
            if parts[0] in sys.stdlib_module_names and os.path.isfile(each / "__init__.py"):
                continue
            stem = each.joinpath(*parts)
            if self._file_of(stem) or (os.path.isdir(stem) and any(stem.glob("*.py"))):
                return OwnModule(stem)
        return None

    def imported_by(self, source: Source) -> list[Path]:
        """Return the project's files that this one imports."""
        stems = []
        for statements in source.cells.values():
            for node in _imports(statements):
                for alias in node.names:
                    if isinstance(node, ast.Import):
                        found = self._find(source.path.parent, alias.name, 0)
                        stems += [found.stem] if found else []
                    elif found := self._find(source.path.parent, node.module or "", node.level):
                        stems += [found.stem, found.stem / alias.name]
        return [file for file in dict.fromkeys(map(self._file_of, stems)) if file]

    def _defined(self, module: OwnModule) -> dict[str, Value]:
        file = self._file_of(module.stem)
        return self.names.get(file, {}) if file else {}

    def member(self, module: OwnModule, name: str) -> Value:
        defined = self._defined(module)
        return defined[name] if name in defined else OwnModule(module.stem / name)

    def _plain_import(self, file: Path, alias: ast.alias) -> tuple[str, Value]:
        first, *rest = alias.name.split(".")
        own = self._find(file.parent, alias.name, 0)
        if alias.asname:
            return alias.asname, own or Imported(alias.name)
        if own and rest:
            own = OwnModule(own.stem.parents[len(rest) - 1])
        return first, own or Imported(first)

    def run_import(
        self, file: Path, node: ast.Import | ast.ImportFrom, recorder: Recorder, start: Site
    ) -> dict[str, Value]:
        """Return the names that an import statement binds."""
        bound: dict[str, Value] = {}
        for alias in node.names:
            site = Site(start.path, start.cell, alias.lineno)
            if isinstance(node, ast.Import):
                recorder.use(alias.name, "import", site)
                bound.update([self._plain_import(file, alias)])
            elif own := self._find(file.parent, node.module or "", node.level):
                if alias.name == "*":
                    bound.update(self._defined(own))
                else:
                    bound[alias.asname or alias.name] = self.member(own, alias.name)
            elif alias.name == "*":
                recorder.use(node.module or "", "import", site)
                for name in recorder.types.members(node.module or ""):
                    if not name.startswith("_"):
                        bound[name] = recorder.types.imported(f"{node.module}.{name}")
            else:
                name = f"{node.module}.{alias.name}"
                recorder.use(name, "import", site)
                bound[alias.asname or alias.name] = recorder.types.imported(name)
        return bound


def _imports(statements: Sequence[ast.AST]) -> Iterator[ast.Import | ast.ImportFrom]:
    for node in marks.statements(statements):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _imports(node.body)
