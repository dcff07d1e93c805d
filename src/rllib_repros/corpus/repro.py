"""One repro file: its text, its header and its syntax tree."""

import ast
import inspect
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rllib_repros import paths
from rllib_repros.corpus.headers import Header, Script, Signature, Variant
from rllib_repros.edits.syntax import shape
from rllib_repros.errors import TOO_DEEP, InputError
from rllib_repros.storage import digest

_DOCSTRING = re.compile(r'''\A(?:[ \t]*(?:#.*)?\n)*[rR]?("""|\'\'\')((?s:.*?))\1''')


@dataclass(frozen=True)
class Repro:
    path: Path
    source: str
    header: Header
    script: Script

    @cached_property
    def slug(self) -> str:
        return self.path.stem

    @property
    def topic(self) -> str:
        return self.path.parent.name

    @cached_property
    def real_folders(self) -> frozenset[Path]:
        """The folders that the file is in, at any depth, with links resolved."""
        folder = self.path.parent.resolve()
        return frozenset([folder, *folder.parents, self.path.parent.parent.resolve()])

    @cached_property
    def docstring(self) -> str:
        found = _DOCSTRING.match(self.source)
        return inspect.cleandoc(found[2]) if found else ""

    @property
    def title(self) -> str:
        return self.docstring.partition("\n")[0] or self.slug

    @property
    def found_by_a_law(self) -> bool:
        return any(source.startswith("Found by the law") for source in self.header.sources)

    def reported(self, package: str) -> str | None:
        """The version to which the header pins a package of the reporter's environment."""
        pattern = re.compile(rf"{re.escape(package)}(?:\[.*\])?\s*==\s*([\w.+]+)$", re.I)
        for requirement in self.script.dependencies:
            if found := pattern.match(requirement):
                return found[1]
        return None

    def is_silent(self, signature: Signature) -> bool:
        """Whether only the repro's own check shows this failure: upstream raises nothing."""
        file = (signature.where or self.path.name).partition(":")[0]
        return signature.raises == "AssertionError" and file == self.path.name

    @property
    def hangs(self) -> bool:
        return any(signature.hangs_after for signature in self.header.failure)

    @property
    def silent(self) -> bool:
        return any(map(self.is_silent, self.header.failure))

    def pins(self, variant: Variant) -> tuple[str, ...] | None:
        """The packages to lay over the cell's, or None for a repro that has no pins."""
        if self.header.pins is None:
            return None
        return self.header.pins.bug if variant == "bug" else self.header.pins.fixed

    @property
    def versions_pinned_for_bug(self) -> dict[str, str]:
        return dict(pin.replace(" ", "").split("==") for pin in self.pins("bug") or ())

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse(self.source)
        except SyntaxError as error:
            place = f"{paths.shown(self.path)}:{error.lineno or 1}"
            raise InputError(f"{place}: {error.msg}") from None
        except ValueError as error:
            raise InputError(f"{paths.shown(self.path)}: {error}") from None
        except (RecursionError, MemoryError):
            raise InputError(f"{paths.shown(self.path)}: {TOO_DEEP}") from None

    @cached_property
    def code_digest(self) -> str:
        """A digest of what the variants do. Comments, layout and docstrings do not count."""
        pins = self.pins("bug"), self.pins("fixed")
        return digest(shape(self.tree), *pins, self.header.timeout, *self.header.packages)

    @cached_property
    def signature_digest(self) -> str:
        """A digest of the signatures, without their `when`."""
        return digest(sorted({signature.key for signature in self.header.failure}))
