"""Remove statements, the outer ones first."""

import ast

from rllib_repros.reduce.passes import env
from rllib_repros.reduce.search import Search


def _at_depth(tree: ast.Module, depth: int) -> list[ast.stmt]:
    level = [each for each in tree.body if not env.is_stub(each)]
    for _ in range(depth):
        parts = [part for each in level for part in [each, *getattr(each, "handlers", ())]]
        names = ("body", "orelse", "finalbody")
        level = [inner for part in parts for name in names for inner in getattr(part, name, ())]
    return level


def apply(search: Search) -> None:
    depth = 0
    while level := _at_depth(tree := ast.parse(search.source), depth):
        # A later statement may need an earlier one, and never the other way round.
        search.remove_most(tree, level[::-1])
        depth += 1
