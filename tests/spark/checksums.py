"""A small estate to reconcile, and its checksums worked out in Python from Oracle's documented formats."""

from collections import defaultdict
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext
from hashlib import md5

from odigraph_service.demo.estate import Estate
from odigraph_service.reconciliation.plan import read_plan
from tests.command_line import exit_code

COLUMNS = "ID NUMBER(10), NAME VARCHAR2(40), AMOUNT NUMBER(12,2), DUE DATE, STATE CHAR(3)"
COPY = "ID, NAME, AMOUNT, DUE, STATE"
ROWS = [
    (1, "Zoë 日本", Decimal("0.50"), datetime(2024, 1, 31, 14, 30, 5), "A  "),
    (2, " trailing ", Decimal("-1234567.89"), datetime(1899, 12, 31), "   "),
    (3, None, Decimal(0), None, None),
    (4, "a,b", None, datetime(9999, 12, 31, 23, 59, 59), "ABC"),
]


def write_queries(folder, *options):
    """SHOP.ORDERS is copied to STG.ORDERS, and that to DW.ORDERS, whose key DW.LINES refers to."""
    estate = Estate()
    for name in ("SHOP.ORDERS", "STG.ORDERS"):
        estate.table(name, COLUMNS, key="ID")
    estate.table("DW.ORDERS", f"ORDER_KEY NUMBER, {COLUMNS}, LOADED DATE, AGE NUMBER", key="ORDER_KEY").key("ID", "AK")
    estate.table("DW.LINES", "ORDER_KEY NUMBER, NOTE VARCHAR2(9), DOC XMLTYPE")
    estate.procedure("Stage", f"insert into STG.ORDERS ({COPY}) select {COPY} from SHOP.ORDERS", on="STG")
    values = f"DW.KEYS.nextval, {COPY}, now, trunc(now - DUE) from (select o.*, sysdate now from STG.ORDERS o)"
    estate.procedure("Load", f"insert into DW.ORDERS select {values}", on="DW")
    estate.procedure("Lines", "insert into DW.LINES select ORDER_KEY, 'SYSDATE', null from DW.ORDERS", on="DW")
    store = folder / "graph.db"
    assert exit_code("harvest", estate.write(folder / "export.xml"), "--store", store) == 0
    assert exit_code("reconcile", "-o", folder / "checks", "--store", store, *options) == 0
    return {table.name: table for table in read_plan(folder / "checks").tables}


def _as_oracle_writes(value, name):
    """FM…0.0000000000 gives a minus sign, one or more whole digits and ten decimals. RTRIM of blanks is NULL."""
    if isinstance(value, int | Decimal):
        with localcontext(prec=40):
            return f"{Decimal(value).quantize(Decimal('1e-10'), ROUND_HALF_UP):f}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "microseconds")
    return (value.rstrip(" ") or None) if name == "STATE" and value else value


def _hash(text, digits=12):
    return None if text is None else int(md5(text.encode()).hexdigest()[:digits], 16)


def result_lines(table, system, rows, buckets=64):
    """The header and the lines of a query's result. The first column is the key."""
    found = defaultdict(list)
    for row in rows:
        cells = [_hash(_as_oracle_writes(value, name)) for value, (name, _) in zip(row, table.columns, strict=True)]
        weight = _hash(str(cells[0] or -1), 8) + 1
        found[weight % buckets].append((weight, cells))
    header = "QUERY_ID LINE_COUNT BUCKET ROW_COUNT KEY_COUNT KEY_SUM ROW_SUM".split()  # noqa: SIM905
    lines = [header + [heading for _, heading in table.columns]]
    for bucket, own in sorted(found.items()):
        whole_rows = sum(_hash(str(sum((cell or -1) * n for n, cell in enumerate(cells, 1)))) for _, cells in own)
        line = [f"{system}:{table.query_id}", len(found), bucket, len(own), len({cells[0] for _, cells in own})]
        line += [f"x{sum(weight for weight, _ in own)}", f"x{whole_rows}"]
        for place in range(len(table.columns)):
            nulls = sum(cells[place] is None for _, cells in own)
            line.append(f"n{nulls}x{sum(weight * (cells[place] or 0) for weight, cells in own)}")
        lines.append(list(map(str, line)))
    return lines if found else [*lines, [f"{system}:{table.query_id}", "1"] + [""] * (len(lines[0]) - 2)]


def as_csv(lines, separator=","):
    return "".join(separator.join(line) + "\n" for line in lines)
