"""An estate with the names that catalogs stumble over."""

from itertools import pairwise

from odigraph_service.demo.estate import Estate

SERVERS = [
    ("ORCL SRC", "ORACLE", "jdbc:oracle:thin:@<host>:<port>:<sid>"),
    ("ORCL_SRC", "ORACLE", "jdbc:oracle:thin:@<host>:<port>:<sid>"),
    ("Données 100%", "ORACLE", "jdbc:oracle:thin:@<host>:<port>:<sid>"),
    ("CRM", "MICROSOFT_SQL_SERVER", r"jdbc:sqlserver://crm.example\EAST;databaseName=Crm"),
    ("SIX", "ORACLE", "jdbc:oracle:thin:@//[2001:db8::1]:1521/1DW"),
]
TABLES = ["ORDERS", "ORDERS", "EMP#", "Order Lines (old)", "A:B"]
COLUMNS = "ID, DATE, GRÖSSE"


def awkward_estate():
    """A chain of mappings, each of which copies every column to the next table."""
    estate = Estate()
    tables = [
        estate.schema(f"L{number}", "APP", server=estate.server(name, technology, url=url)).table(table, COLUMNS)
        for number, ((name, technology, url), table) in enumerate(zip(SERVERS, TABLES, strict=True))
    ]
    folders = {"DRIVE": r"C:\data files\in", "SHARE": "//nas one/out"}
    tables += [estate.files(name, folder).table("sales, 2024.csv", COLUMNS) for name, folder in folders.items()]
    for number, (source, target) in enumerate(pairwise(tables)):
        mapping = estate.mapping(f"Load v1.{number} (new), für 100%")
        mapping.target(target, mapping.source(source, "S"))
    estate.procedure("Double", "update ORDERS set ID = ID * 2, GRÖSSE = ID", on="L0")
    estate.procedure("Opaque", "begin NOT_HARVESTED; end;", on="L0")
    return estate
