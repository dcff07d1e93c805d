"""The data from which the site's search gives the answers that `explain` gives."""

from collections.abc import Sequence

from rllib_repros.corpus import description, pattern_words
from rllib_repros.corpus.repro import Repro
from rllib_repros.explain import clues, keywords, logs, matching
from rllib_repros.results import tracebacks
from rllib_repros.results.versions import Versions
from rllib_repros.site import markup


def _rules(index: matching.Index) -> dict[str, object]:
    """Patterns, word lists and limits have one home, in Python."""
    patterns = {
        "colour": logs.COLOUR,
        "writer": tracebacks.WRITER,
        "margin": tracebacks.MARGIN,
        "repeated": tracebacks.REPEATED,
        "frame": tracebacks.FRAME,
        "code": tracebacks.CODE,
        "break": tracebacks.BREAK,
        "error": tracebacks.error_pattern(index.types),
        "inRay": tracebacks.IN_RAY,
        "word": pattern_words.WORD,
        "term": keywords.TERM,
        "ending": keywords.ENDING,
    }
    return {
        "patterns": {name: pattern.pattern for name, pattern in patterns.items()},
        "lookalikes": logs.LOOKALIKES,
        "stock": sorted(pattern_words.STOCK),
        "filler": sorted(keywords.FILLER),
        "synonyms": keywords.SYNONYMS,
        "minQueryCoverage": keywords.MIN_QUERY_COVERAGE,
        "nonSilentPenalty": keywords.NON_SILENT_PENALTY,
        "titleWeight": keywords.TITLE_WEIGHT,
        "maxFrames": tracebacks.MAX_FRAMES,
        "maxMessage": tracebacks.MAX_MESSAGE,
        "comparedFrames": clues.COMPARED_FRAMES,
        "stockWeight": matching.STOCK_WEIGHT,
        "maxDescription": matching.MAX_DESCRIPTION,
        "maxMatches": matching.MAX_MATCHES,
        "minShareOfBestScore": matching.MIN_SHARE_OF_BEST_SCORE,
    }


def _repro(repro: Repro, known: Versions, slugs: set[str]) -> dict[str, object]:
    told = description.read(repro)
    fails = (known.standing(repro, ray).state == "fails" for ray in known.known)
    return {
        "slug": repro.slug,
        "topic": repro.topic,
        "kind": repro.header.kind,
        "stack": repro.header.stack,
        "silent": repro.silent,
        "failsOn": "".join("1" if each else "0" for each in fails),
        "terms": keywords.weights(repro),
        "causeHtml": markup.prose(told.cause, slugs, "repro/"),
        "fixHtml": markup.prose(told.fix, slugs, "repro/"),
        "versions": known.summary(repro),
    }


def data(repros: Sequence[Repro], known: Versions) -> dict[str, object]:
    index = matching.Index(repros, known.measurements)
    numbers = {repro.slug: number for number, repro in enumerate(repros)}
    slugs = set(numbers)
    return {
        "rules": _rules(index),
        "releases": known.known,
        "repros": [_repro(repro, known, slugs) for repro in repros],
        "clues": [
            {
                "repro": numbers[clue.repro.slug],
                "type": clue.type,
                "pattern": clue.pattern,
                "wordings": pattern_words.of(clue.pattern),
                "where": clue.where,
                "trail": sorted(clue.trail),
                "throughRay": clue.through_ray,
                "isCause": clue.is_cause,
            }
            for clue in index.clues("")
        ],
    }
