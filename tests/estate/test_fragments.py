"""How fragments hold typed records, and how two descriptions of one dataset combine."""

from odigraph.model import ColumnNode, DatasetNode, StepNode, UseEdge
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.trace import Table

TABLE = Table("db", "S", "T")


def test_an_empty_string_is_an_absent_attribute_and_a_zero_is_not():
    fragment = Fragment()
    step = fragment.add_step(StepNode("step:procedure:P|1", "", type="task", order=0, code="", retries=0))
    fragment.add(UseEdge("procedure:P", "km:K", design=""))
    assert fragment.nodes[step] == StepNode(step, "", type="task", order=0, retries=0)
    assert fragment.edges[-1] == UseEdge("procedure:P", "km:K")


def described(column, column_type, **facts):
    fragment = Fragment()
    dataset = fragment.add_dataset(TABLE)
    fragment.describe(DatasetNode(dataset, "S.T", **facts))
    fragment.describe(ColumnNode(fragment.add_column(TABLE, column), column, type=column_type))
    return fragment.datasets[dataset]


def test_the_first_description_is_believed_and_later_ones_fill_it_in():
    dataset = described("A", "", description="First", models=("M2",), last_load="2025-01-01")
    dataset.merge(described("A", "DATE", description="Second", type="view", models=("M1",), last_load="2025-02-01"))
    dataset.merge(described("A", "NUMBER"))
    node = dataset.node()
    assert (node.description, node.type, node.models, node.last_load) == ("First", "view", ("M1", "M2"), "2025-02-01")
    assert [(column.name, column.type) for column in dataset.column_nodes()] == [("S.T.A", "DATE")]
