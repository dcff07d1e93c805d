"""Find repro files and read them as text. They are never imported."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rllib_repros import paths
from rllib_repros.corpus import headers
from rllib_repros.corpus.header_cache import HeaderCache
from rllib_repros.corpus.headers import Header, Script
from rllib_repros.corpus.repro import Repro
from rllib_repros.errors import InputError, unknown
from rllib_repros.storage import read_source


def load(path: Path, parse: Callable[[str], tuple[Header, Script]] = headers.parse) -> Repro:
    path = path.absolute()
    source = read_source(path)
    try:
        return Repro(path, source, *parse(source))
    except InputError as error:
        raise InputError(f"{paths.shown(path)}: {error}") from None


def files(folder: Path | None = None) -> list[Path]:
    """The repro files in and directly below a folder, by default the corpus."""
    folder = folder or paths.corpus()
    found = [*folder.glob("*.py"), *folder.glob("*/*.py")]
    return sorted(p for p in found if not p.name.startswith(("_", ".")) and p.stem != "conftest")


def _resolve(name: str, corpus: Sequence[Path]) -> list[Path]:
    if named := [path for path in corpus if name in (path.stem, path.parent.name)]:
        return named
    path = Path(name)
    if path.is_file():
        return [path.resolve()]
    if name and path.is_dir():
        return files(path.resolve())
    if named := [other for other in corpus if name == other.name]:
        return named
    if "/" in name:
        raise InputError(f"{name}: no such file. {unknown('repro', path.stem, _names(corpus))}")
    raise unknown("repro or topic", name, _names(corpus))


def _names(corpus: Iterable[Path]) -> set[str]:
    return {name for path in corpus for name in (path.stem, path.parent.name)}


def locate(names: Sequence[str] = ()) -> list[Path]:
    """The files that slugs, topics and paths stand for. No name means the whole corpus."""
    corpus = files()
    chosen = [path for name in names for path in _resolve(name, corpus)] if names else corpus
    by_slug: dict[str, Path] = {}
    for path in chosen:
        if (first := by_slug.setdefault(path.stem, path)) != path:
            both = f"{paths.shown(first)} and {paths.shown(path)}"
            raise InputError(f"{both} have the same slug. Rename one of them.")
    if not by_slug:
        raise InputError(f"No repro file in {' or '.join(names) or paths.corpus()}.")
    return list(by_slug.values())


def _whole_corpus() -> list[Repro]:
    cache = HeaderCache()
    repros = [load(path, cache.parse) for path in locate()]
    cache.save()
    return repros


def select(names: Sequence[str] = (), tags: Sequence[str] = ()) -> list[Repro]:
    repros = [load(path) for path in locate(names)] if names else _whole_corpus()
    known = {tag for repro in repros for tag in repro.header.tags}
    for tag in tags:
        if tag not in known:
            raise unknown("tag", tag, known)
    return [repro for repro in repros if not tags or set(tags) & set(repro.header.tags)]
