"""The change from `bug()` to `fixed()`, which is the lesson of a repro."""

import ast
import difflib
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

from rllib_repros.corpus import outline
from rllib_repros.corpus.headers import VARIANTS, Variant
from rllib_repros.corpus.repro import Repro

_CONTEXT = 4
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Line:
    """`@` marks unchanged lines that are left out."""

    mark: Literal[" ", "-", "+", "@"]
    text: str

    def __str__(self) -> str:
        return "      ..." if self.mark == "@" else f"{self.mark} {self.text}".rstrip()


def _separated(blocks: Iterable[list[_Item]], gap: _Item) -> list[_Item]:
    """Join blocks of lines, with `gap` between each two."""
    lines: list[_Item] = []
    for block in blocks:
        if lines:
            lines.append(gap)
        lines += block
    return lines


def _source(repro: Repro, node: ast.stmt) -> list[str]:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return repro.source.split("\n")[first - 1 : node.end_lineno]


def _body(repro: Repro, function: ast.FunctionDef) -> list[str]:
    lines = repro.source.split("\n")
    first = function.body[0].lineno - 1
    while lines[first - 1].lstrip().startswith("#") and first > function.lineno:
        first -= 1
    return textwrap.dedent("\n".join(lines[first : function.end_lineno])).split("\n")


def _preamble(repro: Repro, variant: Variant, other: Variant) -> list[str]:
    """The variant's pins, and the definitions that only it uses."""
    pins = repro.pins(variant)
    blocks = [[f"# requires {pin}" for pin in pins]] if pins else []
    shared = {outline.definitions(repro).get(variant), *outline.reached(repro, other)}
    blocks += (_source(repro, n) for n in outline.reached(repro, variant) if n not in shared)
    return _separated(blocks, "")


def _bodies(repro: Repro) -> tuple[list[str], list[str]]:
    bug, fixed = map(outline.definitions(repro).get, VARIANTS)
    if not (isinstance(bug, ast.FunctionDef) and isinstance(fixed, ast.FunctionDef)):
        return [], []
    part = _body if ast.dump(bug.args) == ast.dump(fixed.args) else _source
    return part(repro, bug), part(repro, fixed)


def _compared(before: list[str], after: list[str]) -> list[Line]:
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    lines: list[Line] = []
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        if lines:
            lines.append(Line("@", ""))
        for tag, start, end, new_start, new_end in group:
            lines += (Line(" " if tag == "equal" else "-", text) for text in before[start:end])
            if tag != "equal":
                lines += (Line("+", text) for text in after[new_start:new_end])
    return lines


def _calls(variant: ast.stmt, function: ast.FunctionDef) -> list[ast.Call]:
    calls = [node for node in ast.walk(variant) if isinstance(node, ast.Call)]
    return [call for call in calls if ast.unparse(call.func) == function.name]


def _passed(calls: list[ast.Call], function: ast.FunctionDef) -> set[tuple[str, str]]:
    """Return the parameters that these calls give a function, each with its argument's code.

    An argument that is itself a call, as in `train(PPOConfig().training(...))`, needs no context.
    """
    names = [argument.arg for argument in function.args.args]
    found: set[tuple[str, str]] = set()
    for call in calls:
        given = [
            *zip(names, call.args, strict=False),
            *((keyword.arg, keyword.value) for keyword in call.keywords),
        ]
        for name, value in given:
            if name and not isinstance(value, ast.Call):
                found.add((name, ast.unparse(value)))
    return found


def _uses(function: ast.FunctionDef, names: set[str]) -> set[int]:
    """The numbers of the lines that use these names, and of all that an `if` on them guards.

    An `assert` is the repro's own check, and so nothing that a user would change.
    """
    numbers: set[int] = set()
    checks: set[int] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and node.id in names:
            numbers.add(node.lineno)
        elif isinstance(node, ast.If):
            tested = {part.id for part in ast.walk(node.test) if isinstance(part, ast.Name)}
            if tested & names:
                numbers.update(_line_numbers(node))
        elif isinstance(node, ast.Assert):
            checks.update(_line_numbers(node))
    return numbers - checks


def _line_numbers(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _differing_parameters(repro: Repro, function: ast.FunctionDef) -> set[str]:
    """Return the parameters for which both variants call a function, but with other arguments."""
    bug, fixed = map(outline.definitions(repro).get, VARIANTS)
    if not (bug and fixed):
        return set()
    bug_calls, fixed_calls = _calls(bug, function), _calls(fixed, function)
    if not (bug_calls and fixed_calls):
        return set()
    return {name for name, _ in _passed(bug_calls, function) ^ _passed(fixed_calls, function)}


def _shared_lines(repro: Repro) -> list[Line]:
    """Return the shared lines that use an argument in which the variants differ."""
    source, lines = repro.source.split("\n"), list[Line]()
    for function in repro.tree.body:
        if not isinstance(function, ast.FunctionDef):
            continue
        if numbers := _uses(function, _differing_parameters(repro, function)):
            last = function.lineno
            for number in sorted({last, *numbers}):
                if number > last + 1:
                    lines.append(Line("@", ""))
                lines.append(Line(" ", source[number - 1]))
                last = number
    return lines


def lesson(repro: Repro) -> list[Line]:
    """What each variant alone defines, where shared code uses what they pass, then their bodies."""
    own = _compared(_preamble(repro, "bug", "fixed"), _preamble(repro, "fixed", "bug"))
    parts = filter(None, (own, _shared_lines(repro), _compared(*_bodies(repro))))
    return _separated(parts, Line(" ", ""))
