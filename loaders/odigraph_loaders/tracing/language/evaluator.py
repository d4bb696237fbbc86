"""Evaluates expressions. All that reaches beyond the script's own variables goes to a Library."""

import ast
from abc import ABC, abstractmethod
from typing import Protocol

from odigraph_loaders.trace import MARKER
from odigraph_loaders.tracing.language.builtins import NOT_BUILT_IN, call_builtin, format_fields
from odigraph_loaders.tracing.language.memory import ScriptMemory
from odigraph_loaders.tracing.language.methods import call_method
from odigraph_loaders.tracing.language.nodes import Closure, JavaAssignment
from odigraph_loaders.tracing.language.operations import Operations, is_open, limited
from odigraph_loaders.tracing.language.values import Buffer, Class, Function, UnknownValue, Value

ODI_REF = ("odiRef", "snpRef")

_DATA = (str, int, float, list, dict, Buffer)
_ITERATORS = frozenset({"each", "eachWithIndex", "forEach", "collect", "findAll", "times"})
_LONGEST_PATH = 200


class ScriptHost(Protocol):
    """Answers the calls that reach beyond a script's own variables."""

    def call(self, owner: Value, method: str, arguments: list[Value]) -> Value:
        """`owner` is an unknown value, or an object that the host made. `method` is empty where it is called itself."""

    def member(self, owner: Value, key: Value) -> Value:
        """Returns a field or an element of an object that the library made."""


