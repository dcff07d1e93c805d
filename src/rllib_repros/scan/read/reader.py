"""Read a file's statements in order, following variables, branches and its own functions."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from rllib_repros.api import coverage, marks
from rllib_repros.scan.project import sites
from rllib_repros.scan.read import guards
from rllib_repros.scan.read.configs import SETTERS
from rllib_repros.scan.read.expressions import Expressions
from rllib_repros.scan.read.facts import Mention, Use
from rllib_repros.scan.read.modules import Modules
from rllib_repros.scan.read.parameters import bind
from rllib_repros.scan.read.recorder import Recorder
from rllib_repros.scan.read.values import (
    Call,
    Constant,
    Dictionary,
    DictItem,
    FilePath,
    Function,
    Imported,
    Instance,
    OwnClass,
    ParsedFlags,
    ReleaseFact,
    TrainResult,
    Value,
    last_word,
    text_of,
)

# A function is read again for each of its first calls. The limits keep the time linear.
MAX_READINGS = 4
MAX_CALL_DEPTH = 12
MAX_IMPORTED_READINGS = 16


def _has_parameters(function: Function) -> bool:
    node = function.node
    return bool(node and (node.args.args or node.args.kwonlyargs or node.args.kwarg))


class Reader(Expressions):
    def __init__(self, file: Path, recorder: Recorder, modules: Modules) -> None:
        super().__init__(file, recorder, modules)
        self._own_file = file
        self._imported_readings = 0
        self._functions: list[Function] = []
        self._returned: list[Value] = []
        self._depth = 0

    def read(self, cells: dict[int, list[ast.stmt]]) -> dict[str, Value]:
        """Read the whole file, and return the names that it defines."""
        for self.cell, statements in cells.items():
            self._block(statements)
        done = 0
        while unread := self._functions[done:]:
            done += len(unread)
            # Callers mostly stand below what they call, and `__init__` above the other methods.
            plain = [function for function in reversed(unread) if not function.owner]
            for function in plain + [function for function in unread if function.owner]:
                if not function.readings:
                    self.recorder.begin_uncalled_function()
                    self._run(function, None)
        for function in self._functions:
            # Another file's call can tell what the parameters are.
            if function.owner or not (function.gives_settings and _has_parameters(function)):
                function.node = None
        self.recorder.configs.finish()
        return dict(self.scope.maps[0])

    @contextmanager
    def _guarded(self, forms: guards.Forms) -> Iterator[None]:
        before = self.recorder.guarded
        self.recorder.guarded |= forms
        yield
        self.recorder.guarded = before

    def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
        name = getattr(node, "name", "")
        self._functions.append(Function(name, node, self.scope, self.file, self.cell))
        return self._functions[-1]

    def _enter_imported(self, function: Function, call: Call) -> Value:
        """Read another file's function with this call's arguments, and leave it as it was."""
        before = function.result, function.readings
        self._imported_readings += 1
        self._run(function, call)
        result, (function.result, function.readings) = function.result, before
        return result

    def enter(self, function: Function, call: Call) -> Value:
        can_read = not function.is_running and self._depth < MAX_CALL_DEPTH
        if function.file != self._own_file:
            has_budget = self._imported_readings < MAX_IMPORTED_READINGS
            if can_read and has_budget and function.node:
                return self._enter_imported(function, call)
        elif can_read and not function.owner and function.readings < MAX_READINGS:
            self._run(function, call)
        elif can_read and function.readings in (0, MAX_READINGS):
            self._run(function, None)
        result = function.result
        return self._joined(result) if isinstance(result, Dictionary) else result

    def _run(self, function: Function, call: Call | None) -> None:
        if (node := function.node) is None:
            return
        outside = self.scope, self.cell, self.owner, self._returned, self.file, self.path
        if function.file != self.file:
            self.file, self.path = function.file, sites.shown(function.file)
        settings_before, had_loaded = self.recorder.configs.count, self.recorder.has_loaded
        self.scope, self.cell = function.scope.new_child(), function.cell
        self.owner, self._returned = function.owner, []
        function.readings += 1
        function.is_running = True
        self._depth += 1
        with self.in_function_body():
            self.scope.update(bind(self, function, node, call))
            if isinstance(node, ast.Lambda):
                self._returned.append(self.value(node.body))
            else:
                self._block(node.body)
        function.result = self._any_of(self._returned)
        if not (
            self._returned or function.owner or (call and self.recorder.passes_algorithm(call))
        ):
            # What it has loaded does not leave it.
            self.recorder.has_loaded = had_loaded
        function.gives_settings |= self.recorder.configs.count > settings_before
        function.gives_settings |= self.recorder.facts.uses_rllib and isinstance(
            function.result, Dictionary
        )
        function.is_running = False
        self._depth -= 1
        self.scope, self.cell, self.owner, self._returned, self.file, self.path = outside

    def _any_of(self, values: Sequence[Value]) -> Value:
        merged = values[0] if values else None
        for value in values[1:]:
            merged = self.types.either(merged, value)
        return merged

    def conditional(self, node: ast.IfExp) -> Value:
        with self._guarded(guards.of_test(self.value(node.test))):
            return self._any_of([self.value(node.body), self.value(node.orelse)])

    def chain(self, node: ast.BoolOp) -> Value:
        values = []
        with self._guarded(guards.NO_FORM):
            for part in node.values:
                values.append(self.value(part))
                self.recorder.guarded |= guards.of_test(values[-1])
        return self._any_of(values)

    def _branch(self, statements: list[ast.stmt]) -> dict[str, Value]:
        """Read a block that may not run, and return what it assigns."""
        outer, self.scope = self.scope, self.scope.new_child()
        self._block(statements)
        assigned, self.scope = dict(self.scope.maps[0]), outer
        return assigned

    def _merge(self, *branches: dict[str, Value], is_by_release: bool = False) -> None:
        """Join what branches assign. A flag may then tell which release this is."""
        for name in {name for branch in branches for name in branch}:
            values = [branch[name] for branch in branches if name in branch]
            if len(values) < len(branches) and name in self.scope:
                values.append(self.scope[name])
            merged = self._any_of(values)
            is_flag = merged is None and any(isinstance(each, Constant) for each in values)
            self.scope[name] = ReleaseFact() if is_by_release and is_flag else merged

    def _block(self, statements: list[ast.stmt]) -> None:
        with self._guarded(guards.NO_FORM):
            for statement in statements:
                self._statement(statement)

    def _if(self, node: ast.If) -> None:
        if isinstance(node.test, ast.Constant) and not node.test.value:
            self._block(node.orelse)
            return
        forms = guards.of_test(self.value(node.test))
        switches_before = self.recorder.configs.stack_switches()
        with self._guarded(forms):
            # What one branch has loaded, the other does not train.
            before = self.recorder.has_loaded
            first = self._branch(node.body)
            after_first, self.recorder.has_loaded = self.recorder.has_loaded, before
            branches = first, self._branch(node.orelse)
            self.recorder.has_loaded |= after_first
        self._merge(*branches, is_by_release=bool(forms))
        if not forms and "__name__" not in ast.dump(node.test):
            self.recorder.configs.doubt_stack_switches(switches_before)
        if isinstance(node.body[-1], ast.Return | ast.Continue):
            # The rest of the block is the other branch.
            self.recorder.guarded |= forms

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        for part in (node.test,) if isinstance(node, ast.While) else (node.iter, node.target):
            self.value(part)
        before, self.recorder.is_in_order = self.recorder.is_in_order, False
        self._merge(self._branch(node.body + node.orelse), {})
        self.recorder.is_in_order = before

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.Expr():
                self.value(node.value)
            case ast.Import() | ast.ImportFrom():
                site = self.site(node.lineno)
                self.scope.update(self.modules.run_import(self.file, node, self.recorder, site))
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=parts)):
                values = [self.value(part) for part in parts]
                for target, value in zip_longest(targets, values[: len(targets)]):
                    self._assign(target, value)
            case ast.AugAssign(target=ast.Name(id=name), op=ast.BitOr()):
                self.scope[name] = self._joined(self.scope.get(name), self.value(node.value))
            case ast.Delete(targets=[ast.Subscript(value=container, slice=key)]):
                if isinstance(found := self.value(container), Dictionary):
                    found.entries.pop(text_of(self.value(key)) or "", None)
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign():
                self._assign(node.target, self.value(node.value))
            case ast.Return():
                self._returned.append(self.value(node.value))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                for decorator in node.decorator_list:
                    self._decorator(decorator, node.name)
                # RLlib calls such a function. To define any other is not to use RLlib's.
                if node.name.startswith(("on_", "_")):
                    self.recorder.note(Mention(node.name), self.site(node.lineno))
                self.scope[node.name] = self.define(node)
            case ast.ClassDef():
                self.scope[node.name] = self._class(node)
            case ast.If():
                self._if(node)
            case ast.With():
                for item in node.items:
                    opened = self.value(item.context_expr)
                    if item.optional_vars:
                        self._assign(
                            item.optional_vars, opened if isinstance(opened, FilePath) else None
                        )
                with self._guarded(guards.of_with(node)):
                    self._block(node.body)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.Match():
                self.value(node.subject)
                self._merge(*(self._branch(each.body) for each in node.cases), {})
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.stmt):
                        self._statement(child)
                    else:
                        self.value(child)

    def _decorator(self, node: ast.expr, function: str) -> None:
        self.value(node)
        # RLlib's `@override(Base)` raises where the base has no such method.
        if isinstance(node, ast.Call) and marks.last_name(node) == "override" and node.args:
            decorator, base = self.value(node.func), self.value(node.args[0])
            is_rays = isinstance(decorator, Imported) and decorator.name.startswith("ray.")
            if is_rays and isinstance(base, Imported) and not hasattr(object, function):
                self.recorder.use(f"{base.name}.{function}", "member", self.site(node.lineno))

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        recorder, caught = self.recorder, guards.of_try(node)
        first_import, outer = len(recorder.imports), recorder.fallback_for
        with self._guarded(caught):
            branches = [self._branch(node.body)]
        if "import" in caught:
            recorder.fallback_for = tuple(recorder.imports[first_import:])
        with self._guarded(caught - {"import"} if recorder.fallback_for else caught):
            for handler in node.handlers:
                assigned = self._branch(handler.body)
                if not guards.gives_up(handler.body):
                    branches.append(assigned)
        is_by_release = bool(recorder.fallback_for)
        recorder.fallback_for = outer
        self._merge(*branches, is_by_release=is_by_release)
        self._block(node.orelse + node.finalbody)
        if "import" in caught and guards.only_tells(node):
            self._note_unbound(node.body)

    def _note_unbound(self, block: list[ast.stmt]) -> None:
        for node in block:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                name = alias.asname or alias.name
                if isinstance(found := self.scope.get(name), Imported) and coverage.covers(
                    found.name
                ):
                    self.unbound[name] = Use(self.site(alias.lineno), found.name, "import")

    def _class(self, node: ast.ClassDef) -> OwnClass:
        cls = OwnClass(node.name, is_open=len(node.bases) > 1)
        for base in reversed([self.value(each) for each in node.bases]):
            if isinstance(base, OwnClass):
                cls.members.update(base.members)
                cls.base, cls.is_open = base.base or cls.base, cls.is_open or base.is_open
                cls.ancestors |= {base.name, *base.ancestors}
            elif isinstance(base, Imported):
                words = self.types.class_words(base.name)
                cls.ancestors |= {last_word(base.name), *words}
                if base.name.startswith("ray."):
                    cls.base = base.name
        members = self._branch(node.body)
        for statement in node.body:
            member = members.get(getattr(statement, "name", ""))
            if isinstance(member, Function) and member.node is statement:
                member.owner, member.scope = cls, self.scope
                self.recorder.shared.defined.add(member.name)
            if isinstance(statement, ast.FunctionDef):
                self.recorder.method(cls, statement, self.site(statement.lineno))
            if isinstance(statement, ast.FunctionDef) and statement.name in SETTERS:
                for parameter in (*statement.args.args, *statement.args.kwonlyargs):
                    self.recorder.shared.own_settings.add(parameter.arg)
        if "dataclass" in map(marks.last_name, node.decorator_list):
            # Its constructor also takes its own fields.
            members.setdefault("__init__", None)
        cls.members.update(members)
        for name, value in members.items():
            self.recorder.assigned(name, value)
        self.recorder.env_class(cls, node)
        return cls

    def _assign(self, target: ast.expr, value: Value) -> None:
        entry = DictItem(value, self.site(target.lineno))
        if isinstance(target, ast.Name):
            self.scope[target.id] = value
        elif isinstance(target, ast.Attribute):
            outer = self.value(target.value)
            if isinstance(outer, Instance) and self.types.is_config(outer) and not outer.own:
                self.recorder.configs.assign(outer, target.attr, entry)
            self.recorder.shared.defined.add(target.attr)
            self.recorder.assigned(target.attr, value)
            if isinstance(outer, ParsedFlags):
                outer.flags.pop(target.attr, None)
            if isinstance(outer, Instance) and outer.own:
                is_lasting = isinstance(value, Instance | Dictionary)
                outer.own.members[target.attr] = value if is_lasting else None
        elif isinstance(target, ast.Subscript):
            outer, key = self.value(target.value), text_of(self.value(target.slice))
            if key and isinstance(outer, Dictionary):
                self.recorder.configs.watch(outer).add(key, entry)
            elif key and isinstance(outer, TrainResult):
                self.recorder.shared.result_keys.add((*outer.keys, key))
            elif key and isinstance(outer, Instance) and self.types.is_config(outer):
                self.recorder.config_item(outer, key, entry)
        else:
            self.value(target)
