"""Read a pasted error or a log of any size as clean text, a block of whole lines at a time."""

import codecs
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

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
_SAMPLE = 2**20
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x1a\x1c-\x1f]")
_LOG_ENDINGS = (
    ".log",
    ".txt",
    ".out",
    ".err",
    ".json",
    ".jsonl",
    ".md",
    ".gz",
    ".zip",
    ".ipynb",
)


def clean(text: str) -> str:
    """Undo what terminals, forums and JSON do to a traceback."""
    if "\\n  File " in text:
        text = text.replace("\\n", "\n").replace('\\"', '"').replace("\\'", "'")
    text = COLOUR.sub("", text) if "[" in text else text
    for lookalike, plain in LOOKALIKES.items():
        text = text.replace(lookalike, plain)
    return text


def _too_long(name: str) -> InputError:
    return InputError(
        f"{name} is over the limit of {LIMIT // 2**20} MiB. Give the part around the error, "
        "for example with `tail -n 5000`."
    )


def _chunks(start: bytes, stream: BinaryIO, name: str) -> Iterator[bytes]:
    size = 0
    for source in (io.BytesIO(start), stream):
        while chunk := source.read(_BLOCK):
            size += len(chunk)
            if size > LIMIT:
                raise _too_long(name)
            yield chunk


def blocks(stream: BinaryIO, name: str) -> Iterator[str]:
    start = stream.read(_SAMPLE)
    # Left to guess freely, the library takes a short log with colour codes for UTF-16 Chinese.
    candidates = [json.detect_encoding(start).removesuffix("-sig"), "cp1252", "latin_1"]
    text = charset_normalizer.from_bytes(start, cp_isolation=candidates, threshold=math.inf).best()
    if text is None or len(_CONTROL.findall(str(text))) > len(str(text)) / 20:
        raise InputError(f"{name} is binary, not text. If it is an archive, unpack it first.")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest = ""
    for chunk in codecs.iterdecode(_chunks(start, stream, name), text.encoding, "replace"):
        pending = rest + newlines.decode(chunk)
        whole, _, rest = pending.rpartition("\n")
        if len(rest) > _BLOCK:
            whole, rest = pending, ""
        yield clean(whole)
    yield clean(rest + newlines.decode("", final=True))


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


def _looks_like_a_path(text: str) -> bool:
    """Whether a text that names no file was meant to. `ray.init` and `a/b` are RLlib's words."""
    if "\n" in text or ": " in text:
        return False
    if re.match(r"(?:\.{0,2}|~|[A-Za-z]:)[/\\]", text):
        return True
    return text.lower().endswith(_LOG_ENDINGS) or re.fullmatch(r"\S+\.py", text) is not None


def from_arguments(arguments: Sequence[str]) -> Iterator[str]:
    """Read the files that the arguments name, or take them as the text. None is standard input."""
    given = " ".join(arguments)
    if len(arguments) > 1 and all(map(os.path.isfile, arguments)):
        for file in arguments:
            yield from read(file)
    elif given in ("", "-") or os.path.exists(given) or _looks_like_a_path(given):
        yield from read(given or None)
    else:
        yield clean(given)
