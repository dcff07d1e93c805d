"""What a pasted error is compared with: signatures, and the causes measured behind them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rllib_repros.corpus import pattern_words, patterns
from rllib_repros.corpus.headers import Signature
from rllib_repros.corpus.repro import Repro
from rllib_repros.results import tracebacks
from rllib_repros.results.measurements import Measurements
from rllib_repros.results.observation import Frame, Link
from rllib_repros.results.tracebacks import IN_RAY

COMPARED_FRAMES = 12

_CAUSE_WORDS = 16


@dataclass(frozen=True)
class Clue:
    """`trail` has the innermost upstream frames of a measured traceback, as `file:function`."""

    repro: Repro
    type: str
    pattern: str
    where: str
    trail: frozenset[str] = frozenset()
    through_ray: bool = False
    is_cause: bool = False


def _bare(name: str) -> str:
    """Remove the stars and double underscores that a forum turns into bold text."""
    return name.replace("*", "").replace("__", "")


def place(frame: Frame) -> str:
    return _bare(f"{frame.file.rpartition('/')[2]}:{frame.function}")


def is_at(where: str, frame: Frame) -> bool:
    file, _, function = _bare(where).partition(":")
    # A forum drops `<module>` and `<lambda>` as unknown tags, which leaves no function.
    named = not function or _bare(frame.function) in (function.rpartition(".")[2], "")
    return named and _bare(f"/{frame.file}").endswith(f"/{file}")


def types(repros: Iterable[Repro]) -> set[str]:
    names = set()
    for repro in repros:
        for signature in repro.header.failure:
            if signature.raises:
                names.add(signature.class_name)
    return names


def _upstream(repro: Repro, link: Link) -> list[Frame]:
    own = (f"/{repro.path.name}", "/probe/variant.py")
    return [frame for frame in link.frames if not f"/{frame.file}".endswith(own)]


def _clue(
    repro: Repro, name: str, pattern: str, where: str, link: Link | None, *, cause: bool
) -> Clue:
    frames = _upstream(repro, link) if link else []
    trail = frozenset(map(place, frames[-COMPARED_FRAMES:]))
    through_ray = bool(where) or any(IN_RAY.search(frame.file) for frame in frames)
    return Clue(repro, name, pattern, where, trail, through_ray, cause)


def _of_signature(repro: Repro, signature: Signature, chain: Sequence[Link]) -> Iterator[Clue]:
    name, pattern = signature.class_name, signature.match or ""
    where = "" if repro.is_silent(signature) else signature.where or ""
    fitting = []
    for number, link in enumerate(chain):
        if link.type == name and patterns.is_found(pattern, link.message):
            fitting.append(number)

    def passes_through_where(link: Link) -> bool:
        return any(is_at(where, frame) for frame in link.frames)

    declared = max((chain[number] for number in fitting), key=passes_through_where, default=None)
    yield _clue(repro, name, pattern, where, declared, cause=False)
    # Python prints causes first. What follows the declared error is a wrapper, common to many.
    for link in chain[: fitting[0]] if fitting else ():
        frames, words = _upstream(repro, link), pattern_words.words(link.message.partition("\n")[0])
        if frames and words and not link.message.startswith(("ray::", "The actor died")):
            spelled = r"\W+".join(words[:_CAUSE_WORDS])
            yield _clue(repro, link.type, spelled, place(frames[-1]), link, cause=True)


def collect(repros: Sequence[Repro], measurements: Measurements, wanted: str = "") -> list[Clue]:
    """Return the clues of the `wanted` error class, or all. One class is much quicker."""
    names = types(repros)
    found: list[Clue] = []
    for repro in repros:
        measured = measurements.of(repro)
        for signature in repro.header.failure:
            real = measured.tracebacks.get(signature.key) if measured else None
            text = "\n".join(real.lines) if real else ""
            if signature.raises and (wanted in text or wanted in signature.raises):
                found += _of_signature(repro, signature, list(tracebacks.parse([text], names)))
    return [clue for clue in found if wanted in ("", clue.type)]
