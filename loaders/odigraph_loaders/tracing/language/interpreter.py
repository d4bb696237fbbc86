"""Follows statements along the one path that a reading's choices select."""

import ast
from collections.abc import Iterator

from odigraph_loaders.tracing.language.evaluator import Evaluator
from odigraph_loaders.tracing.language.memory import ScriptMemory
from odigraph_loaders.tracing.language.nodes import Emit, JavaAssignment
from odigraph_loaders.tracing.language.operations import Operations, is_open
from odigraph_loaders.tracing.language.values import Class, Function, UnknownValue, Value
from odigraph_loaders.tracing.listing import LimitError, Listing, ListingBuilder

MAX_STEPS = 100_000
"""The statements and rounds of loops that are followed in one reading of a task."""
MAX_CALL_DEPTH = 20


class _Jump(Exception):
    """Leaves a block early."""

    def __init__(self, statement: type[ast.stmt], value: Value = None) -> None:
        self.statement = statement
        self.value = value


class ScriptInterpreter(Evaluator):
    """Follows the code of a template or of a Jython, Groovy or BeanShell task, and gathers what it prints."""

    def __init__(self, operations: Operations, memory: ScriptMemory, spaces: tuple[str, ...], listing: Listing) -> None:
        super().__init__(operations, memory, spaces, listing.text)
        self._text = listing.text
        self.output = ListingBuilder(listing)
        self.line = 1
        self.guarded = False
        """A handler would swallow the failure of the current statement."""
        self.unknown_loops: list[int] = []
        """The lines of loops that print, and whose rounds are not known. Each was followed once."""
        self._depth = 0

    def run(self, program: list[ast.stmt]) -> bool:
        """Returns False where this path ends in an exception."""
        try:
            self._block(program)
        except _Jump as jump:
            return jump.statement is not ast.Raise
        return True

    def invoke(self, function: Function, arguments: list[Value], named: dict[str, Value] | None = None) -> Value:
        if self._depth >= MAX_CALL_DEPTH:
            raise LimitError(f"Calls nest deeper than {MAX_CALL_DEPTH}")
        own = {name: UnknownValue(name) for name in function.parameters} | function.defaults
        own |= dict(zip(function.parameters, arguments, strict=False)) | (named or {})
        outer = self._scopes, self._globals, self.line, self._depth, self._code
        self._scopes, self._globals, self._depth = (*function.enclosing, own), set(), self._depth + 1
        self._code = function.code
        try:
            last = self._block(function.body)
            return None if self.operations.python else last
        except _Jump as jump:
            if jump.statement is ast.Raise:
                raise
            return jump.value
        finally:
            self._scopes, self._globals, self.line, self._depth, self._code = outer

    def items(self, collection: Value) -> list[Value]:
        """Returns the items of a collection. Where they are not known, one stands for them all."""
        if isinstance(collection, list | dict):
            self._spend(len(collection))
            return list(collection)
        if isinstance(collection, str | int | float | UnknownValue | None):
            return [self.operations.unknown("each item", [collection])]
        return [self.library.call(collection, "iterator", [])]

    def _spend(self, steps: int) -> None:
        choices = self.operations.resolver.choices
        choices.steps += steps
        if choices.steps > MAX_STEPS:
            raise LimitError(f"The code takes more than {MAX_STEPS:,} steps")

    def _block(self, statements: list[ast.stmt]) -> Value:
        value = None
        for statement in statements:
            self._spend(1)
            if self._code == self._text:  # The lines of an earlier task's function count as the line that calls it.
                self.line = statement.lineno
            value = self._statement(statement)
        return value

    def _statement(self, node: ast.stmt) -> Value:
        match node:
            case Emit():
                if isinstance(node.content, str):
                    self.output.copy(node.content, node.lineno)
                else:
                    self.output.insert(self.operations.text(self.evaluate(node.content)), node.lineno)
            case ast.Expr(ast.Name(name)) if is_open(name):
                self.library.call(self._variable(name), "", [])  # A variable stands for whole statements.
            case ast.Expr(value):
                return self.evaluate(value)
            case ast.Assign(targets, value):
                result = self.evaluate(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AugAssign(target, operation, value):
                self._assign(target, self._calculate(target, operation, value))
            case ast.If(test, body, otherwise):
                return self._block(body if self.operations.truth(self.evaluate(test)) else otherwise)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.Try():
                self._try(node)
            case ast.With(managers, body):
                for manager in managers:
                    self._assign(manager.optional_vars or ast.Name("_"), self.evaluate(manager.context_expr))
                self._block(body)
            case ast.Return(value) | ast.Raise(value):
                raise _Jump(type(node), value and self.evaluate(value))
            case ast.Break() | ast.Continue():
                raise _Jump(type(node))
            case _:
                self._define(node)
        return None

    def _define(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef(name, parameters, body):
                self._assign(ast.Name(name), self._function(parameters, body))
            case ast.ClassDef(name=name, body=body):
                members: dict[str, Value] = {}
                self._assign(ast.Name(name), Class(name, members), declares=True)
                outer, self._scopes = self._scopes, (*self._scopes, members)
                try:
                    self._block(body)
                finally:
                    self._scopes = outer
            case ast.Import(aliases):
                for alias in aliases:
                    if alias.asname:
                        self._assign(ast.Name(alias.asname), UnknownValue(alias.name))
            case ast.ImportFrom(module, aliases):
                for alias in aliases:
                    self._assign(ast.Name(alias.asname or alias.name), UnknownValue(f"{module}.{alias.name}"))
            case ast.Global(names):
                self._globals.update(names)
            case ast.Assert(test):
                self.evaluate(test)

    def _loop(self, node: ast.For | ast.While) -> None:
        for _ in self._rounds(node):
            self._spend(1)
            try:
                self._block(node.body)
            except _Jump as jump:
                if jump.statement is ast.Break:
                    return
                if jump.statement is not ast.Continue:
                    raise
        self._block(node.orelse)

    def _rounds(self, node: ast.For | ast.While) -> Iterator[None]:
        printed, line = self.output.size, self.line
        if isinstance(node, ast.For):
            collection = self.evaluate(node.iter)
            if isinstance(collection, list | dict):
                for item in self.items(collection):
                    self._assign(node.target, item)
                    yield
                return
            self._forget_counters(node)
            self._assign(node.target, self.items(collection)[0])
        else:
            while (goes_on := self._known_test(node.test)) is not None:
                if not goes_on:
                    return
                yield
            self._forget_counters(node)
        yield
        if self.output.size > printed:
            self.unknown_loops.append(line)

    def _known_test(self, test: ast.expr) -> bool | None:
        """Returns None where the test is open, or where only a `break` ends the loop."""
        choices = self.operations.resolver.choices
        with choices.assuming() as assumed:
            result = self.operations.truth(self.evaluate(test))
        return None if assumed or (result and isinstance(test, ast.Constant)) else result

    def _forget_counters(self, loop: ast.stmt) -> None:
        """One round stands for all, so it must not see the numbers of the first."""
        for node in ast.walk(loop):
            targets = node.targets if isinstance(node, ast.Assign) else []
            for target in [node.target] if isinstance(node, ast.AugAssign | JavaAssignment) else targets:
                if isinstance(target, ast.Name) and type(self._variable(target.id)) is int:
                    self._assign(target, UnknownValue(target.id, inert=True, identity=str(loop.lineno)))

    def _try(self, node: ast.Try) -> None:
        """Any statement may fail, so each handler is one more way for the block to end."""
        guarded = self.guarded
        self.guarded |= any(not _raises(handler) for handler in node.handlers)
        question = (node.lineno, *self._spaces)
        choices = self.operations.resolver.choices
        try:
            try:
                self._block(node.body)
                taken = choices.pick(question, len(node.handlers) + 1)
            except _Jump as jump:
                if not node.handlers:
                    raise
                raised = jump.statement is ast.Raise
                taken = choices.pick((question, raised), len(node.handlers) + (not raised)) + raised
                if not taken:
                    raise
            finally:
                self.guarded = guarded
            if taken and (name := node.handlers[taken - 1].name):
                self._assign(ast.Name(name), UnknownValue(name, inert=True))
            self._block(node.handlers[taken - 1].body if taken else node.orelse)
        except _Jump:
            self._block(node.finalbody)
            raise
        self._block(node.finalbody)


def _raises(handler: ast.ExceptHandler) -> bool:
    return any(isinstance(node, ast.Raise) for node in ast.walk(handler))
