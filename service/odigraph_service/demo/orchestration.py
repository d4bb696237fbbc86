"""What runs Fernhill's jobs, with the faults that such things gather over the years, and the logs of the runs."""

from datetime import datetime, timedelta

from odigraph_service.demo import mappings, procedures
from odigraph_service.demo.estate import Estate, plan_run, schedule, session
from odigraph_service.demo.estate.load_plans import LoadPlan
from odigraph_service.demo.estate.scenarios import Scenario
from odigraph_service.demo.tables import Tables

LOGGED_DAYS = 120
_FAILED_NIGHTS = (9, 47)


def add_jobs(estate: Estate, tables: Tables, today: datetime) -> None:
    last_load = estate.variable(
        "LAST_LOAD",
        query="select to_char(max(SALE_DATE), 'YYYY-MM-DD')\n"
        'from <%=odiRef.getObjectName("L", "FACT_SALES", "DW", "D")%>',
        on="DW",
    )
    copies = mappings.staging(estate, tables)
    staging = estate.scenario(estate.package("Load staging", last_load, *copies))
    warehouse = _warehouse(estate, tables)

    estate.folder("Marts")
    segments = mappings.customer_segments(estate, tables)
    designs = (mappings.daily_revenue(estate, tables), mappings.store_performance(estate, tables), segments)
    marts = [*map(estate.scenario, designs), estate.scenario(procedures.commissions(estate))]

    # Drift: the mapping was corrected, and nobody generated its scenario again.
    mappings.deduct_refunds(segments)
    segments.set(LastDate=today - timedelta(days=20))

    # A fault: STORE_PERFORMANCE reads DAILY_REVENUE while that is being loaded.
    plan = estate.load_plan("NIGHTLY", staging, warehouse)
    plan.root.parallel(*marts, name="Marts")
    schedule(plan, "01:30", context="PROD", agent="NIGHT_AGENT")
    _log_nights(plan, [staging, warehouse, *marts], today)

    # The crontab starts this one.
    export = estate.scenario(procedures.export_revenue(estate))
    for days in range(1, LOGGED_DAYS):
        session(export, today - timedelta(days=days, hours=-6), seconds=12, rows=900 - days, context="PROD")

    # Dead weight: nothing has run it for months, and nothing reads its table.
    mailing = estate.scenario(mappings.catalogue_mailing(estate, tables))
    session(mailing, today - timedelta(days=LOGGED_DAYS, hours=-10), rows=4100, context="PROD")


def _warehouse(estate: Estate, tables: Tables) -> Scenario:
    """Version 001, which knows nothing of returns, is still in the repository."""
    dimensions = mappings.dimensions(estate, tables)
    package = estate.package("Load warehouse", *dimensions, procedures.audit(estate), procedures.merge_sales(estate))
    estate.scenario(package, "001")
    package.step(procedures.rebuild_returns(estate))
    package.step(procedures.customer_value(estate))
    return estate.scenario(package, "002")


def _log_nights(plan: LoadPlan, scenarios: list[Scenario], today: datetime) -> None:
    for days in range(1, LOGGED_DAYS):
        start = today - timedelta(days=days) + timedelta(hours=1, minutes=30)
        failed = days in _FAILED_NIGHTS
        sessions = [
            session(
                scenario,
                start + timedelta(minutes=15 * min(position, 2)),
                seconds=700 // (position + 1) + days % 7 * 10,
                rows=0 if failed else 90_000 // (position + 1) ** 2 - days,
                status="E" if failed else "D",
                context="PROD",
                failed_task="Insert new rows" if failed else None,
            )
            for position, scenario in enumerate(scenarios[:1] if failed else scenarios)
        ]
        plan_run(plan, sessions)
