"""What `explain` prints, and its JSON form."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rllib_repros.console import join, styled, wrap
from rllib_repros.render.repro_text import describe, details

if TYPE_CHECKING:
    from rllib_repros.explain.matching import Answer, Match
    from rllib_repros.results.versions import Versions


_CONFIDENCE = {"strong": "Match", "possible": "Possible match", "words": "Closest by words"}


def match_details(match: "Match", known: "Versions") -> dict[str, object]:
    found = {"confidence": match.confidence, "score": round(match.score, 3), "why": match.why}
    return {**details(match.repro, known), **found}


def _no_match(answer: "Answer") -> Iterator[str]:
    if answer.error:
        message = answer.error.message.partition("\n")[0][:200]
        error = f"{answer.error.type}: {message}" if message else answer.error.type
        yield wrap(f"No match for {error}")
    else:
        yield "No match: the text holds no Python error, and no repro fits its words."
    if answer.generic:
        yield wrap(
            "Many mistakes give this message. Paste the whole traceback, whose frames tell them "
            "apart."
        )
    yield "If this is a new RLlib failure, start a repro of it:"
    yield "  rllib-repros new SLUG --ray VERSION --traceback FILE"


def explanation(answer: "Answer", known: "Versions") -> str:
    if not answer.matches:
        return join(_no_match(answer))
    best, *others = answer.matches
    lines: list[str] = [styled(f"{_CONFIDENCE[best.confidence]}: {best.repro.slug}", "bold")]
    lines += describe(best.repro, known, best.why)
    if others:
        lines += ["", "These fit too. `rllib-repros show REPRO` tells more:"]
        for match in others:
            lines += [f"  {match.repro.slug} ({match.confidence})", wrap(match.repro.title, "    ")]
    return join(lines)
