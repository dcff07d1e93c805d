"""Write the parts of the docs that come from the corpus: `docs/defects.md`, and README's figures.

Run `python -m rllib_repros.site.pages [--check]` in a checkout.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from rllib_repros import console, paths, storage
from rllib_repros.corpus import catalog, description
from rllib_repros.corpus.headers import Signature
from rllib_repros.corpus.repro import Repro
from rllib_repros.errors import InputError, Status
from rllib_repros.explain.upgrade import Finding
from rllib_repros.results.measurements import line_of
from rllib_repros.results.versions import Versions

COMMAND = "python -m rllib_repros.site.pages"

_FIGURES = re.compile(r"(?<=<!-- corpus -->).*?(?=<!-- /corpus -->)", re.S)
_FORUM = re.compile(r"https?://discuss\.ray\.io/|Ray forum")
_TRACEBACK_LINES = 12


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = []
    for row in (header, ["---"] * len(header), *rows):
        cells = [str(cell).replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _plain(text: str) -> str:
    """Outside backticks, Markdown would take `<` for a tag and `*` or `__` for emphasis."""
    parts = re.split(r"(`[^`]+`)", text)
    parts[::2] = (re.sub(r"[<*]|_(?=_)|(?<=_)_", r"\\\g<0>", part) for part in parts[::2])
    return "".join(parts)


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def figures(repros: Sequence[Repro], known: Versions) -> str:
    on_cpu = [repro for repro in repros if repro.header.applies.get("device") != "cuda"]
    reports = {repro.header.sources[0] for repro in on_cpu}
    rows: list[tuple[str, int]] = [
        ("Repros", len(repros)),
        ("Distinct public reports that reproduce without a GPU", len(reports)),
        ("Of those, from the Ray forum", sum(bool(_FORUM.match(source)) for source in reports)),
        ("Upstream defects", sum(repro.header.kind == "defect" for repro in repros)),
        ("Silent failures", sum(repro.silent for repro in repros)),
        ("Dependency conflicts", sum(repro.header.kind == "dependency" for repro in repros)),
        ("Repros on the new API stack", sum(repro.header.stack == "new" for repro in repros)),
    ]
    if known.measured:
        newest = known.measured[-1]
        ran = sum(known.standing(repro, newest).measured for repro in repros)
        lines = set(map(line_of, known.measured))
        rows += [
            (f"Repros that run on Ray {newest}, the newest measured", ran),
            (f"Ray releases measured, {known.measured[0]} to {newest}", len(known.measured)),
            ("Minor lines that those cover", len(lines)),
        ]
    return _table(("The corpus", "Count"), rows)


def _actual(repro: Repro, signature: Signature, known: Versions) -> Iterator[str]:
    measured = known.measurements.of(repro)
    real = measured.tracebacks.get(signature.key) if measured else None
    if real is None:
        yield _paragraph(f"**Result.** {_plain(signature.describe())}.")
        return
    if repro.is_silent(signature):
        start = max((n for n, x in enumerate(real.lines) if x.startswith("Assertion")), default=-1)
        lead, lines = "RLlib raises nothing. The repro's own check says", real.lines[start:]
    else:
        lead, lines = "The traceback ends", real.lines[-_TRACEBACK_LINES:]
    yield f"**Result.** {lead} (in {real.environment}):"
    yield "\n".join(["````text", *(line.rstrip() for line in lines), "````"])


def _defect(repro: Repro, signature: Signature, known: Versions) -> Iterator[str]:
    newest, told = known.measured[-1], description.read(repro)
    measured = known.measurements.of(repro)
    name = next(n for n in known.measurements.releases[newest] if measured and n in measured.runs)
    facts = known.measurements.environments[name]
    place = [
        f"{key.capitalize()} {facts[key]}" for key in ("ray", "python", "torch") if key in facts
    ]
    file = f"repros/{repro.topic}/{repro.path.name}"
    yield f"## {repro.slug}"
    yield _paragraph(f"**Title.** [RLlib] {_plain(repro.title)}")
    for label, part in (("What happens", told.symptom), ("Cause", told.cause)):
        yield _paragraph(f"**{label}:** {_plain(part)}")
    yield from _actual(repro, signature, known)
    yield _paragraph(f"**Workaround:** {_plain(told.fix)}")
    yield _paragraph(f"**Versions.** Seen with {', '.join(place)}. {_plain(known.summary(repro))}")
    yield _paragraph(
        f"**Script.** [`{file}`](../{file}). In that environment, `python {repro.path.name} bug` "
        f"fails and `python {repro.path.name} fixed` passes."
    )
    yield "**Reports.**"
    yield "\n".join(
        f"- <{source}>" if re.fullmatch(r"https?://\S+", source) else f"- {_plain(source)}"
        for source in repro.header.sources
    )


def defects(repros: Sequence[Repro], known: Versions) -> str:
    note = f"<!-- Written by `{COMMAND}` from repros/ and measurements/. -->"
    if not known.measured:
        return f"# Open defects\n\n{note}\n\nNo Ray release has been measured.\n"
    newest = known.measured[-1]
    present = []
    for repro in repros:
        standing = known.standing(repro, newest)
        if repro.header.kind == "defect" and standing.measured and standing.signature:
            present.append((Finding.of(repro, standing.signature), standing.signature))
    present.sort(key=lambda pair: pair[0].order)
    rows = [
        (
            f"[{f.repro.slug}](#{f.repro.slug})",
            _plain(f.repro.title),
            f.repro.header.stack,
            "silent" if f.silent else signature.raises or "hang",
        )
        for f, signature in present
    ]
    blocks = [
        f"# Defects still present in Ray {newest}",
        note,
        _paragraph(
            f"Ray {newest} is the newest release measured. Of the corpus's upstream defects, "
            f"{len(present)} reproduce on it, {sum(f.silent for f, _ in present)} of them "
            "silently. Each section holds what an upstream issue asks for, and its script runs "
            "alone. Where one of the reports is an open Ray issue, add to that one."
        ),
        _table(("Repro", "Defect", "API stack", "Shows as"), rows),
    ]
    for finding, signature in present:
        blocks += _defect(finding.repro, signature, known)
    return "\n\n".join(blocks) + "\n"


def generated(root: Path) -> dict[Path, str]:
    repros, known = catalog.select(), Versions()
    table = f"\n{figures(repros, known)}\n"
    readme, found = _FIGURES.subn(lambda _: table, storage.read_source(root / "README.md"))
    if not found:
        raise InputError("README.md has no `<!-- corpus -->` ... `<!-- /corpus -->` markers.")
    return {root / "README.md": readme, root / "docs" / "defects.md": defects(repros, known)}


def main(arguments: Sequence[str] | None = None) -> Status:
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a page is out of date")
    only_check = parser.parse_args(arguments).check
    try:
        wanted = generated(paths.project())
    except InputError as error:
        console.say(f"error: {error}")
        return Status.BAD_INPUT
    stale = [p for p, text in wanted.items() if not p.is_file() or storage.read_source(p) != text]
    for path in stale:
        if only_check:
            console.show(f"{paths.shown(path)} is out of date. Run `{COMMAND}`.")
        else:
            storage.write(path, wanted[path])
            console.show(f"Wrote {paths.shown(path)}.")
    return Status.UNEXPECTED if stale and only_check else Status.OK


if __name__ == "__main__":
    sys.exit(main())
