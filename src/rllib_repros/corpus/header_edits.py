"""Change a repro's header, and keep its layout and its comments."""

import tomlkit

from rllib_repros.corpus import headers


def toml_string(text: str) -> str:
    """Quote a text. A regular expression reads better in the form that has no escapes."""
    literal = "\\" in text and "'" not in text and text.isprintable()
    return tomlkit.string(text, literal=literal).as_string()


def _condition(condition: dict[str, str]) -> object:
    pairs = []
    for name, wanted in condition.items():
        pairs.append(f"{tomlkit.key(name).as_string()} = {toml_string(wanted)}")
    return tomlkit.value(f"{{ {', '.join(pairs)} }}")


class HeaderEditor:
    """Collects edits to the signatures of one valid repro file."""

    def __init__(self, source: str) -> None:
        block = headers.BLOCK.search(source)
        assert block, "a repro has a header"
        self._before, self._after = source[: block.start(1)], source[block.end(1) :]
        self._document = tomlkit.parse("\n".join(line[2:] for line in block[1].split("\n")))
        self._failures = self._document["tool"]["repro"]["failure"]

    def set_when(self, number: int, condition: dict[str, str]) -> None:
        self._failures[number]["when"] = _condition(condition)

    def add(self, signature: headers.Signature) -> None:
        is_inline = isinstance(self._failures, tomlkit.items.Array)
        table = tomlkit.inline_table() if is_inline else tomlkit.table()
        if not is_inline:
            table.trivia.indent = "\n"
        table["when"] = _condition(signature.when)
        for key in ("raises", "match", "where"):
            if text := getattr(signature, key):
                table[key] = tomlkit.value(toml_string(text))
        if signature.hangs_after:
            table["hangs_after"] = signature.hangs_after
        self._failures.append(table)

    def source(self) -> str:
        """Return the whole file with the edits made."""
        lines = self._document.as_string().removesuffix("\n").split("\n")
        comments = "".join(f"# {line}\n" if line else "#\n" for line in lines)
        return self._before + comments + self._after
