"""Measure the corpus on every minor line of Ray, and on the patches where an outcome changes."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from packaging.version import Version

from rllib_repros.corpus import conditions
from rllib_repros.corpus.repro import Repro
from rllib_repros.envs.cells import Cell
from rllib_repros.envs.matrix_file import Entry, Matrix
from rllib_repros.errors import SetupError
from rllib_repros.results.measurements import Measured, Measurements, Run, Traceback, line_of
from rllib_repros.results.reports import Report, Result
from rllib_repros.run import plan, threads
from rllib_repros.upstream import releases, search, temporary_envs

_ALWAYS_RECORDED = ("python", "device", "ray", "torch", "gym", "gymnasium", "numpy")
_TRACEBACK_LINES = 80
_SCRUBBED = (
    (re.compile(r"[^\s\"'(]*/site-packages/"), "site-packages/"),
    (re.compile(r"[^\s\"'(]*/overlays/\w+/"), "site-packages/"),
    (re.compile(r"[^\s\"'(]*/lib/(python3\.\d+/)"), r"\1"),
    (re.compile(r"[^\s\"'(]*/rr-\w+/(?:site/_repro_probe/)?"), "/tmp/"),
)


def last_patches(numbers: Iterable[str]) -> list[str]:
    return list({line_of(number): number for number in numbers}.values())


def scrub(text: str, repro: Repro) -> tuple[str, ...]:
    """A traceback without the folders of the machine that it was taken on."""
    text = re.sub(rf'/[^"\n]*/(?={re.escape(repro.path.name)})', "", text)
    for pattern, replacement in _SCRUBBED:
        text = pattern.sub(replacement, text)
    lines = [line[:1000] for line in text.rstrip().splitlines() if line.strip(" ^~") or not line]
    if len(lines) > _TRACEBACK_LINES:
        lines[10 : 11 - _TRACEBACK_LINES] = ["  ..."]
    return tuple(lines)


@dataclass
class Sweep:
    repros: Sequence[Repro]
    matrix: Matrix
    bench: temporary_envs.TemporaryEnvs
    store: Measurements
    say: Callable[[str], None]
    # What could not be measured in this run, by environment.
    failed: dict[str, str] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def _measured(self, repro: Repro) -> Measured:
        old = self.store.of(repro)
        if old and old.is_current(repro):
            return old
        new = Measured(repro.code_digest, repro.signature_digest)
        if old and old.code == new.code:
            # Only the signatures changed, which can neither undo a pass nor a match that stays.
            keys = {signature.key for signature in repro.header.failure}
            new.runs = {
                name: run
                for name, run in old.runs.items()
                if run.fixed == "passed" and (run.bug == "passed" or run.signature in keys)
            }
            new.tracebacks = {key: text for key, text in old.tracebacks.items() if key in keys}
        self.store.save(repro, new)
        return new

    def _prune(self) -> None:
        for repro in self.repros:
            measured, known = self._measured(repro), self.store.environments
            runs = measured.runs.items()
            kept = {
                n: r for n, r in runs if conditions.holds(repro.header.applies, known.get(n, {}))
            }
            if kept != measured.runs:
                measured.runs = kept
                self.store.save(repro, measured)

    def _is_due(self, repro: Repro, name: str, facts: conditions.Facts) -> bool:
        applies = {k: v for k, v in repro.header.applies.items() if k in facts}
        run = self._measured(repro).runs.get(name)
        settled = run and run.bug in ("reproduced", "passed") and run.fixed == "passed"
        return conditions.holds(applies, facts) and (self.bench.options.fresh or not settled)

    def _keep_traceback(self, repro: Repro, name: str, bug: Result) -> None:
        tracebacks = self._measured(repro).tracebacks
        preferred = bug.signature not in tracebacks or name == repro.reported("ray")
        if bug.signature and bug.traceback and preferred:
            tracebacks[bug.signature] = Traceback(name, scrub(bug.traceback, repro))

    def _record(self, name: str, cell: Cell, report: Report, repros: Sequence[Repro]) -> None:
        results = {(result.repro, result.variant): result for result in report.results}
        named = set(_ALWAYS_RECORDED)
        for repro in repros:
            bug, fixed = results[repro.slug, "bug"], results[repro.slug, "fixed"]
            if not (bug.measured and fixed.measured):
                continue
            header = repro.header
            named.update(header.applies, *(signature.when for signature in header.failure))
            facts = {key: cell.facts[key] for key in sorted(named) if key in cell.facts}
            self.store.environments[name] = self.store.environments.get(name, {}) | facts
            measured = self._measured(repro)
            measured.runs[name] = Run(bug.outcome, fixed.outcome, bug.signature)
            self._keep_traceback(repro, name, bug)
            self.store.save(repro, measured)
        self.store.broken.pop(name, None)
        if causes := [r.detail for r in report.results if r.outcome == "setup-error"]:
            self._give_up(name, causes[0])
        self.store.save_index()

    def _give_up(self, name: str, cause: str) -> None:
        self.failed[name] = cause
        if name not in self.store.environments:
            self.store.broken[name] = cause
            self.store.save_index()

    def _measure(self, name: str, repros: Sequence[Repro]) -> str:
        entry = next((entry for entry in self.matrix.entries if self._name(entry) == name), None)
        try:
            if entry:
                cell = self.matrix.cell(entry)
            else:
                cell = releases.cell_for(self.matrix, Entry(f"ray{name}", name))
            report = self.bench.run(plan.tasks(repros, [cell]))
        except SetupError as error:
            with self._lock:
                self._give_up(name, str(error).partition("\n")[0])
            return self.failed[name]
        with self._lock:
            self._record(name, cell, report, repros)
        ran = [result for result in report.results if result.measured]
        surprises = sum(not result.as_expected for result in ran)
        return self.failed.get(name) or f"{len(ran)} variants, {surprises} unexpected"

    def _run(self, work: dict[str, list[Repro]]) -> None:
        names = [name for name, repros in work.items() if repros]
        done = threads.map_in_threads(self.bench.jobs, lambda n: self._measure(n, work[n]), names)
        for count, (name, summary) in enumerate(done, 1):
            self.say(f"[{count}/{len(names)}] {name}: {summary}")

    def _run_releases(self, work: dict[str, list[Repro]]) -> None:
        """In order, since neighbours share a Torch that would else be dropped and fetched again."""
        self._run({number: work[number] for number in sorted(work, key=Version, reverse=True)})

    def _name(self, entry: Entry) -> str:
        """A cell that is just a release's own environment goes by the release."""
        return entry.ray if entry == Entry(entry.id, entry.ray) else entry.id

    def cells(self, entries: Sequence[Entry]) -> None:
        self._prune()
        facts = {self._name(entry): self.matrix.cell(entry).facts for entry in entries}
        self._run({n: [r for r in self.repros if self._is_due(r, n, facts[n])] for n in facts})

    def lines(self, numbers: Sequence[str]) -> None:
        self._prune()
        work = {}
        for number in numbers:
            facts = {"ray": number, "device": "cpu", **self.store.environments.get(number, {})}
            work[number] = [repro for repro in self.repros if self._is_due(repro, number, facts)]
        self._run_releases(work)

    def _edges_of(self, repro: Repro, numbers: Sequence[str]) -> list[str]:
        """The releases that would test the header's claims, and then those in disputed gaps."""
        runs = self._measured(repro).runs
        seen: dict[str, Run | None] = {}
        for number in numbers:
            if found := [
                runs[name] for name in self.store.releases.get(number, ()) if name in runs
            ]:
                seen[number] = found[0]
        if not seen:
            return []
        measured = list(seen)
        seen = dict.fromkeys([*self.store.broken, *self.failed]) | seen
        applies = {"ray": repro.header.applies.get("ray", "")}
        usable = [number for number in numbers if conditions.holds(applies, {"ray": number})]
        span = [n for n in usable if Version(measured[0]) <= Version(n) <= Version(measured[-1])]
        hinted = [number for number in search.hints(repro, "ray", usable) if number not in seen]
        return hinted or search.next_look(span, seen)

    def edges(self, numbers: Sequence[str]) -> None:
        tried: set[tuple[str, str]] = set()
        while True:
            work = defaultdict(list)
            for repro in self.repros:
                for number in self._edges_of(repro, numbers):
                    if (repro.slug, number) not in tried:
                        tried.add((repro.slug, number))
                        work[number].append(repro)
            if not work:
                return
            self._run_releases(work)
