"""Fernhill's mappings. None of them reads STG.ORDERS, so ODI's own lineage ends there."""

from odigraph_service.demo.estate import Estate
from odigraph_service.demo.estate.mappings import OdiMapping
from odigraph_service.demo.tables import Tables

_RELOAD = {"TRUNCATE_TARGET_TABLE": True}
_DATE_COLUMNS = {"RETURNS": "RETURNED_ON", "FX_RATES": "RATE_DATE"}


def staging(estate: Estate, tables: Tables) -> list[OdiMapping]:
    """A copy of each shop table and each file."""
    estate.folder("Staging")
    mappings = []
    for source in tables.values():
        if source.model.name not in ("SHOP", "INBOX"):
            continue
        mapping = estate.mapping(f"Stage {source.name}")
        rows = mapping.source(source, "SRC")
        if source.name == "ORDERS":
            rows = mapping.filter(rows, "SRC.ORDER_DATE >= TO_DATE('#SALES.LAST_LOAD', 'YYYY-MM-DD')")
        date = _DATE_COLUMNS.get(source.name)
        parsed = {date: f"TO_DATE(SRC.{date}, 'YYYY-MM-DD')"} if date else {}
        mapping.target(tables[f"STG.{source.name}"], rows, parsed, by_name=True)
        mapping.design(options=_RELOAD)
        mappings.append(mapping)
    return mappings


def dimensions(estate: Estate, tables: Tables) -> list[OdiMapping]:
    estate.folder("Warehouse")
    estate.function("TIDY($(text))", "INITCAP(TRIM($(text)))")
    own_merge = estate.km("IKM Fernhill Merge", description="Merges, then gathers statistics.")
    own_merge.task(
        'merge into <%=odiRef.getTable("L", "TARG_NAME", "A")%> T\n'
        'using <%=odiRef.getTable("L", "INT_NAME", "W")%> S\n'
        'on (<%=odiRef.getColList("", "T.[COL_NAME] = S.[COL_NAME]", " and ", "", "UK")%>)\n'
        'when matched then update set <%=odiRef.getColList("", "T.[COL_NAME] = S.[COL_NAME]", ", ", "", "UPD")%>',
        name="Merge rows",
    )
    own_merge.task('analyze table <%=odiRef.getTable("L", "TARG_NAME", "A")%> estimate statistics', name="Analyze")

    customer = estate.mapping("Load DIM_CUSTOMER")
    names = {"FULL_NAME": "C.FIRST_NAME || ' ' || C.LAST_NAME", "EMAIL": "LOWER(C.EMAIL)"}
    customer.target(tables["DW.DIM_CUSTOMER"], customer.source(tables["STG.CUSTOMERS"], "C"), names, by_name=True)
    customer.design(ikm=own_merge)

    product = estate.mapping("Load DIM_PRODUCT")
    products = product.source(tables["STG.PRODUCTS"], "P")
    product.target(tables["DW.DIM_PRODUCT"], products, {"CATEGORY": "TIDY(P.CATEGORY)"}, by_name=True)
    product.design(ikm="IKM Oracle Merge")

    store = estate.mapping("Load DIM_STORE")
    store.target(tables["DW.DIM_STORE"], store.source(tables["STG.STORES"], "S"))
    store.design(ikm="IKM Oracle Merge")
    return [customer, product, store]


def daily_revenue(estate: Estate, tables: Tables) -> OdiMapping:
    mapping = estate.mapping("Load DAILY_REVENUE")
    sales, products = mapping.source(tables["DW.FACT_SALES"], "F"), mapping.source(tables["DW.DIM_PRODUCT"], "P")
    totals = {
        "STORE_ID": "F.STORE_ID",
        "SALE_DATE": "TRUNC(F.SALE_DATE)",
        "REVENUE": "SUM(F.AMOUNT)",
        "MARGIN": "SUM(F.AMOUNT - P.UNIT_COST)",
    }
    rows = mapping.aggregate(mapping.lookup(sales, products, "F.PRODUCT_ID = P.PRODUCT_ID"), totals)
    mapping.target(tables["MART.DAILY_REVENUE"], rows)
    mapping.design(options=_RELOAD)
    return mapping


def store_performance(estate: Estate, tables: Tables) -> OdiMapping:
    mapping = estate.mapping("Load STORE_PERFORMANCE")
    revenue, stores = mapping.source(tables["MART.DAILY_REVENUE"], "R"), mapping.source(tables["DW.DIM_STORE"], "S")
    rows = mapping.join(
        mapping.join(revenue, stores, "R.STORE_ID = S.STORE_ID"),
        mapping.source(tables["STG.TARGETS"], "T"),
        "T.STORE_ID = R.STORE_ID AND T.YEAR_MONTH = TO_CHAR(R.SALE_DATE, 'YYYYMM')",
    )
    totals = {
        "STORE_NAME": "S.NAME",
        "YEAR_MONTH": "T.YEAR_MONTH",
        "REVENUE": "SUM(R.REVENUE)",
        "TARGET": "MAX(T.TARGET)",
    }
    mapping.target(tables["MART.STORE_PERFORMANCE"], mapping.aggregate(rows, totals))
    mapping.design(options=_RELOAD)
    return mapping


def customer_segments(estate: Estate, tables: Tables) -> OdiMapping:
    mapping = estate.mapping("Load CUSTOMER_SEGMENTS")
    value, customers = mapping.source(tables["DW.CUSTOMER_VALUE"], "V"), mapping.source(tables["DW.DIM_CUSTOMER"], "C")
    rows = mapping.join(value, customers, "V.CUSTOMER_ID = C.CUSTOMER_ID")
    scores = {"NET_VALUE": "V.SPENT", "DECILE": "NTILE(10) OVER (ORDER BY V.SPENT DESC)"}
    mapping.target(tables["MART.CUSTOMER_SEGMENTS"], rows, scores, by_name=True)
    mapping.design(options=_RELOAD)
    return mapping


def deduct_refunds(segments: OdiMapping) -> None:
    """A correction to `customer_segments`."""
    segments.components["CUSTOMER_SEGMENTS"]["NET_VALUE"].map("V.SPENT - NVL(V.REFUNDED, 0)")


def catalogue_mailing(estate: Estate, tables: Tables) -> OdiMapping:
    mapping = estate.mapping("Load CATALOGUE_MAILING")
    rows = mapping.filter(mapping.source(tables["DW.DIM_CUSTOMER"], "C"), "C.EMAIL IS NULL")
    mapping.target(tables["MART.CATALOGUE_MAILING"], rows)
    mapping.design(options=_RELOAD)
    return mapping
