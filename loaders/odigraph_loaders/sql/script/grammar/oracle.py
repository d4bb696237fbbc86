"""PL/SQL's declarations and stored units."""

from itertools import pairwise
from typing import Literal

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.reader import ParseError
from odigraph_loaders.sql.script.grammar.statements import StatementParser

_METHOD_WORDS = ("OVERRIDING", "FINAL", "INSTANTIABLE", "NOT", "MAP", "ORDER", "MEMBER", "STATIC", "CONSTRUCTOR")
_UNITS = ("PROCEDURE", "FUNCTION", "PACKAGE", "TRIGGER", "TYPE", "MACRO")
_EVENTS = ("INSERT", "UPDATE", "DELETE")


class OracleParser(StatementParser):
    _object_type: tree.TypeName | None = None
    """The type whose body is being read."""

    def unit(self) -> tree.Body:
        """Parses an anonymous block, a call, or a CREATE of stored code."""
        if self.token.key in ("CREATE", "REPLACE", *_UNITS):
            return self.recovering(self._stored)
        body = self.recovering(self.statement)
        while body and isinstance(body[-1], tree.Label):
            body = self.recovering(self.statement)
        return body

    def with_inline_routines(self) -> tree.Block | None:
        """Parses `WITH FUNCTION f ... SELECT f(a) FROM t` as a block that declares f and runs the query."""
        first = self.token
        while not (self.at("WITH") and self.peek().key in ("FUNCTION", "PROCEDURE") and self.peek(2).key != "AS"):
            if self.done or self.take().key == ";":
                return None
        opening = self.take()
        routines: tree.Body = ()
        while self.token.key in ("FUNCTION", "PROCEDURE"):
            routines += self.recovering(self.declaration)
            self.accept(";")
        self.accept(",")
        keyword = "" if self.token.key in ("SELECT", "(") else "WITH"
        rest = self.sql()
        text = self.text[first.start : opening.start] + keyword + "\n" * (rest.line - opening.line) + " " + rest.text
        return tree.Block(routines, (tree.Sql(text, first.line),))

    def _stored(self) -> tree.Body:
        line = self.token.line
        self.skip_to(_UNITS)
        word = self.take().key
        is_body = self.accept("BODY")
        self.accept("IF", "NOT", "EXISTS")
        name = self.path()
        if self.at("WRAPPED"):
            return (tree.Wrapped(name, line),)
        if word == "TRIGGER":
            return (self.trigger(name, line),)
        if word == "TYPE" and not is_body:
            self.skip_to(("AS", "IS", "UNDER"))
            return (self._type(name),)
        if word not in ("PACKAGE", "TYPE"):
            return (self.routine(name, line),)
        self.skip_to(("IS", "AS"))
        self.take()
        self._object_type = tree.TypeName(name[-1:]) if word == "TYPE" else None
        return (tree.Package(name, self.block_after(self.declarations()), is_body, line),)

    def declaration(self) -> tree.Body:
        line = self.token.line
        if self.at("$IF"):
            return tuple(declaration for body in self.compiled(self.declarations) for declaration in body)
        if self.accept("PRAGMA", "EXCEPTION_INIT", "("):
            name = self.identifier().upper()
            self.skip_to((")",))
            code = self.previous.text.strip("'-").lstrip("0")
            self.skip_to()
            return (tree.ErrorCode(name, code),)
        if self.accept_any("PRAGMA", "DECLARE"):
            if self.previous.key == "PRAGMA":
                self.skip_to()
            return ()
        is_member = False
        while self.token.key in _METHOD_WORDS and self._at_method():
            is_member = self.take().key == "MEMBER"
        if word := self.accept_any("PROCEDURE", "FUNCTION"):
            routine = self.routine((self.identifier(),), line)
            if is_member and all(parameter.name != "SELF" for parameter in routine.parameters):
                own = tree.VariableDeclaration(
                    "SELF", self._object_type, mode="in out" if word == "PROCEDURE" else "in"
                )
                routine.parameters = (own, *routine.parameters)
            return (routine,)
        if self.token.key in ("TYPE", "SUBTYPE") and self.peek(2).key == "IS":
            self.take()
            return (self._type((self.identifier(),)),)
        if self.accept("CURSOR"):
            return self.cursor(self.identifier())
        variable = self.variable()
        self.end_of_statement()
        return (variable,)

    def cursor(self, name: str) -> tree.Body:
        parameters = self.parameters()
        returns = self.type_name() if self.accept("RETURN") else None
        self.skip_to(("IS", "FOR"))
        return (tree.Cursor(name, parameters, self.sql(), returns),) if self.accept_any("IS", "FOR") else ()

    def variable(self) -> tree.VariableDeclaration:
        mode = self._mode("in")
        name = self.identifier()
        mode = self._mode(mode)
        declared = None if self.token.key in (",", ")", ":=", "DEFAULT") else self.type_name()
        self.skip_to((":=", "DEFAULT", "=", ",", ")", "BEGIN"))
        if not self.accept_any(":=", "DEFAULT", "="):
            return tree.VariableDeclaration(name, declared, None, mode)
        first = self.token
        return tree.VariableDeclaration(name, declared, self.expression(), mode, self.written(first))

    def _mode(self, mode: Literal["in", "out", "in out", "constant"]) -> Literal["in", "out", "in out", "constant"]:
        if self.accept("CONSTANT"):
            return "constant"
        if self.accept("IN", "OUT") or self.accept("INOUT"):
            mode = "in out"
        elif self.accept_any("IN", "OUT") == "OUT":
            mode = "out"
        self.accept("NOCOPY")
        return mode

    def parameters(self) -> tuple[tree.VariableDeclaration, ...]:
        if self.accept("(", ")") or not self.accept("("):
            return ()
        parameters = self.listed(self.variable)
        self.expect(")")
        return parameters

    def _type(self, name: Path) -> tree.Type:
        fields, base, is_collection = None, None, False
        if self.accept("UNDER"):
            base, fields = self.type_name(), self._fields()
        elif self.accept_any("IS", "AS"):
            if self.accept_any("RECORD", "OBJECT") or self.at("("):
                fields = self._fields()
            elif is_collection := self.token.key in ("TABLE", "VARRAY", "VARYING"):
                self.skip_to(("OF",))
                self.expect("OF")
                base = self.type_name()
            elif not self.accept("REF", "CURSOR") or self.accept("RETURN"):
                base = self.type_name()
        index = self.index
        self.skip_to()
        is_final = ("NOT", "FINAL") not in pairwise(token.key for token in self.since(index))
        return tree.Type(name, fields, base, is_collection, is_final)

    def _fields(self) -> tuple[tree.VariableDeclaration, ...]:
        fields = []
        while self.accept_any("(", ",") and not (self.token.key in _METHOD_WORDS and self._at_method()):
            fields.append(self.variable())
        return tuple(fields)

    def _at_method(self) -> bool:
        return self.peek().key in (*_METHOD_WORDS, "PROCEDURE", "FUNCTION")

    def routine(self, name: Path, line: int) -> tree.Routine:
        parameters = self.parameters()
        returns = None
        if self.accept("RETURN"):
            returns = tree.TypeName(name) if self.accept("SELF", "AS", "RESULT") else self.type_name()
        index = self.index
        self.skip_to(("IS", "AS"))
        options = {token.key for token in self.since(index)}
        has_body, body = self.accept_any("IS", "AS"), None
        if "USING" in options or (has_body and self.token.key in ("LANGUAGE", "EXTERNAL") and self._at_call_spec()):
            self.skip_to()
            body = self.opaque(name, "is not written in PL/SQL", line)
        elif has_body:
            body = self.block_after(self.declarations())
            if "SQL_MACRO" in options:
                body = self.opaque(name, "is a SQL macro", line, (body,))
        return tree.Routine(name, parameters, returns, body, line, self.previous.line)

    def _at_call_spec(self) -> bool:
        return self.peek().key in ("JAVA", "C", "JAVASCRIPT", "NAME", "LIBRARY", "LANGUAGE")

    def opaque(self, name: Path, why: str, line: int, body: tree.Body = ()) -> tree.Block:
        return tree.Block((), (tree.Untraceable(Reason.UNSUPPORTED, f"{'.'.join(name)} {why}.", line), *body))

    def trigger(self, name: Path, line: int) -> tree.Trigger:
        index = self.index
        self.skip_to(("ON",))
        events = frozenset(token.key for token in self.since(index) if token.key in _EVENTS)
        self.expect("ON")
        table = self.path()
        rows = {"OLD": "OLD", "NEW": "NEW"}
        condition: tree.Expression = tree.UNKNOWN
        disabled = False
        while self.token.key not in ("DECLARE", "BEGIN", "CALL", "COMPOUND", "EXECUTE", "SET", *_EVENTS):
            if self.done or self.at(";"):
                raise ParseError("the trigger's body")
            if row := self.accept_any("OLD", "NEW"):
                self.accept("ROW")
                self.accept("AS")
                rows[row] = self.identifier().upper()
            elif self.accept_any("FOLLOWS", "PRECEDES"):
                self.listed(self.path)
            elif self.accept("DISABLE"):
                disabled = True
            elif self.take().key == "WHEN":
                condition = self.expression()
        body = self._compound() if self.accept("COMPOUND", "TRIGGER") else self.trigger_body()
        read = self.since(index)
        columns = frozenset(
            column.content if column.kind == "quoted" else self.dialect.fold(column.text)
            for row, dot, column in zip(read, read[1:], read[2:], strict=False)
            if dot.key == "." and row.key in rows.values()
        )
        block = tree.Block((), (tree.when(condition, body),))
        return tree.Trigger(
            name, table if events else None, events, tuple(rows.values()), columns, block, line, disabled
        )

    def trigger_body(self) -> tree.Body:
        return self.statement()

    def _compound(self) -> tree.Body:
        declarations = self.sequence(self.declaration, ("BEFORE", "AFTER", "INSTEAD", "END"))
        sections = []
        while self.token.key in ("BEFORE", "AFTER", "INSTEAD"):
            firing_order = (self.token.key == "AFTER", (self.token.key == "AFTER") == (self.peek().key == "STATEMENT"))
            self.skip_to(("IS",))
            self.expect("IS")
            section = self.block_after(self.declarations())
            if self.token.key in ("BEFORE", "AFTER", "INSTEAD"):
                self.skip_to()
            self.accept(";")
            for_each_row = firing_order[0] != firing_order[1]
            sections.append((firing_order, tree.Loop((section,), condition=tree.UNKNOWN) if for_each_row else section))
        body = tuple(section for _, section in sorted(sections, key=lambda entry: entry[0]))
        return (tree.Block(declarations, body + self.closing("END")),)
