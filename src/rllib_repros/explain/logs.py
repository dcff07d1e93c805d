"""Read a pasted error or a log of any size as clean text, a block of whole lines at a time."""

import codecs
import io
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from rllib_repros.errors import InputError

LIMIT = 256 * 2**20

# Colour codes, also where the escape character was lost or shown as a sign.
COLOUR = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|(?:\\x1b|\\u001b|\\033|\^\[|#033|[␛�])?\[[0-9;]{1,16}m"
)
LOOKALIKES = {
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u00a0\u202f\u2009", " "),
    **dict.fromkeys("\u200b\ufeff\u00ad", ""),
    "\uff1a": ":",
    "&lt;": "<",
    "&gt;": ">",
    "&quot;": '"',
    "&#39;": "'",
    "&#x27;": "'",
}

_BLOCK = 2**16
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x1a\x1c-\x1f]")


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as-cp1252", _as_cp1252)


def clean(text: str) -> str:
    """Undo what terminals, forums and JSON do to a traceback."""
    if "\\n  File " in text:
        text = text.replace("\\n", "\n").replace('\\"', '"').replace("\\'", "'")
    text = COLOUR.sub("", text) if "[" in text else text
    for lookalike, plain in LOOKALIKES.items():
        text = text.replace(lookalike, plain)
    return text


def _is_binary(text: str, encoding: str) -> bool:
    # Without a byte order mark, any bytes with a zero up front pass for UTF-16.
    guessed = encoding.endswith(("-le", "-be"))
    foreign = guessed and sum(map(str.isascii, text)) < len(text) / 2
    return foreign or len(_CONTROL.findall(text)) > len(text) / 20


def _too_long(name: str) -> InputError:
    return InputError(
        f"{name} is over the limit of {LIMIT // 2**20} MiB. Give the part around the error, "
        "for example with `tail -n 5000`."
    )


def blocks(stream: BinaryIO, name: str) -> Iterator[str]:
    data = stream.read(_BLOCK)
    encoding = json.detect_encoding(data)
    decoder = codecs.getincrementaldecoder(encoding)("as-cp1252")
    lines = io.IncrementalNewlineDecoder(decoder, translate=True)
    size, rest = 0, ""
    while data:
        text = rest + lines.decode(data)
        if not size and _is_binary(text, encoding):
            raise InputError(f"{name} is binary, not text. If it is an archive, unpack it first.")
        size += len(data)
        if size > LIMIT:
            raise _too_long(name)
        whole, _, rest = text.rpartition("\n")
        if len(rest) > _BLOCK:
            whole, rest = text, ""
        yield clean(whole)
        data = stream.read(_BLOCK)
    yield clean(rest + lines.decode(b"", final=True))


def read(file: str | None) -> Iterator[str]:
    """No file, or `-`, is standard input."""
    if file in (None, "-"):
        if sys.stdin.isatty():
            end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
            print(f"Paste the error, then press {end} on an empty line.", file=sys.stderr)
        yield from blocks(sys.stdin.buffer, "The input")
        return
    path = Path(file or "")
    try:
        if path.stat().st_size > LIMIT:
            raise _too_long(str(path))
        with path.open("rb") as stream:
            yield from blocks(stream, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
