"""Where Fernhill's data lives, in production and in development."""

from odigraph_service.demo.estate import Estate
from odigraph_service.demo.estate.models import DatastoreRow

Tables = dict[str, DatastoreRow]
"""The datastores, by LOGICAL_SCHEMA.TABLE."""

_SERVERS = {"SHOP": "SHOP_DB", "HR": "PAYROLL_DB", "STG": "WAREHOUSE", "DW": "WAREHOUSE", "MART": "WAREHOUSE"}
_DIRECTORIES = {"INBOX": "/data/inbox", "OUTBOX": "/data/outbox"}

_FILES = {
    "RETURNS": "RETURN_ID, ORDER_ID, RETURNED_ON, REFUND, REASON",
    "FX_RATES": "CURRENCY, RATE_DATE, RATE",
    "TARGETS": "STORE_ID, YEAR_MONTH, TARGET",
}

# The first column of each is its key, unless _KEYS says otherwise.
_SHOP = {
    "CUSTOMERS": "CUSTOMER_ID NUMBER(10), FIRST_NAME VARCHAR2(60), LAST_NAME VARCHAR2(60), EMAIL VARCHAR2(200),"
    " COUNTRY CHAR(2), JOINED_ON DATE",
    "PRODUCTS": "PRODUCT_ID NUMBER(10), NAME VARCHAR2(120), CATEGORY VARCHAR2(40), UNIT_COST NUMBER(10,2), NOTES CLOB",
    "STORES": "STORE_ID NUMBER(4), NAME VARCHAR2(80), REGION VARCHAR2(40)",
    "ORDERS": "ORDER_ID NUMBER(12), CUSTOMER_ID NUMBER(10), STORE_ID NUMBER(4), SELLER_ID NUMBER(6), ORDER_DATE DATE,"
    " STATUS VARCHAR2(12), CURRENCY CHAR(3), DISCOUNT NUMBER(3,2)",
    "ORDER_LINES": "LINE_ID NUMBER(14), ORDER_ID NUMBER(12), PRODUCT_ID NUMBER(10), QUANTITY NUMBER(6),"
    " UNIT_PRICE NUMBER(10,2)",
}
_TABLES = {
    **{f"{schema}.{name}": columns for schema in ("SHOP", "STG") for name, columns in _SHOP.items()},
    "STG.RETURNS": "RETURN_ID NUMBER(12), ORDER_ID NUMBER(12), RETURNED_ON DATE, REFUND NUMBER, REASON VARCHAR2(200)",
    "STG.FX_RATES": "CURRENCY CHAR(3), RATE_DATE DATE, RATE NUMBER",
    "STG.TARGETS": "STORE_ID NUMBER(4), YEAR_MONTH CHAR(6), TARGET NUMBER(12,2)",
    "DW.DIM_CUSTOMER": "CUSTOMER_ID NUMBER(10), FULL_NAME VARCHAR2(121), EMAIL VARCHAR2(200), COUNTRY CHAR(2)",
    "DW.DIM_PRODUCT": "PRODUCT_ID NUMBER(10), NAME VARCHAR2(120), CATEGORY VARCHAR2(40), UNIT_COST NUMBER(10,2)",
    "DW.DIM_STORE": "STORE_ID NUMBER(4), NAME VARCHAR2(80), REGION VARCHAR2(40)",
    "DW.FACT_SALES": "LINE_ID NUMBER(14), CUSTOMER_ID NUMBER(10), PRODUCT_ID NUMBER(10), STORE_ID NUMBER(4),"
    " SELLER_ID NUMBER(6), SALE_DATE DATE, AMOUNT NUMBER(12,2)",
    "DW.FACT_RETURNS": "RETURN_ID NUMBER(12), CUSTOMER_ID NUMBER(10), REFUND NUMBER(12,2), DAYS_KEPT NUMBER(4)",
    "DW.CUSTOMER_VALUE": "CUSTOMER_ID NUMBER(10), SPENT NUMBER(14,2), REFUNDED NUMBER(14,2), LAST_SALE DATE",
    "DW.LOAD_AUDIT": "AUDIT_ID NUMBER(10), CHECKED_AT TIMESTAMP WITH TIME ZONE, NEWEST_ORDER DATE",
    "MART.DAILY_REVENUE": "STORE_ID NUMBER(4), SALE_DATE DATE, REVENUE NUMBER(14,2), MARGIN NUMBER(14,2)",
    "MART.STORE_PERFORMANCE": "STORE_NAME VARCHAR2(80), YEAR_MONTH CHAR(6), REVENUE NUMBER(14,2), TARGET NUMBER(12,2)",
    "MART.CUSTOMER_SEGMENTS": "CUSTOMER_ID NUMBER(10), EMAIL VARCHAR2(200), NET_VALUE NUMBER(14,2), DECILE NUMBER(2)",
    "MART.COMMISSIONS": "EMPLOYEE_ID NUMBER(6), FULL_NAME VARCHAR2(121), COMMISSION NUMBER(10,2)",
    "MART.CATALOGUE_MAILING": "CUSTOMER_ID NUMBER(10), FULL_NAME VARCHAR2(121), COUNTRY CHAR(2)",
}
_KEYS = {
    "STG.FX_RATES": "CURRENCY, RATE_DATE",
    "STG.TARGETS": "STORE_ID, YEAR_MONTH",
    "MART.DAILY_REVENUE": "STORE_ID, SALE_DATE",
    "MART.STORE_PERFORMANCE": "STORE_NAME, YEAR_MONTH",
}


def add_topology(estate: Estate) -> None:
    development = estate.context("DEV")
    for schema, server in _SERVERS.items():
        estate.schema(schema, server=estate.server(server, user="ODI_ETL"))
        development.map(schema, estate.server("SANDBOX", user="ODI_ETL").schema(f"{schema}_DEV"))
    for schema, directory in _DIRECTORIES.items():
        estate.files(schema, directory)
        development.map(schema, estate.server("FILE_SERVER").schema(f"/sandbox{directory}"))
    estate.default_context.agent("NIGHT_AGENT", host="etl.fernhill.example", max_sessions=4)


def add_tables(estate: Estate) -> Tables:
    tables = {
        f"INBOX.{name}": estate.schema("INBOX").table(name, columns, resource=f"{name.lower()}.csv")
        for name, columns in _FILES.items()
    }
    for name, columns in _TABLES.items():
        tables[name] = estate.table(name, columns, key=_KEYS.get(name, columns.split()[0]))

    tables["STG.ORDERS"].text("ITxtDesc", "The shop's orders since the last load.")
    tables["SHOP.CUSTOMERS"].journalize(estate.km("JKM Oracle Simple"))
    sales = tables["DW.FACT_SALES"].partitions(["SALES_ARCHIVE", "SALES_CURRENT"])
    sales.columns["AMOUNT"].text("ITxtColDesc", "In euros, after the discount.")
    sales.references("CUSTOMER_ID", tables["DW.DIM_CUSTOMER"])
    sales.references("PRODUCT_ID", tables["DW.DIM_PRODUCT"])
    return tables
