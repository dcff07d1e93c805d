"""What an expression is known to be without running it. `None` stands for anything unknown."""

import ast
from collections import ChainMap
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

import msgspec

from rllib_repros.scan.project.sites import Site


class Imported(msgspec.Struct, frozen=True):
    """A module, class or function from outside the project, by its dotted name."""

    name: str


class Constant(msgspec.Struct, frozen=True):
    """A literal or a search space. A list or a set is a tuple, of which only the size is kept."""

    value: object


@dataclass(frozen=True)
class ReleaseFact:
    """Anything that was worked out from Ray's version, or by asking whether Ray has a name."""


@dataclass(frozen=True)
class Flag:
    """The value of a command-line flag, of which only the default is known."""

    name: str
    default: object


@dataclass(eq=False)
class ParsedFlags:
    """What `parse_args()` returns."""

    flags: dict[str, Flag]


@dataclass(frozen=True)
class TrainResult:
    """What `train()` returns, or the part of it below these keys."""

    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class Foreign:
    """An object that another library than Ray has made, with the last word of its maker."""

    maker: str


@dataclass(frozen=True)
class FilePath:
    """A path, or the file at it, or that file's text."""

    path: Path


@dataclass(frozen=True)
class Episode:
    """The episode that RLlib hands to a callback. Its class depends on the API stack."""


@dataclass(eq=False)
class OwnClass:
    name: str
    # The class of Ray's that it derives from, if any.
    base: str = ""
    # It has further bases, so a member that `base` lacks may come from those.
    is_open: bool = False
    members: dict[str, "Value"] = field(default_factory=dict)
    # The short names of all the classes that it is known to derive from.
    ancestors: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Instance:
    """An object of Ray's class `cls`. Unless `is_exact`, it may be of a subclass."""

    cls: str
    is_exact: bool = False
    own: OwnClass | None = None


@dataclass(frozen=True)
class Member:
    """A method or an attribute that an instance has from Ray's class."""

    receiver: Instance
    name: str


class DictItem(NamedTuple):
    value: "Value"
    site: Site


@dataclass(eq=False)
class Dictionary:
    """A dict, with every value that each of its keys is given."""

    entries: dict[str, dict[DictItem, None]] = field(default_factory=dict)
    # It may have keys that cannot be read.
    is_open: bool = False
    # It is as a file has it.
    is_loaded: bool = False
    # The config that it was made from.
    config: Instance | None = None

    def add(self, key: str, entry: DictItem) -> None:
        self.entries.setdefault(key, {})[entry] = None

    def update(self, other: "Value") -> None:
        if not isinstance(other, Dictionary):
            self.is_open = True
            return
        for key, entries in list(other.entries.items()):
            self.entries.setdefault(key, {}).update(entries)
        self.is_open |= other.is_open
        self.config = self.config or other.config

    def copy(self) -> "Dictionary":
        copied = Dictionary()
        copied.update(self)
        return copied

    def get(self, key: str) -> "Value":
        """Return a key's value, if it has only one."""
        found = {entry.value for entry in self.entries.get(key, ())}
        return found.pop() if len(found) == 1 else None


@dataclass(eq=False)
class Function:
    name: str
    # None once its file has been read, unless it `gives_settings`. Other files then get its result.
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | None
    scope: "Scope"
    file: Path
    cell: int
    owner: OwnClass | None = None
    gives_settings: bool = False
    maps_agents: bool = False
    readings: int = 0
    is_running: bool = False
    result: "Value" = None


@dataclass(frozen=True)
class OwnModule:
    """A module or a package of the project, by its path without `.py`."""

    stem: Path


Value: TypeAlias = (
    Imported
    | Constant
    | ReleaseFact
    | Flag
    | ParsedFlags
    | TrainResult
    | Foreign
    | FilePath
    | Episode
    | OwnClass
    | Instance
    | Member
    | Dictionary
    | Function
    | OwnModule
    | None
)


class Scope(ChainMap[str, Value]):
    def look_up(self, name: str) -> Value:
        """Do what `get()` does, in one pass through the scopes and not two."""
        for names in self.maps:
            if name in names:
                return names[name]
        return None


class Call(msgspec.Struct, frozen=True):
    """A call as written. `word` is the last word of what is called."""

    callee: Value
    word: str
    site: Site
    arguments: list[Value]
    keywords: Dictionary

    def argument(self, position: int, *names: str) -> Value:
        for name in names:
            if name in self.keywords.entries:
                return self.keywords.get(name)
        return self.arguments[position] if position < len(self.arguments) else None


def text_of(value: Value) -> str | None:
    return value.value if isinstance(value, Constant) and isinstance(value.value, str) else None


def last_word(name: str) -> str:
    return name.rpartition(".")[2]


def is_callback(cls: OwnClass | None) -> bool:
    return cls is not None and not cls.ancestors.isdisjoint(("DefaultCallbacks", "RLlibCallback"))
