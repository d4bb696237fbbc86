"""The few nodes that templates and Java need beyond Python's own."""

import ast


class ScriptSyntaxError(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


class Emit(ast.stmt):
    """A template's text between two tags, or the expression of a printing tag."""

    def __init__(self, content: str | ast.expr, line: int) -> None:
        self.content = content
        self.lineno = line


class JavaAssignment(ast.expr):
    """Java's assignment is an expression. One that `declares` makes a variable of the innermost scope."""

    _fields = ("target", "value")

    def __init__(self, target: ast.expr, value: ast.expr, *, declares: bool = False) -> None:
        self.target = target
        self.value = value
        self.declares = declares


class Closure(ast.expr):
    """A Java method, or a Groovy closure."""

    _fields = ("body",)

    def __init__(self, parameters: list[str], body: list[ast.stmt]) -> None:
        self.parameters = parameters
        self.body = body
