"""Whether a job that is called may work on a table that its caller made."""

import re

from odigraph.ids import kind_of, parts
from odigraph.model import Kind
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.shared.job_index import JobIndex
from odigraph_loaders.trace import Table


class CalleeTableUse:
    def __init__(self, repository: Repository, catalog: Catalog, index: JobIndex) -> None:
        self._repository = repository
        self._catalog = catalog
        self._index = index

    def may_use(self, job: str, table: Table) -> bool:
        """Tells whether the job's code has the table's name in it, or starts further jobs, whose code may."""
        name = rf"(?<![\w$]){re.escape(table.name)}(?![\w$])"
        if kind_of(job) is Kind.ROUTINE:
            return any(re.search(name, code.text, re.IGNORECASE) for code in self._catalog.stored_code.values())
        scenario = self._index.scenario(*parts(job)[:2]) if kind_of(job) is Kind.SCENARIO else None
        if scenario is None:
            return True
        tasks = self._repository.load(scenario).rows("SNP_SCEN_TASK")
        texts = (task.get(column, "") for task in tasks for column in ("DEF_TXT", "COL_TXT"))
        return any(re.search(f"{name}|start(?:scen|loadplan)", text, re.IGNORECASE) for text in texts)
