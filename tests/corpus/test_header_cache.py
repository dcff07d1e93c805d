import pytest

from rllib_repros.corpus import catalog
from rllib_repros.errors import InputError
from tests import samples


@pytest.fixture
def repro(cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "matrix.toml").touch()
    file = tmp_path / "repros" / "one.py"
    file.parent.mkdir()
    file.write_text(samples.source())
    return file


def test_the_corpus_reads_the_same_from_the_cache(cache):
    parsed = [catalog.load(path) for path in catalog.locate()]
    assert catalog.select() == parsed
    cached = catalog.select()
    assert cached == parsed
    assert [r.signature_digest for r in cached] == [r.signature_digest for r in parsed]


def test_an_unchanged_file_is_not_parsed_again(repro, cache):
    catalog.select()
    stored = cache / "results" / "headers.json"
    stored.write_text(stored.read_text().replace('"usage"', '"defect"'))
    assert catalog.select()[0].header.kind == "defect"


def test_an_edit_shows_at_once(repro):
    catalog.select()
    repro.write_text(samples.source().replace('"usage"', '"defect"'))
    assert catalog.select()[0].header.kind == "defect"
    repro.write_text(samples.source().replace('"usage"', '"oops"'))
    with pytest.raises(InputError, match=r"one\.py: tool\.repro\.kind"):
        catalog.select()


@pytest.mark.parametrize("content", [b"", b'{"a": [', b'{"a": 1}', b'{"\xff": 1}'])
def test_a_corrupt_cache_is_replaced(repro, cache, content):
    catalog.select()
    stored = cache / "results" / "headers.json"
    intact = stored.read_bytes()
    stored.write_bytes(content)
    assert catalog.select() == [catalog.load(repro)]
    assert stored.read_bytes() == intact


def test_a_cache_that_cannot_be_written_is_done_without(repro, cache):
    cache.write_text("not a folder")
    assert catalog.select() == [catalog.load(repro)]
