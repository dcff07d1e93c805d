"""Which cases run which statements of RLlib, as it is committed in `measurements/coverage.json`."""

import ast
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from rllib_repros import paths, storage
from rllib_repros.edits import functions
from rllib_repros.laws import new_stack
from rllib_repros.laws.cases import Case
from rllib_repros.results.law_reports import LawReport
from rllib_repros.results.traces import Traces


class Share(NamedTuple):
    """Statements of the new stack in one of RLlib's folders."""

    run: int
    all: int


class Coverage(msgspec.Struct, frozen=True):
    """`cases` has the seconds of each. `sets` are sets of them: bit N is the Nth, in hexadecimal.

    `functions` is by `FILE:NAME`, and gives the number of a set for each statement's first line.
    """

    schema: Literal[1]
    ray: str
    folders: dict[str, Share]
    cases: dict[str, float]
    sets: list[str]
    functions: dict[str, dict[int, int]]

    def _members(self, numbers: Iterable[int]) -> set[str]:
        bits = 0
        for number in set(numbers):
            bits |= int(self.sets[number], 16)
        return {case for position, case in enumerate(self.cases) if bits >> position & 1}

    def knows(self, case: Case) -> bool:
        return case.id in self.cases or case.unsupported({"ray": self.ray}) is not None

    def cases_in(self, file: str, function: str) -> set[str]:
        return self._members(self.functions.get(f"{file}:{function}", {}).values())

    def cases_at(self, file: str, function: str, line: int) -> set[str]:
        lines = self.functions.get(f"{file}:{function}", {})
        return self._members([lines[line]] if line in lines else [])

    def cases_in_file(self, file: str) -> set[str]:
        keys = [key for key in self.functions if key.startswith(f"{file}:")]
        return self._members(number for key in keys for number in self.functions[key].values())


def _path() -> Path:
    return paths.laws().parent / "measurements" / "coverage.json"


def load() -> Coverage | None:
    return storage.read_measurement(_path(), Coverage)


def _folders(rllib: Path, traces: Traces) -> dict[str, Share]:
    run: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for file in new_stack.files_in(rllib):
        lines, folder = traces.of_file(file), new_stack.folder_of(file)
        for _, function in new_stack.functions_in(ast.parse((rllib / file).read_bytes())):
            for statement in new_stack.statements_in(function):
                total[folder] += 1
                run[folder] += functions.has_run(statement, lines)
    return {folder: Share(run[folder], total[folder]) for folder in sorted(total)}


def _cases_by_line(file: str, cases: Iterable[str], traces: Traces) -> dict[int, int]:
    bits: dict[int, int] = {}
    for position, case in enumerate(cases):
        for line in traces.by_name[case].get(file, ()):
            bits[line] = bits.get(line, 0) | 1 << position
    return bits


def of_run(report: LawReport, traces: Traces, rllib: Path, ray: str) -> Coverage:
    cases = {each.case: each.seconds for each in report.cases if each.case in traces.by_name}
    files = {file for lines in traces.by_name.values() for file in lines}
    sets: dict[int, int] = {}
    by_function: dict[str, dict[int, int]] = {}
    for file in sorted(files):
        by_line = _cases_by_line(file, cases, traces)
        for name, nodes in functions.by_name(ast.parse((rllib / file).read_bytes())).items():
            for statement in (each for node in nodes for each in functions.statements_in(node)):
                bits = 0
                for line in functions.own_lines(statement):
                    bits |= by_line.get(line, 0)
                if bits:
                    lines = by_function.setdefault(f"{file}:{name}", {})
                    lines[statement.lineno] = sets.setdefault(bits, len(sets))
    spelled = [f"{bits:x}" for bits in sets]
    return Coverage(1, ray, _folders(rllib, traces), cases, spelled, by_function)


def record(coverage: Coverage) -> None:
    text = msgspec.json.encode(coverage).replace(b'},"', b'},\n"').replace(b'","', b'",\n"')
    storage.write(_path(), text + b"\n")
