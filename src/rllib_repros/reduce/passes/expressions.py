"""Remove keywords, the items of dicts and lists, and decorators."""

import ast

from rllib_repros.reduce import trees
from rllib_repros.reduce.passes import env, small
from rllib_repros.reduce.search import Search

# A shorter statement takes one line, with or without its parts.
_MIN_CHARACTERS = 80


def apply(search: Search) -> None:
    tree = ast.parse(search.source)
    kept = small.for_speed(tree) | env.in_stub(tree)
    parts: list[ast.AST] = []
    for statement in (each for block in trees.blocks(tree) for each in block):
        parts += getattr(statement, "decorator_list", ())
        if hasattr(statement, "body") or len(ast.unparse(statement)) < _MIN_CHARACTERS:
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Dict):
                parts += node.values
            elif isinstance(node, ast.List):
                parts += node.elts[1:]
            elif isinstance(node, ast.keyword):
                parts.append(node)
    parts = [part for part in parts if kept.isdisjoint(ast.walk(part))]
    search.remove_most(tree, parts)
