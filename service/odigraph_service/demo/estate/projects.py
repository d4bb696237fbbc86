"""Projects and folders, and the variables, sequences and user functions that code refers to."""

from collections.abc import Mapping

from odigraph_service.demo.estate.rows import RepositoryState, Row


class Project(Row):
    def __init__(self, ledger: RepositoryState, code: str) -> None:
        super().__init__(ledger, "Project", code)
        self.set(ProjectCode=code, ProjectName=code)
        self._folders: dict[str, Row] = {}

    def folder(self, path: str) -> Row:
        """The folder at a path such as "Loads/Daily", made on first use."""
        if path not in self._folders:
            above, _, name = path.rpartition("/")
            parent = self.folder(above) if above else None
            folder = Row(parent or self, "Folder", name, top_level=True)
            self._folders[path] = folder.set(FolderName=name, IProject=self, ParIFolder=parent)
        return self._folders[path]


def qualified_name(row: Row) -> str:
    """PROJECT.NAME, or GLOBAL.NAME."""
    return f"{row.owner.name if row.owner else 'GLOBAL'}.{row.name}"


class VariableRow(Row):
    def __init__(
        self, owner: Project | RepositoryState, name: str, default: str | int | None, query: str | None, on: str | None
    ) -> None:
        super().__init__(owner, "Var", name, top_level=True)
        self.query = query
        self.logical_schema = on
        self.register().set(VarName=name, VarType="P" if self.owner else "G", IndStore="L", LschemaName=on)
        if isinstance(default, int):
            self.set(VarDatatype="N", DefN=default)
        else:
            self.set(VarDatatype="A", DefV=default)
        self.text("ITxtVarIn", query)


def sequence(owner: Project | RepositoryState, name: str, on: str | None, native: str | None) -> Row:
    row = Row(owner, "Sequence", name, top_level=True).register()
    row.set(SeqName=name, SeqType="P" if row.owner else "G", Incr=1, IndStd="1")
    return row.set(IndStd="2", LschemaName=on, DbSeqName=native or name) if on else row


def function(owner: Project | RepositoryState, syntax: str, bodies: Mapping[str, str]) -> Row:
    name = syntax.partition("(")[0].strip()
    row = Row(owner, "Ufunc", name, top_level=True).register().set(UfuncName=name, GroupName="Functions")
    for technology, body in bodies.items():
        row.add("UfuncImpl").text("ITxtImpl", body).add("UfuncTechno", TechIntName=technology)
    return row.text("ITxtDef", syntax)
