"""The code that the laws are measured on: the new API stack, less logging, checks and old names."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from rllib_repros.edits import functions
from rllib_repros.edits.functions import FunctionNode

_FILES = re.compile(
    r"algorithms/(?:algorithm|algorithm_config|utils|\w+/.+)\.py"
    r"|(?:callbacks|core|env|offline|connectors)/.+"
    r"|execution/(?:rollout_ops|segment_tree)\.py|policy/sample_batch\.py"
    r"|utils/(?:actor_manager|checkpoints|filter|minibatch_utils|numpy|torch_utils)\.py"
    r"|utils/(?:metrics|postprocessing|runners|schedules|spaces)/.+"
    r"|utils/replay_buffers/(?:\w*episode\w*|utils)\.py"
)
_OTHER_FILES = re.compile(
    r"\b(?:tests?|testing|tf|examples)/|_policy\.py|_model\.py|(?:\b|_)tf[_.]|/vtrace_torch\.py"
    r"|connectors/(?:action|agent)/|connectors/(?:connector|registry|util)\.py"
    r"|offline/(?!offline_(?!evaluator|evaluation_utils))|env/(?:base|remote_base|vector)_env"
    r"|metrics/(?:learner_info|legacy_stats|ray_metrics|window_stat)|dreamerv3/utils/(?:debug|summ)"
)
_OTHER_DECORATORS = re.compile(r"^(?:OldAPIStack|Deprecated|abc\.abstractmethod|abstractmethod)")
_OTHER_FUNCTIONS = re.compile(r"validate|deprecat|old_api|legacy|^_?check_|^__(?:repr|str)__$")
_SAYS_ONLY = re.compile(
    r"(?:logger|logging|warnings)\.|(?:print|deprecation_warning|self\._value_error|record_\w+)\("
    r"|(?:self\.)?_metrics_\w+[. ]|\w*msg\w* \+?="
)
_ON_NEW_STACK = re.compile(r"(not )?[\w.]*enable_(?:rl_module_and_learner|env_runner_and_conn\w+)")
_TENSORFLOW = re.compile(r"^(?:tf1? and |[\w.]*framework\w* (?:==|in) .{0,2}tf)|\btf\.is_tensor")


def has_file(file: str) -> bool:
    return bool(_FILES.fullmatch(file)) and not _OTHER_FILES.search(file)


def files_in(rllib: Path) -> list[str]:
    files = (path.relative_to(rllib).as_posix() for path in sorted(rllib.rglob("*.py")))
    return list(filter(has_file, files))


def folder_of(file: str) -> str:
    """Return the folder under which a file is counted, such as `algorithms/ppo`."""
    return "/".join(file.split("/")[:-1][:2])


def _is_marked(node: FunctionNode | ast.ClassDef) -> bool:
    return any(_OTHER_DECORATORS.match(ast.unparse(each)) for each in node.decorator_list)


def functions_in(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, FunctionNode]]:
    for statement in functions.inner_statements(node):
        if isinstance(statement, ast.ClassDef) and not _is_marked(statement):
            yield from functions_in(statement, f"{prefix}{statement.name}.")
        elif isinstance(statement, FunctionNode):
            is_other = _is_marked(statement) or _OTHER_FUNCTIONS.search(statement.name)
            if not is_other:
                yield prefix + statement.name, statement


def _branches(statement: ast.If) -> list[ast.stmt] | None:
    """Return the new stack's branch of a choice between the stacks or the frameworks."""
    test = ast.unparse(statement.test)
    if found := _ON_NEW_STACK.fullmatch(test):
        return statement.orelse if found[1] else statement.body
    if _TENSORFLOW.search(test) or "DEPRECATED_VALUE" in test:
        return statement.orelse
    return None


def _kept(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.Raise | ast.Assert | ast.Import | ast.ImportFrom):
        return []
    chosen = _branches(statement) if isinstance(statement, ast.If) else None
    inner = list(functions.inner_statements(statement)) if chosen is None else chosen
    inside = [each for part in inner for each in _kept(part)]
    if chosen is not None or (inner and not inside):
        return inside
    if not inner and _SAYS_ONLY.match(ast.unparse(statement)):
        return []
    return [statement, *inside] if functions.does_something(statement) else []


def statements_in(function: FunctionNode) -> list[ast.stmt]:
    return [each for statement in function.body for each in _kept(statement)]
