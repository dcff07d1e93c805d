"""Sort a watch's unexpected results into changes, and word the header edit that accepts each."""

import difflib
import json
import re
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from packaging.version import Version

from rllib_repros.corpus import conditions
from rllib_repros.corpus.conditions import Facts
from rllib_repros.corpus.repro import Repro
from rllib_repros.results import verdict
from rllib_repros.results.reports import Report, Result
from rllib_repros.upstream.newest import Channel

Kind = Literal[
    "regression", "fixed upstream", "error changed", "our fix broken", "flaky", "environment broken"
]

WATCHED = ("ray", "torch", "gymnasium", "numpy")

_FAILURE = re.compile(r"^# \[\[tool\.repro\.failure\]\].*\n(?:#(?! \[| ///).*\n)*", re.M)


class Change(msgspec.Struct, frozen=True):
    """`repro` is None for a broken environment. `responsible` is a package, or `python`."""

    kind: Kind
    repro: Annotated[str, msgspec.Meta(max_length=120)] | None
    variant: str | None = None
    expected: str = ""
    happened: str = ""
    traceback: str = ""
    responsible: str | None = None
    blame: str = ""
    header_edit: str = ""
    script: str = ""


class Move(msgspec.Struct, frozen=True):
    package: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        return f"{self.package} {self.old or '(none)'} -> {self.new or '(none)'}"


class WatchReport(Report, frozen=True, kw_only=True):
    channel: Channel
    as_of: str | None = None
    moved: tuple[Move, ...] = ()
    changes: tuple[Change, ...] = ()


def moves(old: Mapping[str, str], new: Mapping[str, str]) -> list[Move]:
    """What differs, the likeliest causes first."""
    names = dict.fromkeys([*WATCHED, *sorted({*old, *new})])
    return [Move(n, old.get(n), new.get(n)) for n in names if old.get(n) != new.get(n)]


def classify(result: Result, should_fail: bool) -> Kind | None:
    if result.as_expected:
        return None
    if result.outcome == "setup-error":
        return "environment broken"
    if result.flaky:
        return "flaky"
    if result.variant == "fixed":
        return "our fix broken"
    if result.outcome == "passed":
        return "fixed upstream"
    return "error changed" if should_fail else "regression"


def _when_line(condition: Mapping[str, str]) -> str:
    pairs = ", ".join(f"{name} = {json.dumps(wanted)}" for name, wanted in condition.items())
    return f"# when = {{ {pairs} }}\n"


def _new_signature(repro: Repro, result: Result, when: Mapping[str, str]) -> str:
    known = next((s for s in repro.header.failure if s.key == result.signature), None)
    if known:
        fields = msgspec.structs.asdict(known) | {"when": None}
    elif result.error:
        # Numbers are where one run's message differs from the next.
        words = re.split(r"0x\w+|\d+", result.error.message.partition("\n")[0][:80])
        match = r"\w+".join(re.escape(part).replace("\\ ", " ") for part in words) or "^$"
        fields = {"raises": result.error.type, "match": match}
    else:
        return ""
    lines = "".join(f"# {key} = {json.dumps(value)}\n" for key, value in fields.items() if value)
    return f"#\n# [[tool.repro.failure]]\n{_when_line(when)}{lines}"


def accepting(repro: Repro, result: Result, facts: Facts, package: str) -> str:
    """The file with a header that expects this result from this release of `package` on."""
    number = Version(facts[package]).base_version
    active = verdict.expected(repro.header, "bug", facts)
    signatures = iter(repro.header.failure)

    def end_here(block: re.Match[str]) -> str:
        signature = next(signatures)
        if signature not in active:
            return block[0]
        bound = ",".join(filter(None, [signature.when.get(package), f"<{number}"]))
        title, *rest = block[0].splitlines(keepends=True)
        kept = [line for line in rest if not re.match(r"# when\b", line)]
        return "".join([title, _when_line({**signature.when, package: bound}), *kept])

    source = _FAILURE.sub(end_here, repro.source)
    if result.outcome == "passed":
        return source
    added = _new_signature(repro, result, {package: f">={number}"})
    return re.sub(r"^# ///[ \t]*$", lambda end: added + end[0], source, count=1, flags=re.M)


def header_edit(repro: Repro, result: Result, facts: Facts, package: str) -> str:
    """A diff for `git apply`. A timeout or a crash has no signature, and so no edit."""
    if result.outcome in ("timeout", "crashed") or conditions.unmet({package: ""}, facts):
        return ""
    texts = (repro.source, accepting(repro, result, facts, package))
    old, new = (text.splitlines(keepends=True) for text in texts)
    name = f"repros/{repro.topic}/{repro.path.name}"
    return "".join(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}"))
