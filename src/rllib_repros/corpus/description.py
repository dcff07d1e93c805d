"""The symptom, cause and fix that a repro's docstring gives."""

import re
from dataclasses import dataclass

from rllib_repros.corpus.repro import Repro

PARTS = ("symptom", "cause", "fix")

_LABEL = re.compile(r"(?:^|(?<=[.!?] ))\**(Symptom|Cause|Fix)[:.]\**\s+", re.M)


@dataclass(frozen=True)
class Description:
    """Each part is on one line, and empty where the docstring lacks it."""

    symptom: str = ""
    cause: str = ""
    fix: str = ""


def read(repro: Repro) -> Description:
    """Parts go by their labels or, with no label anywhere, by the order of the paragraphs."""
    body = repro.docstring.partition("\n")[2].strip()
    lead, *labelled = _LABEL.split(body)
    if labelled:
        parts = {"symptom": lead}
        for label, text in zip(labelled[::2], labelled[1::2], strict=True):
            parts[label.lower()] = f"{parts.get(label.lower(), '')} {text}"
    else:
        parts = dict(zip(PARTS, re.split(r"\n\s*\n", body, maxsplit=2), strict=False))
    return Description(**{name: " ".join(text.split()) for name, text in parts.items()})
