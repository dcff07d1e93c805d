import gzip
import io

import pytest

from rllib_repros.errors import InputError
from rllib_repros.explain import logs


def read(data):
    return "\n".join(logs.blocks(io.BytesIO(data), "it")).strip()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends_read_alike(encoding, newline):
    text = f"Zo\xeb{newline}KeyError:\xa0\u2018x\u2019{newline}"
    assert read(text.encode(encoding)) == "Zo\xeb\nKeyError: 'x'"


def test_no_line_or_character_is_cut_between_blocks():
    lines = [f"{number} \u20ac\u20ac\u20ac" for number in range(20_000)]
    assert read("\r\n".join(lines).encode()).split("\n") == lines


def test_a_line_with_no_end_is_not_kept_whole():
    assert max(map(len, logs.blocks(io.BytesIO(b"x" * 2**20), "it"))) <= 2**17


@pytest.mark.parametrize(
    "data",
    [bytes(range(256)) * 9, bytes(999), gzip.compress(b"KeyError", mtime=0)],
    ids=["every-byte", "zeros", "gzip"],
)
def test_binary_input_is_refused(data):
    with pytest.raises(InputError, match="binary"):
        read(data)


def test_input_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LIMIT", 2**20)
    data = b"line\n" * 2**18
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read(data)
    (tmp_path / "big").write_bytes(data)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        next(logs.read(str(tmp_path / "big")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_short_text_with_colour_codes(encoding):
    assert read("\x1b[31mKeyError\x1b[0m: 'a'".encode(encoding)) == "KeyError: 'a'"


def test_a_stray_byte_loses_no_line():
    assert read("\u2510\n".encode() + b"\xff\nKeyError: 'a'").endswith("\nKeyError: 'a'")