class Evaluator(ABC):
    """Evaluates expressions. `spaces` name the interpreters whose variables it sees. It writes to the first."""

    library: ScriptHost

    def __init__(self, operations: Operations, memory: ScriptMemory, spaces: tuple[str, ...], code: str) -> None:
        self._code = code
        self.operations = operations
        self._memory = memory
        self._spaces = spaces
        self._scopes: tuple[dict[str, Value], ...] = ()
        self._globals: set[str] = set()
        """The names that the current Python function declares global."""

    @abstractmethod
    def invoke(self, function: Function, arguments: list[Value], named: dict[str, Value] | None = None) -> Value: ...

    @abstractmethod
    def items(self, collection: Value) -> list[Value]: ...

    def evaluate(self, node: ast.expr) -> Value:
        operations = self.operations
        match node:
            case ast.Constant():
                return node.value
            case ast.Call():
                return self._call(node)
            case ast.Name(name):
                return self._variable(name)
            case ast.BinOp(left, operation, right):
                return self._calculate(left, operation, right)
            case ast.Attribute(owner, name):
                return self._attribute(self.evaluate(owner), name)
            case JavaAssignment():
                self._assign(node.target, value := self.evaluate(node.value), declares=node.declares)
                return value
            case ast.Compare(left, comparisons, others):
                values = [self.evaluate(operand) for operand in (left, *others)]
                results = map(operations.compare, values, comparisons, values[1:])
                return all(map(operations.truth, results))
            case ast.BoolOp(operation, [*operands, last]):
                for operand in operands:
                    if operations.truth(value := self.evaluate(operand)) is isinstance(operation, ast.Or):
                        return value
                return self.evaluate(last)
            case ast.UnaryOp(ast.Not(), operand):
                return not operations.truth(self.evaluate(operand))
            case ast.UnaryOp(operation, operand):
                return operations.calculate(0, ast.Sub(), self.evaluate(operand))
            case ast.IfExp(test, body, otherwise):
                return self.evaluate(body if operations.truth(self.evaluate(test)) else otherwise)
            case ast.JoinedStr(parts):
                return operations.formatted("%s" * len(parts), [self.evaluate(part) for part in parts])
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [self.evaluate(item) for item in items]
            case ast.Dict(keys, values):
                return {self._key(key): self.evaluate(item) for key, item in zip(keys, values, strict=True) if key}
            case ast.Subscript(owner, index):
                return self._element(self.evaluate(owner), index)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._comprehension(item, loops)
            case Closure():
                return Function(tuple(node.parameters), node.body, self._code, enclosing=self._scopes)
            case ast.Lambda(parameters, body):
                return self._function(parameters, [ast.Return(body, lineno=node.lineno)])
        parts = [self.evaluate(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return operations.unknown("an expression", parts)

    def _calculate(self, left: ast.expr, operation: ast.operator, right: ast.expr) -> Value:
        # SQL is often built by a chain of hundreds of additions, which is too deep to recurse through.
        steps = [(operation, right)]
        while isinstance(left, ast.BinOp):
            steps.append((left.op, left.right))
            left = left.left
        value = self.evaluate(left)
        for operation, right in reversed(steps):
            if isinstance(operation, ast.LShift) and not isinstance(value, _DATA):
                value = self._call_method(value, "append", [self.evaluate(right)])
            else:
                value = self.operations.calculate(value, operation, self.evaluate(right))
        return value

    def _function(self, parameters: ast.arguments, body: list[ast.stmt]) -> Function:
        names = tuple(parameter.arg for parameter in parameters.args)
        defaults = dict(zip(reversed(names), map(self.evaluate, reversed(parameters.defaults)), strict=False))
        return Function(names, body, self._code, defaults, self._scopes)

    def _variable(self, name: str) -> Value:
        for scope in reversed(self._scopes):
            if name in scope:
                return scope[name]
        if name in ODI_REF:
            return UnknownValue(name)
        for space in self._spaces:
            if (space, name) in self._memory:
                return self._memory[space, name]
        if MARKER.search(name):
            placeholders = self.operations.resolver.placeholders
            return UnknownValue(placeholders.labelled(name), placeholders.origins(name), marker=name)
        return UnknownValue(name)

    def _assign(self, target: ast.expr, value: Value, *, declares: bool = False) -> None:
        match target:
            case ast.Name(name):
                local = declares or (self.operations.python and name not in self._globals)
                holders = self._scopes if local else [scope for scope in self._scopes if name in scope]
                if holders:
                    holders[-1][name] = value
                else:
                    self._memory[self._spaces[0], name] = value
            case ast.Tuple(targets) | ast.List(targets):
                for position, item in enumerate(targets):
                    self._assign(item, self._element(value, ast.Constant(position)))
            case ast.Attribute(owner, name):
                self._store(self.evaluate(owner), name, value)
            case ast.Subscript(owner, index):
                self._store(self.evaluate(owner), self._key(index), value)

    def _store(self, owner: Value, key: Value, value: Value) -> None:
        owner = owner.members if isinstance(owner, Class) else owner
        if isinstance(owner, dict) or (isinstance(owner, list) and isinstance(key, int) and 0 <= key < len(owner)):
            owner[key] = value
        elif isinstance(owner, list):
            owner.append(value)
        elif key == "text":  # Groovy's way to write a file
            self._call_method(owner, "write", [value])

    def _key(self, node: ast.expr) -> Value:
        key = self.evaluate(node)
        return key if isinstance(key, int) else self.operations.text(key)

    def _attribute(self, owner: Value, name: str) -> Value:
        match owner:
            case UnknownValue():
                return UnknownValue(
                    f"{owner.path}.{name}"[-_LONGEST_PATH:], owner.origins, owner.inert, None, owner.identity
                )
            case Class():
                return owner.members.get(name, UnknownValue(f"{owner.name}.{name}"))
            case dict() if name in owner:
                return owner[name]
            case _ if isinstance(owner, _DATA):
                getter = {"length": "size", "key": "getKey", "value": "getValue"}.get(name, name)
                return call_method(self.operations, owner, getter, [])
        return self.library.member(owner, name)

    def _element(self, owner: Value, index: ast.expr) -> Value:
        operations = self.operations
        if isinstance(index, ast.Slice):
            bounds: list[Value] = [bound and self.evaluate(bound) for bound in (index.lower, index.upper)]
            # Cutting off a last comma leaves the markers before it whole.
            trims = isinstance(owner, str) and bounds[0] in (None, 0) and bounds[1] in (-1, -2) and "," in owner[-2:]
            owner = owner if trims else operations.known(owner)
            plain = index.step is None and all(isinstance(bound, int | None) for bound in bounds)
            if plain and isinstance(owner, list | str) and (trims or not is_open(owner)):
                return owner[bounds[0] : bounds[1]]
            return operations.unknown("a part", [owner, *bounds])
        key = self.evaluate(index)
        if isinstance(owner, _DATA):
            if isinstance(owner, list) and owner and is_open(key := operations.known(key)):
                return owner[operations.resolver.choices.pick(operations.text(key), len(owner))]
            return call_method(operations, owner, "get" if isinstance(owner, dict) else "getAt", [key])
        return (
            operations.unknown("an element", [owner, key])
            if isinstance(owner, UnknownValue)
            else self.library.member(owner, key)
        )

    def _comprehension(self, item: ast.expr, loops: list[ast.comprehension]) -> Value:
        if not loops:
            return [self.evaluate(item)]
        results: list[Value] = []
        for value in self.items(self.evaluate(loops[0].iter)):
            self._assign(loops[0].target, value)
            if all(self.operations.truth(self.evaluate(test)) for test in loops[0].ifs):
                results = limited(results.__iadd__(self._comprehension(item, loops[1:])))
        return results

    def _call(self, node: ast.Call) -> Value:
        callee = node.func
        owner, method = (callee.value, callee.attr) if isinstance(callee, ast.Attribute) else (callee, "")
        subject = self.evaluate(owner)
        arguments = [self.evaluate(argument) for argument in node.args]
        named = {keyword.arg or "": self.evaluate(keyword.value) for keyword in node.keywords}
        if isinstance(subject, Class):
            subject, method = subject.members.get(method, UnknownValue(f"{subject.name}.{method}".rstrip("."))), ""
        if isinstance(subject, Function):
            return self.invoke(subject, arguments, named)
        if named and not arguments and subject == UnknownValue("dict"):
            return named
        if isinstance(subject, str) and method == "format":
            return format_fields(self.operations, subject, arguments, named)
        return self._call_method(subject, method, arguments + list(named.values()))

    def _call_method(self, owner: Value, method: str, arguments: list[Value]) -> Value:
        if method in _ITERATORS and arguments and isinstance(arguments[-1], Function):
            return self._iterate(owner, method, arguments[-1])
        if isinstance(owner, _DATA) or (isinstance(owner, UnknownValue) and (owner.inert or owner.marker) and method):
            # In Groovy, a string or a list can be run as a command.
            if method != "execute":
                return call_method(self.operations, owner, method, arguments)
        elif isinstance(owner, UnknownValue) and owner.path not in (*ODI_REF, "out"):
            prints_to_file = (
                owner.path == "print" and arguments and not isinstance(arguments[0], (*_DATA, UnknownValue))
            )
            if prints_to_file:
                return self.library.call(arguments[0], "println", arguments[1:])
            result = call_builtin(self.operations, f"{owner.path}.{method}" if method else owner.path, arguments)
            if result is not NOT_BUILT_IN:
                return result
        return self.library.call(owner, method, arguments)

    def _iterate(self, owner: Value, method: str, closure: Function) -> Value:
        if method == "times":
            owner = call_builtin(self.operations, "range", [owner])
        items = self.items([list(entry) for entry in owner.items()] if isinstance(owner, dict) else owner)
        spreads = len(closure.parameters) > 1 and method != "eachWithIndex"
        results = [
            self.invoke(closure, item if spreads and isinstance(item, list) else [item, index])
            for index, item in enumerate(items)
        ]
        if method == "findAll":
            return [item for item, kept in zip(items, results, strict=True) if self.operations.truth(kept)]
        return results
