"""One call of a supplied routine."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.calls import store
from odigraph_loaders.sql.plsql.contents import Content
from odigraph_loaders.sql.plsql.dynamic import execute
from odigraph_loaders.sql.plsql.effects import run_as_code
from odigraph_loaders.sql.plsql.files import argument
from odigraph_loaders.sql.plsql.frames import Frame, PassedArgument
from odigraph_loaders.sql.plsql.scopes import PlsqlScope
from odigraph_loaders.sql.script import tree


class SuppliedCall(NamedTuple):
    name: tree.DottedName
    arguments: Sequence[PassedArgument]
    frame: Frame
    scope: PlsqlScope
    is_function: bool = False
    """Several have a procedure and a function of one name."""

    def argument(self, position: int, *names: str) -> PassedArgument:
        return argument(self.arguments, position, *names)

    def fill(self, target: PassedArgument, content: Content) -> None:
        if target.variable:
            store(target.variable, content, self.frame, self.scope)

    def run(self, code: Content, binds: Sequence[PassedArgument] = ()) -> Content:
        label = f"the text given to {'.'.join(self.name.path)}"
        return execute(code, label, binds, self.frame, self.scope, self.name.line, key=self.name)

    def strings(self, given: PassedArgument, what: str) -> list[str]:
        self.frame.effects.events.extend(run_as_code(given.content.origins))
        if (strings := texts.known(given.content.texts)) is None:
            self.frame.gap(Reason.DYNAMIC_SQL, f"{what} is only known at run time.", self.name.line)
        return strings or []


Handler = Callable[[SuppliedCall], object]


def not_followed(use: SuppliedCall) -> None:
    use.frame.gap(Reason.UNSUPPORTED, f"What {'.'.join(use.name.path)} does is not followed.", use.name.line)
