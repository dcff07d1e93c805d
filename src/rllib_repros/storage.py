"""Read, write and fingerprint files."""

import hashlib
import uuid
from pathlib import Path

import msgspec

from rllib_repros import paths
from rllib_repros.errors import InputError


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def read_source(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{paths.shown(path)}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{paths.shown(path)}: {error.strerror}") from None


def as_json(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def write(path: Path, data: str | bytes) -> None:
    """Replace a file whole or not at all."""
    content = data.encode() if isinstance(data, str) else data
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
