"""An older, 11g repository that still loads the employees."""

from datetime import datetime, timedelta

from odigraph_service.demo.estate import Estate, session
from odigraph_service.demo.orchestration import LOGGED_DAYS


def payroll_estate(today: datetime) -> Estate:
    estate = Estate(11, project="PAYROLL", context="PROD", offset=1000, changed=today - timedelta(days=3000))
    hr = estate.schema("HR", server="PAYROLL_DB")
    employees = hr.table(
        "EMPLOYEES",
        "EMPLOYEE_ID NUMBER(6), FIRST_NAME VARCHAR2(60), LAST_NAME VARCHAR2(60), SALARY NUMBER(8,2),"
        " DEPARTMENT_ID NUMBER(4), LEFT_ON DATE",
        key="EMPLOYEE_ID",
    )
    departments = hr.table("DEPARTMENTS", "DEPARTMENT_ID NUMBER(4), NAME VARCHAR2(60)", key="DEPARTMENT_ID")
    target = estate.schema("DW", server="WAREHOUSE").table(
        "DIM_EMPLOYEE",
        "EMPLOYEE_ID NUMBER(6), FULL_NAME VARCHAR2(121), DEPARTMENT VARCHAR2(60), ANNUAL_PAY NUMBER(10,2)",
        key="EMPLOYEE_ID",
    )
    target.condition("PAY_IS_POSITIVE", "DIM.ANNUAL_PAY > 0")

    interface = estate.interface("Load DIM_EMPLOYEE", target).source(employees, "E").source(departments, "D")
    interface.join("E.DEPARTMENT_ID = D.DEPARTMENT_ID").filter("E.LEFT_ON IS NULL")
    interface.map(
        {
            "EMPLOYEE_ID": "E.EMPLOYEE_ID",
            "FULL_NAME": "E.FIRST_NAME || ' ' || E.LAST_NAME",
            "DEPARTMENT": "D.NAME",
            "ANNUAL_PAY": "E.SALARY * 12",
        }
    )
    interface.kms(
        estate.km("IKM Oracle Incremental Update", {"FLOW_CONTROL": False, "RECYCLE_ERRORS": False}),
        {"FLOW_CONTROL": True},
        lkm=estate.km("LKM SQL to Oracle"),
        ckm=estate.km("CKM Oracle"),
    )
    scenario = estate.scenario(interface)
    for days in range(2, LOGGED_DAYS, 7):
        session(scenario, today - timedelta(days=days), seconds=25, rows=310, context="PROD")
    return estate
