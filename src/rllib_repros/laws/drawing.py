"""Draw mutants at random from the new stack's code, so that nobody chooses the faults."""

import ast
import random
from dataclasses import dataclass
from pathlib import Path

from rllib_repros.edits import locating
from rllib_repros.edits.functions import FunctionNode
from rllib_repros.edits.locating import SourceFile
from rllib_repros.laws import mutation_rules, new_stack
from rllib_repros.laws.mutation_rules import Slip
from rllib_repros.run.lane import Mutation


@dataclass(frozen=True)
class Drawn:
    source: SourceFile
    function_name: str
    function: FunctionNode
    statement: ast.stmt
    slip: Slip

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.slip.node.lineno}"

    @property
    def change(self) -> str:
        if self.slip.kind == "statement":
            return f"drop `{ast.unparse(self.slip.node)}`"
        return f"`{ast.unparse(self.slip.node)}` becomes `{self.slip.text}`"

    @property
    def mutation(self) -> Mutation:
        """Every other line keeps its number."""
        text, node = self.source.text, self.slip.node
        start, end = self.source.span(node)
        breaks = "\n" * text.count("\n", start, end)
        new = (
            f"({self.slip.text}{breaks})" if isinstance(node, ast.expr) else self.slip.text + breaks
        )
        dotted = self.source.name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        first_line = locating.first_line(self.function)
        return Mutation(f"ray.rllib.{dotted}", text[:start] + new + text[end:], first_line)

    @property
    def is_valid(self) -> bool:
        try:
            compile(self.mutation.text, self.source.name, "exec", dont_inherit=True)
        except SyntaxError:
            return False
        return True


def draw(rllib: Path, count: int, seed: int) -> list[Drawn]:
    """Each statement that can slip is as likely as any other, and then each kind of its slips."""
    statements = []
    for file in new_stack.files_in(rllib):
        source = SourceFile(file, (rllib / file).read_text(encoding="utf-8"))
        for name, function in new_stack.functions_in(source.tree):
            for statement in new_stack.statements_in(function):
                statements.append((source, name, function, statement))
    chance = random.Random(seed)
    chance.shuffle(statements)
    found: list[Drawn] = []
    for source, name, function, statement in statements:
        if len(found) == count:
            break
        if slips := mutation_rules.slips(statement, function):
            kind = chance.choice(sorted({slip.kind for slip in slips}))
            slip = chance.choice([each for each in slips if each.kind == kind])
            drawn = Drawn(source, name, function, statement, slip)
            if drawn.is_valid:
                found.append(drawn)
    return found
