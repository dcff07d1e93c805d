"""What `bisect` prints."""

from rllib_repros.console import wrap
from rllib_repros.upstream.bisect import Answer


def render(found: Answer) -> str:
    lines = ["", f"{found.repro} by release of {found.package}:"]
    for span in found.ranges:
        name = span.first if span.first == span.last else f"{span.first} to {span.last}"
        lines += ["", f"{name}: {span.outcome}"]
        if span.outcome != "passed":
            lines.append(wrap(found.runs[span.first].summary, "  first:    "))
        lines.append(wrap(" ".join(span.run), "  run:      "))
        if span.inferred:
            lines.append(wrap(" ".join(span.inferred), "  inferred: "))
    lines.append("" if found.ranges else "No release could be measured.")
    lines += (wrap(f"Skipped {number}: {why}", rest="  ") for number, why in found.skipped.items())
    return "\n".join([*lines, *map(wrap, found.notes)]).rstrip()
