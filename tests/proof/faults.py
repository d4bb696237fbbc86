"""Plants faults in the bundle that `convert` writes, and counts those that the proof of logic calls a difference.

python -m tests.proof.faults EXPORTS [--seed N] [--each N]
"""

import argparse
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import sqlglot
from sqlglot import exp

import odigraph
from odigraph_loaders.sql.equivalence import SqlScript
from odigraph_service.bundle.conversion import ConversionRequest
from odigraph_service.proof.code_files import MigratedCode
from odigraph_service.proof.logic import LogicJudge
from odigraph_service.proof.reference import OdiReference
from tests.harvesting import Harvested


def stored_values(tree):
    """Those that go straight into the target, so that no fault lands in a value that nothing uses."""
    if isinstance(tree, exp.Insert) and isinstance(tree.expression, exp.Select):
        values = [each.unalias() for each in tree.expression.expressions]
    else:
        values = [
            value for each in tree.find_all(exp.Insert) if each is not tree for value in each.expression.expressions
        ]
    return [each for each in values if each.find(exp.Column) and not each.find(exp.Subquery)]


def joins(tree):
    return [each for each in tree.find_all(exp.Join) if each.args.get("on")]


def other_columns(column):
    """Those that its query names of the same table."""
    owner = column.find_ancestor(exp.Select, exp.Merge)
    namesakes = (each for each in owner.find_all(exp.Column) if each.find_ancestor(exp.Select, exp.Merge) is owner)
    return [each for each in namesakes if each.table == column.table and each.name != column.name]


def misname(columns, random):
    column = random.choice([each for each in columns if other_columns(each)])
    column.replace(random.choice(other_columns(column)).copy())


def wrong_column(tree, random):
    misname([each for each in stored_values(tree) if isinstance(each, exp.Column)], random)


def made_constant(tree, random):
    random.choice(stored_values(tree)).replace(exp.Literal.string("0"))


def lost_filter(tree, random):
    random.choice([each for each in tree.find_all(exp.Where) if isinstance(each.parent, exp.Select)]).pop()


def added_filter(tree, random):
    plain = [each for each in stored_values(tree) if isinstance(each, exp.Column) and isinstance(tree, exp.Insert)]
    condition = exp.Length(this=exp.cast(random.choice(plain), "string")) > 1
    tree.expression.where(condition, copy=False)


def wrong_join_key(tree, random):
    misname([column for join in joins(tree) for column in join.args["on"].find_all(exp.Column)], random)


def wrong_join_type(tree, random):
    """Only the last join, since a later one on its columns would make an outer join an inner one again."""
    join = sorted(joins(tree), key=lambda each: each.find(exp.Identifier).meta["start"])[-1]
    join.set("kind", None)
    join.set("side", None if join.side else "LEFT")


def wrong_grouping(tree, random):
    """The first key goes, since the others may follow from it."""
    random.choice([each for each in tree.find_all(exp.Group) if len(each.expressions) > 1]).expressions.pop(0)


def wrong_load_mode(tree, random):
    insert = random.choice([tree] if tree.args.get("overwrite") else [])
    insert.set("overwrite", False)


FAULTS = (
    wrong_column,
    made_constant,
    lost_filter,
    added_filter,
    wrong_join_key,
    wrong_join_type,
    wrong_grouping,
    wrong_load_mode,
)


def planted(reference, seed, each):
    """Yields the fault's name, the verdict on its table, and the faulty statement, for `each` tables of a kind."""
    random = Random(seed)
    loads = [
        (dataset, statement)
        for dataset in reference.targets
        for statement in reference.code.statements.get(reference.names.get(dataset), ())
        if isinstance(statement.tree, exp.Insert | exp.Merge) and "quarantine" not in statement.target[-1]
    ]
    for fault in FAULTS:
        count = 0
        for dataset, statement in random.sample(loads, len(loads)):
            tree = sqlglot.parse_one(statement.text, "databricks")
            try:
                fault(tree, random)
            except IndexError:  # The statement has no place for this fault.
                continue
            faulty = tree.sql("databricks")
            scripts = [SqlScript(path, text.replace(statement.text, faulty)) for path, text in reference.scripts]
            assert scripts != reference.scripts
            yield fault.__name__, LogicJudge(reference, MigratedCode(scripts)).table(dataset), faulty
            if (count := count + 1) == each:
                break


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=100, help="The most faults of one kind.")
    options, counts = parser.parse_args(), Counter()
    with TemporaryDirectory() as folder, odigraph.open(Harvested(Path(folder), options.exports).location) as graph:
        reference = graph.ask(OdiReference, ConversionRequest("faults"))
    for kind, table, _ in planted(reference, options.seed, options.each):
        counts[kind, table.status.value] += 1
        if table.status != "different":
            print(
                kind,
                table.table,
                table.status,
                *(f"{each.reason} {each.odi[:150]} | {each.databricks[:150]}" for each in table.findings),
                sep="\n  ",
                flush=True,
            )
    for (kind, status), number in counts.items():
        print(f"{kind:<16} {status:<10} {number}")
    return any(status != "different" for _, status in counts)


if __name__ == "__main__":
    raise SystemExit(main())
