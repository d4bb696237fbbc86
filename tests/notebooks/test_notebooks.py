"""Each notebook runs top to bottom on the demo, and a cell added at its end reports what it found."""

import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.command_line import exit_code

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"

SPARK = """
import csv, sys, types

def sql(query, args):
    assert ":since" in query and "system.access.column_lineage" in query and list(args) == ["since"]
    return types.SimpleNamespace(toLocalIterator=lambda: csv.DictReader(open({lineage!r}, encoding="utf-8")))

builder = types.SimpleNamespace(getOrCreate=lambda: types.SimpleNamespace(sql=sql))
sys.modules["pyspark"] = sys.modules["pyspark.sql"] = types.SimpleNamespace(
    SparkSession=types.SimpleNamespace(builder=builder)
)
STORE, CONFIG = {store!r}, {config!r}
"""
MISWIRED = [
    ["DW.FACT_SALES.SELLER_ID", "not_observed", "STG.ORDERS.SELLER_ID"],
    ["DW.FACT_SALES.SELLER_ID", "only_in_unity", "STG.ORDERS.STORE_ID"],
]
WIRING = "sorted(differences[['target', 'status', 'source']].values.tolist())"


def run(name, folder, question, parameters=""):
    """Gives the value of `question` after the last cell, and the number of pictures."""
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    [settings] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    settings.source += f"\n{parameters}"
    notebook.cells.append(nbformat.v4.new_code_cell(f"import json; print(json.dumps({question}))"))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in outputs if "Warning:" in output.get("text", "")]
    return json.loads(outputs[-1].text), sum("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("name", ["assessment", "impact", "unity_catalog"])
def test_it_is_committed_without_outputs(name):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_impact(tmp_path):
    question = "[quiet[['effect', 'name']].values.tolist(), sorted(consumers['owner']), list(hops['source'])]"
    (quiet, owners, sources), pictures = run("impact", tmp_path, question)
    assert quiet == [["silent", "Audit the load"], ["emptied", "DW.FACT_RETURNS"]]
    assert owners == ["Finance", "Marketing", "People team"]
    assert "SHOP.ORDERS.DISCOUNT" in sources
    assert pictures == 4


def test_assessment(tmp_path):
    question = "[sorted(set(units['Name']) - set(moving['Name'])), [unit.name for unit in pilot.units]]"
    (retired, pilot), pictures = run("assessment", tmp_path, question, "OUTPUT = 'out'")
    assert retired == ["Load CATALOGUE_MAILING"]
    assert pilot.index("Merge FACT_SALES") < pilot.index("Compute COMMISSIONS")
    assert "Load CUSTOMER_SEGMENTS" not in pilot
    assert "Compute COMMISSIONS" in (tmp_path / "out" / "assessment.html").read_text(encoding="utf-8")
    assert pictures == 3


def test_unity_catalog(tmp_path):
    (wiring, reached), pictures = run("unity_catalog", tmp_path, f"[{WIRING}, list(reached['reaches'])]")
    assert wiring == MISWIRED
    assert any(name.startswith("MART.COMMISSIONS") for name in reached)
    assert pictures == 1


def test_unity_catalog_through_a_stand_in_for_spark(tmp_path):
    demo = tmp_path / "demo"
    assert exit_code("demo", "--folder", demo) == 0
    files = {"store": "odigraph.db", "config": "odigraph.toml", "lineage": "unity/column_lineage.csv"}
    parameters = SPARK.format(**{key: str(demo / name) for key, name in files.items()})
    assert run("unity_catalog", tmp_path, WIRING, parameters)[0] == MISWIRED
