"""Recognise code that is prepared for a Ray that lacks a name."""

import ast
from typing import get_args

from rllib_repros.api import marks
from rllib_repros.scan.read.facts import Form
from rllib_repros.scan.read.ray_types import RayTypes
from rllib_repros.scan.read.values import (
    Call,
    Episode,
    Imported,
    Instance,
    Member,
    ReleaseFact,
    Value,
    text_of,
)

Forms = frozenset[Form]

NO_FORM: Forms = frozenset()
EVERY_FORM: Forms = frozenset(get_args(Form))

_CAUGHT_BY: dict[str, Forms] = {
    "ImportError": frozenset(["import"]),
    "ModuleNotFoundError": frozenset(["import"]),
    "AttributeError": frozenset(["member", "attribute"]),
    "KeyError": frozenset(["key"]),
    "TypeError": frozenset(["keyword"]),
}
_INSPECTS = {"dir", "getattr", "getfullargspec", "hasattr", "signature"}
_LOOKS_UP_PACKAGE = {"find_spec", "get_distribution", "version"}


def asks_for_release(call: Call, types: RayTypes) -> bool:
    """Whether a call looks up Ray's version, or looks into one of Ray's objects."""
    first = call.argument(0)
    if call.word in _LOOKS_UP_PACKAGE:
        return (text_of(first) or "").partition(".")[0] == "ray"
    if call.word not in _INSPECTS:
        return False
    if isinstance(first, Imported):
        return first.name.partition(".")[0] == "ray"
    name = text_of(call.argument(1)) or ""
    if isinstance(first, Instance):
        is_rays = not name or types.history.last_working(f"{first.cls}.{name}")
        return bool(first.cls and is_rays)
    if isinstance(first, Member | Episode):
        return True
    return name.isidentifier() and types.any_config_has(name)


def of_test(test: Value) -> Forms:
    """Code that asks which Ray it has is trusted to use only names that this Ray has."""
    return EVERY_FORM if isinstance(test, ReleaseFact) else NO_FORM


def _caught_by(errors: list[ast.expr]) -> Forms:
    forms = NO_FORM
    for error in errors:
        for each in error.elts if isinstance(error, ast.Tuple) else [error]:
            forms |= _CAUGHT_BY.get(marks.last_name(each), NO_FORM)
    return forms


def gives_up(block: list[ast.stmt]) -> bool:
    last = block[-1]
    is_exit = isinstance(last, ast.Expr) and marks.last_name(last.value) in ("exit", "quit")
    return is_exit or isinstance(last, ast.Raise)


def of_try(node: ast.Try | ast.TryStar) -> Forms:
    forms = NO_FORM
    only_imports = all(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body)
    for handler in node.handlers:
        if gives_up(handler.body):
            continue
        if only_imports:
            forms |= {"import"}
        forms |= _caught_by([handler.type] if handler.type else [])
    return forms


def only_tells(node: ast.Try | ast.TryStar) -> bool:
    """Whether the handlers bind nothing and do not leave, so that the code just goes on."""
    statements = [each for handler in node.handlers for each in handler.body]
    return all(isinstance(each, ast.Expr | ast.Pass) for each in statements)


def of_with(node: ast.With) -> Forms:
    forms = NO_FORM
    for item in node.items:
        manager = item.context_expr
        if isinstance(manager, ast.Call) and marks.last_name(manager) in ("suppress", "raises"):
            forms |= _caught_by(manager.args)
    return forms
