"""Sketches a small graph without any loader.

A statement is `OPERATION TARGET[(COLUMNS)] [< SOURCE[(COLUMNS)] ...] [where SOURCE(COLUMNS)]`. The first source's
columns flow into the target's by position. `select`, `run` and `use` take what they name, and `;` joins statements.
"""

import re
from collections import Counter

import odigraph
from odigraph import ids
from odigraph.model import (
    Confidence,
    Flow,
    Graph,
    GraphInfo,
    Kind,
    Relation,
    Subtype,
    edge_from,
    node_from,
)
from odigraph.stores import open_store

_TABLE = re.compile(r"([^\s(]+)(?:\(([^)]*)\))?")


def step(text="", *children, name=None, access=None, **attributes):
    """`access` goes on each of its edges. `on_ok`, `on_ko` and `on_error` take the names of other steps."""
    return {"text": text, "children": children, "name": name, "access": access or {}, "attributes": attributes}


class Sketch:
    def __init__(self):
        self.nodes, self.edges, self.flows = {}, [], []

    def node(self, id_, name=None, **attributes):
        """Adds a node of the id's kind, or changes these attributes of the one that is there."""
        known = self.nodes.get(id_)
        name = name or (known.name if known else ids.parts(id_)[0])
        self.nodes[id_] = node_from(id_, ids.kind_of(id_), name, (known.attributes if known else {}) | attributes)
        return id_

    def edge(self, relation, source, target, step=None, **attributes):
        if relation in ("reads", "writes", "feeds"):
            attributes.setdefault("confidence", Confidence.EXACT)
        if relation == "reads":
            attributes.setdefault("operation", "select")
        self.edges.append(edge_from(Relation(relation), source, target, step, attributes))

    def dataset(self, name, **attributes):
        """`SERVER:SCHEMA.TABLE`, on the server DB unless one is given."""
        server, _, name = name.rpartition(":")
        server = server or "DB"
        schema, _, table = name.partition(".")
        database = f"oracle://{server.lower()}"
        self.node(f"data_server:{server}", database=database)
        id_ = ids.node_id("dataset", database, schema, table)
        return self.node(id_, name, database=database, schema=schema, table=table, servers=[server], **attributes)

    def column(self, dataset, column):
        id_ = ids.column_id(dataset, column)
        if id_ not in self.nodes:
            holder = self.nodes[dataset]
            self.node(id_, f"{holder.name}.{column}", column=column, database=holder.database)
            self.edge("contains", dataset, id_)
        return id_

    def job(self, id_, *steps, **attributes):
        """A package's steps follow one another on success, unless they say otherwise."""
        if id_.startswith("scenario:"):
            attributes = {"version": ids.parts(id_)[1], "status": "called"} | attributes
        self._steps(self.node(id_, **attributes), None, steps)
        return id_

    def gap(self, job, reason, *mentions, detail="Could not be read"):
        id_ = ids.node_id("gap", job or "", str(len(self.nodes)))
        self.node(id_, reason, reason=reason, detail=detail, **({"job": job} if job else {}))
        if job:
            self.edge("contains", job, id_)
        for name in mentions:
            self.edge("mentions", id_, self.dataset(name))

    def graph(self, harvested_at="2026-01-02T03:04:05+00:00"):
        counts = Counter(node.kind.value for node in self.nodes.values()) | Counter(flows=len(self.flows))
        return Graph(GraphInfo("GLOBAL", harvested_at, (), dict(counts)), self.nodes.values(), self.edges, self.flows)

    def save(self, folder):
        location = str(folder / "graph.db")
        open_store(location).replace(self.graph())
        return location

    def open(self, folder):
        return odigraph.open(self.save(folder))

    def _steps(self, job, parent, steps):
        steps = [step(one) if isinstance(one, str) else one for one in steps]
        prefix = f"{ids.parts(parent)[-1]}." if parent else ""
        names = [one["name"] or f"{prefix}{number}" for number, one in enumerate(steps, 1)]
        for order, (name, one) in enumerate(zip(names, steps, strict=True)):
            attributes = {"type": "task", "order": order, "parent": parent, "code": one["text"]}
            if job.startswith("package:"):
                attributes |= {"branching": True, "on_ok": next(iter(names[order + 1 :]), None)}
            attributes = {key: value for key, value in (attributes | one["attributes"]).items() if value is not None}
            for key in attributes.keys() & {"on_ok", "on_ko", "on_error"}:
                attributes[key] = ids.step_id(job, attributes[key])
            id_ = self.node(ids.step_id(job, name), name, **attributes)
            self.edge("contains", job, id_)
            for line, statement in enumerate(filter(None, one["text"].split("; ")), 1):
                self._statement(job, id_, line, statement, one["access"])
            self._steps(job, id_, one["children"])

    def _statement(self, job, step, line, statement, facts):
        operation, _, rest = statement.partition(" ")
        if operation in ("run", "use"):
            self.edge(
                f"{operation}s",
                job,
                self.node(rest),
                step,
                **({"order": line * 10} if operation == "run" else {}),
                **facts,
            )
            return
        rest, _, condition = rest.partition(" where ")
        target, _, query = ("", "", rest) if operation == "select" else rest.partition(" < ")
        sources, filters = self._tables(query), self._tables(condition)
        for order, (dataset, columns) in enumerate([*sources, *filters, *self._tables(target)], line * 10):
            reads = order < line * 10 + len(sources) + len(filters)
            attributes = {"operation": "select" if reads else operation, "order": order, "line": line}
            attributes |= {"naming": "hard_coded", "columns": [ids.parts(column)[-1] for column in columns]}
            attributes |= {"clears": True} if operation in ("truncate", "drop") else {}
            self.edge("reads" if reads else "writes", job, dataset, step, **attributes | facts)
        for dataset, columns in self._tables(target):
            pairs = [(*pair, Subtype.IDENTITY) for pair in zip(sources[0][1] if sources else (), columns, strict=False)]
            pairs += [(column, dataset, Subtype.FILTER) for _, named in filters for column in named]
            self.flows += [Flow(*pair, Confidence.EXACT, job, step, line, statement) for pair in pairs]
            for source in dict.fromkeys(source for source, _ in [*sources, *filters]):
                self.edge("feeds", source, dataset, step, direct=source in dict(sources))

    def _tables(self, text):
        tables = [(self.dataset(name), columns) for name, columns in _TABLE.findall(text)]
        return [(table, [self.column(table, name) for name in names.split(",") if name]) for table, names in tables]


def effects(answer):
    """The effect on each dataset and job, by name."""
    return {item.label: item.effect.value for item in answer.affected if item.kind not in (Kind.COLUMN, Kind.VIEW)}


def item(answer, label):
    return next(one for one in answer.affected if one.label == label)
