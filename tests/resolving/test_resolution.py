"""What a name means, by topology, models and settings."""

import pytest

from odigraph.config import Config
from odigraph.errors import InputError
from odigraph_loaders.names import ObjectName
from odigraph_loaders.reading.staging import stage
from odigraph_loaders.resolving.catalog import PUBLIC, Catalog, Synonym
from odigraph_loaders.resolving.connection import ConnectionNames
from odigraph_service.demo.estate import Estate

DWH, OPS = "oracle://dwh.example:1521/dwh", "oracle://ops.example:1521/ops"
ERP = "mssql://erp:1433"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    estate = Estate(context="PROD")
    dwh = estate.server("DWH", user="app[etl]")
    estate.schema("LS_STAGE", "stg", server=dwh).table("Orders", "id, amount", resource="orders")
    estate.models["LS_STAGE"].table("BOTH", "A")
    estate.schema("LS_ETL", "ETL", server=dwh).table("BOTH", "B")
    estate.schema("LS_OPS", "OPS", server=estate.server("OPS", user="READER", link="OPS_LINK")).table("PORTS", "CODE")
    estate.schema("LS_SAME", "STG", server=estate.server("AGAIN", url="jdbc:oracle:thin:@DWH.example:1521:dwh"))
    erp = estate.server("ERP", "MICROSOFT_SQL_SERVER", url="jdbc:sqlserver://erp;databaseName=Billing")
    estate.schema("LS_ERP", "dbo", server=erp).table("Invoice", "Total")
    estate.context("DEV").map("LS_STAGE", dwh.schema("STG_DEV"))
    folder = tmp_path_factory.mktemp("topology")
    return stage([str(estate.write(folder / "export.xml"))], folder / "cache").repository


def resolve(catalog, logical_schema, name):
    resolved = ConnectionNames(catalog, catalog.place(logical_schema)).table(name)
    return resolved.table.database, str(resolved.table), resolved.columns, resolved.confidence


@pytest.mark.parametrize(
    ("logical_schema", "name", "expected"),
    [
        ("LS_STAGE", ObjectName("ORDERS", "STG"), (DWH, "STG.ORDERS", ("ID", "AMOUNT"), "exact")),
        ("LS_STAGE", ObjectName("orders", "STG"), (DWH, "STG.orders", None, "exact")),
        ("LS_STAGE", ObjectName("ORDERS", "STG_DEV"), (DWH, "STG_DEV.ORDERS", ("ID", "AMOUNT"), "exact")),
        ("LS_STAGE", ObjectName("BOTH"), (DWH, "ETL.BOTH", ("B",), "exact")),
        ("LS_STAGE", ObjectName("ORDERS"), (DWH, "STG.ORDERS", ("ID", "AMOUNT"), "inferred")),
        ("LS_STAGE", ObjectName("NEW"), (DWH, "ETL.NEW", None, "exact")),
        ("LS_SAME", ObjectName("ORDERS", "STG"), (DWH, "STG.ORDERS", ("ID", "AMOUNT"), "exact")),
        ("LS_OPS", ObjectName("ORDERS", "STG"), (OPS, "STG.ORDERS", None, "exact")),
        ("LS_STAGE", ObjectName("PORTS", "OPS", link="OPS_LINK.WORLD"), (OPS, "OPS.PORTS", ("CODE",), "exact")),
        ("LS_STAGE", ObjectName("PORTS", link="OPS_LINK"), (OPS, "OPS.PORTS", ("CODE",), "inferred")),
        ("LS_STAGE", ObjectName("PORTS", "OPS", link="AWAY"), ("", "OPS.PORTS@AWAY", None, "exact")),
        ("LS_ERP", ObjectName("INVOICE"), (f"{ERP}/billing", "dbo.Invoice", ("Total",), "exact")),
        ("LS_ERP", ObjectName("Invoice", "dbo", "Archive"), (f"{ERP}/archive", "dbo.Invoice", None, "exact")),
    ],
)
def test_a_name_resolves_as_its_database_would(repository, logical_schema, name, expected):
    assert resolve(Catalog(repository, Config()), logical_schema, name) == expected


def test_synonyms_lead_to_tables_and_never_loop(repository):
    catalog = Catalog(repository, Config())
    catalog.synonyms[DWH, PUBLIC, "HARBOURS"] = Synonym(ObjectName("PORTS", "OPS", link="OPS_LINK"), "ETL")
    catalog.synonyms[DWH, PUBLIC, "BOTH"] = Synonym(ObjectName("ORDERS", "STG"), "ETL")
    catalog.synonyms[DWH, "ETL", "LOOP"] = Synonym(ObjectName("LOOP"), "ETL")
    assert resolve(catalog, "LS_STAGE", ObjectName("HARBOURS"))[:2] == (OPS, "OPS.PORTS")
    assert resolve(catalog, "LS_STAGE", ObjectName("BOTH"))[1] == "ETL.BOTH"
    assert resolve(catalog, "LS_STAGE", ObjectName("LOOP"))[1] == "ETL.LOOP"


def test_aliases_name_schemas_and_links(repository):
    catalog = Catalog(repository, Config(schema_aliases={"OLD": "STG"}, link_aliases={"AWAY": "ops:ops"}))
    assert resolve(catalog, "LS_STAGE", ObjectName("ORDERS", "OLD"))[:2] == (DWH, "STG.ORDERS")
    assert resolve(catalog, "LS_STAGE", ObjectName("PORTS", link="AWAY")) == (OPS, "OPS.PORTS", ("CODE",), "exact")
    with pytest.raises(InputError, match="no data server NOWHERE"):
        Catalog(repository, Config(link_aliases={"AWAY": "NOWHERE"}))


def test_the_context_chooses_the_schema_unless_one_is_pinned(repository):
    catalog = Catalog(repository, Config(), "dev")
    assert catalog.place("ls_stage").schema == "STG_DEV"
    pinned = catalog.place("LS_STAGE", context="PROD")
    assert (pinned.schema, pinned.pinned_context) == ("STG", "PROD")
    unmapped = catalog.place("LS_OPS")
    assert (unmapped.schema, unmapped.unmapped) == ("LS_OPS", True)


def test_an_unknown_context_lists_the_known_ones(repository):
    with pytest.raises(InputError, match="DEV, PROD"):
        Catalog(repository, Config(), "TEST")
