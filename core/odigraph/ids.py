"""Node ids. They are made of names, never of ODI's numbers, so exporting a repository again keeps them."""

from odigraph.model import Kind

_COLUMN = f"{Kind.COLUMN}:"
_DATASET = f"{Kind.DATASET}:"


def _escape(part: str) -> str:
    return part.replace("%", "%25").replace("|", "%7C")


def node_id(kind: str, *path: str) -> str:
    """Returns an id such as `mapping:SALES|Staging|Load orders` or `scenario:LOAD_DW|001`."""
    return f"{kind}:{'|'.join(map(_escape, path))}"


def parts(node: str) -> list[str]:
    """The path that `node_id` was given."""
    return [part.replace("%7C", "|").replace("%25", "%") for part in node.partition(":")[2].split("|")]


def kind_of(node: str) -> Kind:
    return Kind(node.partition(":")[0])


def column_id(dataset: str, column: str) -> str:
    return f"{_COLUMN}{dataset[len(_DATASET) :]}|{_escape(column)}"


def is_column(node: str) -> bool:
    return node.startswith(_COLUMN)


def dataset_of(node: str) -> str:
    """The dataset that holds a column. A dataset's own id comes back unchanged."""
    return _DATASET + node[len(_COLUMN) : node.rindex("|")] if node.startswith(_COLUMN) else node


def step_id(job: str, key: str) -> str:
    """`key` tells the step from the job's others, such as "3" or "2.10"."""
    return f"{Kind.STEP}:{job}|{_escape(key)}"


def job_of(step: str) -> str:
    return step[len(Kind.STEP) + 1 : step.rindex("|")]
