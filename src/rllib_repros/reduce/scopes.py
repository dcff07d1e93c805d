"""Tell the names that belong to a function or a comprehension from those of the module."""

import ast
from collections.abc import Iterator

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield it and what is in it, but nothing inside a further scope."""
    yield node
    if not isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
        for child in ast.iter_child_nodes(node):
            yield from _own_nodes(child)


def _bound(parts: list[ast.AST]) -> set[str]:
    nodes = [node for part in parts for node in _own_nodes(part)]
    names = {
        each.id for each in nodes if isinstance(each, ast.Name) and type(each.ctx) is ast.Store
    }
    return names - {name for each in nodes if isinstance(each, ast.Global) for name in each.names}


def local_names(tree: ast.Module) -> set[ast.AST]:
    """Return each `Name` that hides whatever the module has under the same name."""
    found: set[ast.AST] = set()
    for scope in ast.walk(tree):
        inside: list[ast.AST]
        if isinstance(scope, _FUNCTIONS):
            inside = [*scope.body] if isinstance(scope.body, list) else [scope.body]
            names = _bound(inside)
            names.update(each.arg for each in ast.walk(scope.args) if isinstance(each, ast.arg))
        elif isinstance(scope, _COMPREHENSIONS):
            inside, names = [scope], _bound([each.target for each in scope.generators])
        else:
            continue
        nodes = (node for part in inside for node in ast.walk(part))
        found.update(node for node in nodes if getattr(node, "id", None) in names)
    return found
