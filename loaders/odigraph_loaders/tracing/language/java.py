"""Parses the statements of BeanShell and Groovy. Semicolons are optional in both."""

import ast

from odigraph_loaders.tracing.language.java_expressions import JavaExpressionParser
from odigraph_loaders.tracing.language.java_tokens import tokenize
from odigraph_loaders.tracing.language.nodes import Closure, JavaAssignment

_MODIFIERS = ("public", "private", "protected", "static", "final", "abstract", "synchronized")


def parse_java(code: str, *, groovy: bool = False) -> list[ast.stmt]:
    return JavaParser(tokenize(code, groovy=groovy), groovy=groovy).program()


class JavaParser(JavaExpressionParser):
    def program(self) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        while self._token.kind != "end":
            statements += self._statement()
        return statements

    def closure(self) -> Closure:
        self._expect("{")
        length = 0
        while self._peek(length).kind == "name" or self._is(",", ".", ahead=length):
            length += 1
        return Closure(self._parameters("->") if self._is("->", ahead=length) else ["it"], self._rest_of_block())

    def _rest_of_block(self) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        while not self._accept("}"):
            statements += self._statement()
        return statements

    def _statement(self) -> list[ast.stmt]:
        token = self._token
        if token.emit:
            self._advance()
            return [token.emit]
        if self._accept(";"):
            return []
        if self._accept("{"):
            return self._rest_of_block()
        while self._accept(*_MODIFIERS):
            pass
        statements = self._keyword_statement()
        if statements is None:
            statements = self._simple_statement()
            if not (self._accept(";") or self._ends_statement()):
                raise self._unexpected()
        for statement in statements:
            statement.lineno = getattr(statement, "lineno", token.line)
        return statements

    def _ends_statement(self) -> bool:
        return self._token.starts_line or self._token.kind == "emit" or self._is(";", "}", "else")

    def _keyword_statement(self) -> list[ast.stmt] | None:
        match self._accept("if", "for", "while", "do", "switch", "try", "class", "import", "package"):
            case "if":
                return [self._if()]
            case "for":
                return self._for()
            case "while":
                return [ast.While(self._condition(), self._statement(), [])]
            case "do":
                body = self._statement()
                self._expect("while")
                return [*body, ast.While(self._condition(), body, [])]
            case "switch":
                return self._switch()
            case "try":
                return [self._try()]
            case "class":
                name = self._name()
                while not self._is("{"):
                    self._advance()
                return [ast.ClassDef(name, [], [], self._statement(), [])]
            case "import" | "package":
                return self._import()
        return self._method()

    def _simple_statement(self) -> list[ast.stmt]:
        match self._accept("return", "throw", "break", "continue", "assert"):
            case "return":
                return [ast.Return(None if self._ends_statement() else self.expression())]
            case "throw":
                return [ast.Raise(self.expression())]
            case "break":
                return [ast.Break()]
            case "continue":
                return [ast.Continue()]
        if (length := self._type_length()) and self._peek(length).kind == "name":
            self._at += length
            return self._declarations()
        value = self.expression()
        if self._groovy and isinstance(value, ast.Name | ast.Attribute) and not self._ends_statement():
            value = ast.Call(value, [self.expression()], [])
            while self._accept(","):
                value.args.append(self.expression())
        return [ast.Expr(value)]

    def _declarations(self) -> list[ast.stmt]:
        declarations: list[ast.stmt] = []
        while not declarations or self._accept(","):
            name = ast.Name(self._name())
            while self._accept("[", "]"):
                pass
            value = self.expression() if self._accept("=") else ast.Constant(None)
            declarations.append(ast.Expr(JavaAssignment(name, value, declares=True), lineno=self._peek(-1).line))
        return declarations

    def _method(self) -> list[ast.stmt] | None:
        length = self._type_length()
        length = length if self._peek(length).kind == "name" else 0
        if self._peek(length).kind != "name" or not self._is("(", ahead=length + 1):
            return None
        if not length:  # BeanShell's methods need no type, so only the brace tells one from a call.
            end = 2
            while self._peek(end).kind == "name" or self._is(",", ahead=end):
                end += 1
            if self._groovy or not (self._is(")", ahead=end) and self._is("{", "throws", ahead=end + 1)):
                return None
        self._at += length
        name = ast.Name(self._name())
        self._expect("(")
        parameters = self._parameters(")")
        while not self._is("{"):
            self._advance()
        return [ast.Expr(JavaAssignment(name, Closure(parameters, self._statement()), declares=True))]

    def _parameters(self, closing: str) -> list[str]:
        names = []
        while not self._accept(closing):
            token = self._advance()
            if token.kind == "name" and self._is(",", "=", closing):
                names.append(token.text)
                if self._accept("="):
                    self.expression()
        return names

    def _condition(self) -> ast.expr:
        self._expect("(")
        condition = self.expression()
        self._expect(")")
        return condition

    def _if(self) -> ast.stmt:
        condition, body = self._condition(), self._statement()
        # Templates often close one branch and open the next in separate tags.
        between = self._token.emit
        if between and isinstance(between.content, str) and between.content.isspace() and self._is("else", ahead=1):
            self._advance()
        return ast.If(condition, body, self._statement() if self._accept("else") else [])

    def _for(self) -> list[ast.stmt]:
        self._expect("(")
        self._accept("final")
        for length in (0, self._type_length()):
            if self._is(":", "in", ahead=length + 1):
                self._at += length
                variable = ast.Name(self._name())
                self._advance()
                items = self.expression()
                self._expect(")")
                return [ast.For(variable, items, self._statement(), [])]
        start = [] if self._is(";") else self._simple_statement()
        self._expect(";")
        condition = ast.Constant(True) if self._is(";") else self.expression()
        self._expect(";")
        line = self._token.line
        updates: list[ast.stmt] = [ast.Expr(update, lineno=line) for update in self._items(")")]
        # As a `finally`, the update also follows a `continue`.
        return [*start, ast.While(condition, [ast.Try(self._statement(), [], [], updates, lineno=line)], [])]

    def _switch(self) -> list[ast.stmt]:
        """Parses a switch as a loop of one round, so that `break` leaves it.

        Once a case has matched, all later ones do.
        """
        subject, matched = self._condition(), ast.Name(f"switch {self._at}")
        cases: list[ast.stmt] = []
        self._expect("{")
        while not self._accept("}"):
            line = self._token.line
            if self._token.emit:
                self._advance()
                continue
            test: ast.expr = ast.Constant(True)
            if not self._accept("default"):
                self._expect("case")
                test = ast.Compare(subject, [ast.Eq()], [self.expression()])
            self._expect(":")
            body: list[ast.stmt] = [ast.Expr(JavaAssignment(matched, ast.Constant(True)), lineno=line)]
            while not self._is("case", "default", "}"):
                body += self._statement()
            cases.append(ast.If(ast.BoolOp(ast.Or(), [matched, test]), body, [], lineno=line))
        return [ast.For(matched, ast.List([ast.Constant(False)]), cases, [])]

    def _try(self) -> ast.stmt:
        body: list[ast.stmt] = []
        if self._accept("("):
            while not self._accept(")"):
                body += self._simple_statement()
                self._accept(";")
        body += self._statement()
        handlers = []
        while self._accept("catch"):
            self._expect("(")
            names = self._parameters(")")
            handlers.append(ast.ExceptHandler(None, names[-1] if names else None, self._statement()))
        return ast.Try(body, handlers, [], self._statement() if self._accept("finally") else [])

    def _import(self) -> list[ast.stmt]:
        self._accept("static")
        path = [self._name()]
        while self._accept("."):
            path.append(self._advance().text)
        alias = self._name() if self._accept("as") else path[-1]
        return [ast.Import([ast.alias(".".join(path), alias)])]
