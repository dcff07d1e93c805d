"""Find the package indexes that uv is set to use, so that the harness asks the same ones."""

import configparser
import contextlib
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rllib_repros import paths, storage
from rllib_repros.errors import SetupError


@dataclass(frozen=True)
class Index:
    url: str
    name: str = ""
    is_default: bool = False

    @classmethod
    def parse(cls, text: str, *, is_default: bool = False) -> "Index":
        """Read `URL` or `name=URL`, as uv's variables and options take them."""
        if named := re.fullmatch(r"([\w.-]+)=(.+)", text):
            return cls(named[2], named[1], is_default)
        return cls(text, "", is_default)

    def __str__(self) -> str:
        return f"{self.name}={self.url}" if self.name else self.url

    def credentials(self) -> tuple[str, str] | None:
        """Return the user and the password that uv's variables give for a named index."""
        prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', self.name.upper())}"
        user = os.environ.get(f"{prefix}_USERNAME", "")
        password = os.environ.get(f"{prefix}_PASSWORD", "")
        return (user, password) if user or password else None


def _user_config() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _nearest_settings(folder: Path) -> Iterator[Path]:
    for place in (folder, *folder.parents):
        if (place / "uv.toml").is_file():
            yield place / "uv.toml"
            return


def _settings_files() -> list[Path]:
    """Return uv's settings files, the one that wins first."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    files = [*_nearest_settings(Path.cwd()), *_nearest_settings(paths.cache())]
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    for folder in (str(_user_config()), *shared, "/etc"):
        files.append(Path(folder, "uv", "uv.toml"))
    return [file for file in files if file.is_file()]


def _in_table(table: dict[str, Any]) -> Iterator[Index]:
    for entry in table.get("index", ()):
        if not entry.get("explicit"):
            yield Index(entry["url"], entry.get("name", ""), entry.get("default", False))
    for url in table.get("extra-index-url", ()):
        yield Index(url)
    if "index-url" in table:
        yield Index(table["index-url"], is_default=True)


def _in_file(path: Path) -> list[Index]:
    try:
        table = tomllib.loads(storage.read_source(path))
        return [*_in_table(table.get("pip", {})), *_in_table(table)]
    except (tomllib.TOMLDecodeError, AttributeError, KeyError, TypeError) as error:
        raise SetupError(f"uv's settings in {path} cannot be read: {error}") from None


def _in_variables() -> Iterator[Index]:
    for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL"):
        yield from map(Index.parse, os.environ.get(name, "").split())
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        if text := os.environ.get(name):
            yield Index.parse(text, is_default=True)


def indexes() -> list[Index]:
    """Return the configured indexes in the order that uv asks them. A default one comes last."""
    found = list(_in_variables())
    for file in _settings_files():
        found += _in_file(file)
    others = [index for index in dict.fromkeys(found) if not index.is_default]
    defaults = [index for index in found if index.is_default]
    return others + defaults[:1]


def index_variables(first: str | None = None) -> dict[str, str]:
    """Return the variables that make uv ask `first` and then `indexes()`, from any folder."""
    variables = {}
    others = [first] if first else []
    for index in indexes():
        if index.is_default:
            variables["UV_DEFAULT_INDEX"] = str(index)
        else:
            others.append(str(index))
    if others:
        variables["UV_INDEX"] = " ".join(others)
    return variables


def _pip_index_source() -> str | None:
    """Return the variable or the file that gives pip an index of its own."""
    if os.environ.get("PIP_INDEX_URL"):
        return "PIP_INDEX_URL"
    files = [_user_config() / "pip/pip.conf", Path.home() / ".pip/pip.conf", Path("/etc/pip.conf")]
    if chosen := os.environ.get("PIP_CONFIG_FILE"):
        files.insert(0, Path(chosen))
    for file in files:
        settings = configparser.RawConfigParser()
        with contextlib.suppress(configparser.Error, UnicodeDecodeError):
            settings.read(file, encoding="utf-8")
        if any("index-url" in section or "index_url" in section for section in settings.values()):
            return str(file)
    return None


def pip_hint() -> str:
    """Return a sentence for someone whose mirror is known to pip alone, or else nothing."""
    source = None if indexes() else _pip_index_source()
    if source is None:
        return ""
    return (
        f" {source} names an index, but uv does not read pip's settings: set UV_DEFAULT_INDEX to "
        "that address."
    )
