"""Search repros by a description in words, for failures that raise nothing.

`site/assets/search.js` does the same in the browser, with this vocabulary.
"""

import math
import re
from collections.abc import Mapping, Sequence

from rllib_repros.corpus import description, pattern_words
from rllib_repros.corpus.repro import Repro

# The share of a query, by rarity, that a description must hold.
MIN_QUERY_COVERAGE = 0.6
# Whoever has an error pastes it, so a description more likely means a silent failure.
NON_SILENT_PENALTY = 0.9
TITLE_WEIGHT = 3

TERM = re.compile(r"[a-z][a-z0-9]+")
ENDING = re.compile(r"(?<=...)(?:ations?|ing|ed|es|e|ly)$|(?<=..[^s])s$")
FILLER = frozenset(
    """
    about after all also although always am an and any anything are as at be because been before
    being both but by can cannot could despite did didn do does doesn don each error even every
    everything exception fail failed fails for from get gets getting got had has have help how if in
    into is isn issue it its just keeps me my never no not nothing of on one only or our out please
    problem python ray rllib seems should so some something still take takes than that the their
    them then there they this though to traceback try up use used uses using very was we went were
    what when where which while why will with won work working works would wrong you your
    """.split()  # noqa: SIM905
)
# Other words for what the corpus says, as stems.
SYNONYMS = {
    "lr": "learn rat",
    "resum": "restor",
    "reload": "restor",
    "restart": "reset",
    "lstm": "recurrent",
    "rnn": "recurrent",
    "gru": "recurrent",
    "cuda": "gpu",
    "freez": "hang",
    "stuck": "hang",
    "stall": "hang",
    "multiagent": "multi agent",
    "marl": "multi agent",
    "environment": "env",
    "obs": "observ",
    "reproducibl": "seed",
    "polici": "policy",
    "untrain": "train",
}


def terms(text: str) -> list[str]:
    """Return the stems of a text's words, each once, with synonyms replaced."""
    found = []
    for word in TERM.findall(text.lower()):
        if word not in FILLER:
            stem = ENDING.sub("", word)
            found += SYNONYMS.get(stem, stem).split()
    return list(dict.fromkeys(found))


def weights(repro: Repro) -> dict[str, int]:
    """A term weighs 3 in the title or slug, 2 in the symptom or a message, and 1 elsewhere."""
    messages = " ".join(f"{s.raises or 'hang'} {s.match or ''}" for s in repro.header.failure)
    fields = (
        f"{repro.docstring} {repro.topic}",
        f"{description.read(repro).symptom} {messages}",
        f"{repro.title} {repro.slug}",
    )
    found: dict[str, int] = {}
    for weight, text in enumerate(fields, 1):
        found.update(dict.fromkeys(terms(text), weight))
    return found


def scores(query: str, index: Sequence[Mapping[str, int]]) -> list[float]:
    """For each entry a score up to 1, or 0 if it lacks too much of the query. Rare terms count."""
    if pattern_words.STOCK.issuperset(pattern_words.words(query)):
        return [0.0] * len(index)
    rarity = {}
    for term in terms(query):
        entries_with_term = sum(term in entry for entry in index)
        rarity[term] = math.log(1 + len(index) / max(entries_with_term, 1))
    total = sum(rarity.values())

    def score(entry: Mapping[str, int]) -> float:
        shared = [term for term in rarity if term in entry]
        on_topic = len(shared) > 1 and any(entry[term] == TITLE_WEIGHT for term in shared)
        if not on_topic or sum(rarity[term] for term in shared) < MIN_QUERY_COVERAGE * total:
            return 0.0
        return sum(rarity[term] * (1 + entry[term]) for term in shared) / (
            (1 + TITLE_WEIGHT) * total
        )

    return [score(entry) for entry in index]
