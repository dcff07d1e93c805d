import pytest

from rllib_repros.corpus import catalog
from rllib_repros.errors import InputError
from tests import samples
from tests.samples import FAILURE


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"usage"', '"oops"', ["tool.repro.kind", "oops", "defect"]),
        ('# kind = "usage"\n', "", ["tool.repro.kind", "required"]),
        ("sources", "source", ["'source'", "Did you mean sources"]),
        ('["a test"]', "[]", ["tool.repro.sources", "length"]),
        ('"declared"\n', '"("\n', ["failure[0].match", "regular expression"]),
        ('# match = "declared"\n', "", ["failure[0].match", "required"]),
        ("# raises", '# when = { ray = "2.3" }\n# raises', ["failure[0].when.ray", "specifier"]),
        ("# raises", '# when = { device = "tpu" }\n# raises', ["when.device", "tpu"]),
        ("# raises", '# where = "loss"\n# raises', ["failure[0].where", "file.py"]),
        ("# raises", "# hangs_after = 5\n# raises", ["hangs_after", "no `raises`"]),
        ("# kind", '# pins = { bug = ["numpy>2"] }\n# kind', ["pins.bug", "name==version"]),
        ("# kind", '# pins = { bug = ["numpy==2.*"] }\n# kind', ["pins.bug", "name==version"]),
        ("# kind", '# pins = { bug = ["numpy==two"] }\n# kind', ["pins.bug", "name==version"]),
        ('"usage"', "usage", ["TOML", "line 3", "kind = usage"]),
        ("# /// script\n", "", ["no header"]),
    ],
)
def test_bad_header_names_file_key_and_cause(tmp_path, old, new, words):
    file = tmp_path / "broken.py"
    file.write_text(samples.source().replace(old, new, 1))
    with pytest.raises(InputError) as caught:
        catalog.load(file)
    for word in ["broken.py", *words]:
        assert word in str(caught.value)


def test_file_saved_on_windows(tmp_path):
    file = tmp_path / "saved.py"
    file.write_bytes(samples.source().replace("\n", "\r\n").encode("utf-8-sig"))
    assert (catalog.load(file).title, catalog.load(file).header.kind) == ("A title.", "usage")


def test_selection(tmp_path, monkeypatch):
    (tmp_path / "matrix.toml").touch()
    monkeypatch.chdir(tmp_path)
    samples.write(tmp_path / "repros/tune", "first", keys='tags = ["founding"]')
    samples.write(tmp_path / "repros/envs", "second")
    outside = samples.write(tmp_path / "elsewhere", "third")

    def slugs(*names, tags=()):
        return [repro.slug for repro in catalog.select(names, tags)]

    assert slugs() == ["second", "first"]
    assert slugs("tune", "first", str(outside)) == ["first", "third"]
    assert slugs(tags=["founding"]) == ["first"]
    with pytest.raises(InputError, match="Did you mean second"):
        slugs("secnod")
    with pytest.raises(InputError, match="same slug"):
        slugs("first", str(samples.write(tmp_path / "elsewhere", "first")))


def test_digests_follow_only_what_can_change_an_outcome():
    base = samples.repro()
    reworded = samples.repro(
        failure=FAILURE + '\nwhen = { ray = "<2" }',
        body='def bug():  # why\n    """Doc."""\n    {}[\'declared\']\ndef fixed(): pass\n'
        'if __name__ == "__main__": bug()\n',
    )
    assert (reworded.code_digest, reworded.signature_digest) == (
        base.code_digest,
        base.signature_digest,
    )
    assert samples.repro(body=samples.BODY.replace("declared", "")).code_digest != base.code_digest
    assert (
        samples.repro(failure=FAILURE + '\nwhere = "a.py"').signature_digest
        != base.signature_digest
    )
