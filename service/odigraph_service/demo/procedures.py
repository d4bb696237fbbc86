"""Fernhill's Procedures: hand-written code, inside which ODI sees no lineage."""

from odigraph_service.demo.estate import Estate
from odigraph_service.demo.estate.procedures import Procedure

_MERGE_SALES = """\
merge into <%=odiRef.getObjectName("L", "FACT_SALES", "DW", "D")%> f
using (
  select l.LINE_ID, o.CUSTOMER_ID, l.PRODUCT_ID, o.STORE_ID, o.SELLER_ID, o.ORDER_DATE,
         l.QUANTITY * l.UNIT_PRICE * (1 - o.DISCOUNT) * nvl(x.RATE, 1) as AMOUNT
  from <%=odiRef.getObjectName("L", "ORDERS", "STG", "D")%> o
  join <%=odiRef.getObjectName("L", "ORDER_LINES", "STG", "D")%> l on l.ORDER_ID = o.ORDER_ID
  left join <%=odiRef.getObjectName("L", "FX_RATES", "STG", "D")%> x
    on x.CURRENCY = o.CURRENCY and x.RATE_DATE = trunc(o.ORDER_DATE)
  where o.STATUS <> 'CANCELLED'
) s
on (f.LINE_ID = s.LINE_ID)
when matched then update set f.AMOUNT = s.AMOUNT
when not matched then insert (LINE_ID, CUSTOMER_ID, PRODUCT_ID, STORE_ID, SELLER_ID, SALE_DATE, AMOUNT)
  values (s.LINE_ID, s.CUSTOMER_ID, s.PRODUCT_ID, s.STORE_ID, s.SELLER_ID, s.ORDER_DATE, s.AMOUNT)"""

# Its schema names are typed in, so no change to the topology would mend it.
_INSERT_RETURNS = """\
insert into DW.FACT_RETURNS (RETURN_ID, CUSTOMER_ID, REFUND, DAYS_KEPT)
select r.RETURN_ID, o.CUSTOMER_ID, r.REFUND, r.RETURNED_ON - o.ORDER_DATE
from STG.RETURNS r, STG.ORDERS o
where o.ORDER_ID (+) = r.ORDER_ID"""

_AUDIT = """\
insert into <%=odiRef.getObjectName("L", "LOAD_AUDIT", "DW", "D")%> (AUDIT_ID, CHECKED_AT, NEWEST_ORDER)
select :SALES.AUDIT_ID_NEXTVAL, systimestamp, max(ORDER_DATE)
from <%=odiRef.getObjectName("L", "ORDERS", "STG", "D")%>"""

_COMMISSIONS = """\
declare
  cursor sellers is
    select e.EMPLOYEE_ID, e.FULL_NAME, sum(f.AMOUNT) as SOLD
    from <%=odiRef.getObjectName("L", "FACT_SALES", "DW", "D")%> f
    join <%=odiRef.getObjectName("L", "DIM_EMPLOYEE", "DW", "D")%> e on e.EMPLOYEE_ID = f.SELLER_ID
    where f.SALE_DATE >= trunc(sysdate, 'MM')
    group by e.EMPLOYEE_ID, e.FULL_NAME;
  earned number;
begin
  delete from <%=odiRef.getObjectName("L", "COMMISSIONS", "MART", "D")%>;
  for seller in sellers loop
    earned := round(seller.SOLD * #SALES.COMMISSION_PERCENT / 100, 2);
    insert into <%=odiRef.getObjectName("L", "COMMISSIONS", "MART", "D")%> (EMPLOYEE_ID, FULL_NAME, COMMISSION)
    values (seller.EMPLOYEE_ID, seller.FULL_NAME, earned);
  end loop;
end;"""

_UNLOAD = """\
OdiSqlUnload "-FILE=<%=odiRef.getSchemaName("OUTBOX", "D")%>/revenue.csv" \
"-DRIVER=<%=odiRef.getInfo("SRC_JAVA_DRIVER")%>" "-URL=<%=odiRef.getInfo("SRC_JAVA_URL")%>" \
"-USER=<%=odiRef.getInfo("SRC_USER_NAME")%>" "-PASS=<%=odiRef.getInfo("SRC_ENCODED_PASS")%>" "-FIELD_SEP=,"
select SALE_DATE, sum(REVENUE) as REVENUE
from <%=odiRef.getObjectName("L", "DAILY_REVENUE", "MART", "D")%>
group by SALE_DATE"""


def merge_sales(estate: Estate) -> Procedure:
    return estate.procedure("Merge FACT_SALES").task(_MERGE_SALES, "DW", name="Merge new orders")


def rebuild_returns(estate: Estate) -> Procedure:
    procedure = estate.procedure("Rebuild FACT_RETURNS")
    procedure.task("truncate table DW.FACT_RETURNS", "DW", name="Empty the table")
    return procedure.task(_INSERT_RETURNS, "DW", name="Match returns to orders")


def audit(estate: Estate) -> Procedure:
    estate.sequence("AUDIT_ID", on="DW")
    return estate.procedure("Audit the load").task(_AUDIT, "DW", name="Note the newest order", ignore_errors=True)


def customer_value(estate: Estate) -> Procedure:
    """The package's body is in files/database."""
    call = 'begin\n  <%=odiRef.getSchemaName("DW", "D")%>.CUSTOMER_METRICS.REFRESH;\nend;'
    return estate.procedure("Refresh CUSTOMER_VALUE").task(call, "DW", name="Call CUSTOMER_METRICS")


def commissions(estate: Estate) -> Procedure:
    estate.variable("COMMISSION_PERCENT", 3)
    return estate.procedure("Compute COMMISSIONS").task(_COMMISSIONS, "MART", name="Pay each seller")


def export_revenue(estate: Estate) -> Procedure:
    """Nobody can tell from ODI what its shell script does, so that is a gap."""
    procedure = estate.procedure("Export revenue")
    procedure.task(_UNLOAD, name="Write revenue.csv", technology="SUNOPSIS_API", source_on="MART")
    return procedure.task("/opt/fernhill/bin/send_to_bank.sh", name="Send to the bank", technology="OPERATING_SYSTEM")
