from odigraph_service.demo.estate import Estate


def small_estate(version=12):
    """Something of most kinds."""
    estate = Estate(version)
    orders = estate.table("STG.ORDERS", "ID NUMBER(10) NOT NULL, AMOUNT", key="ID")
    sales = estate.table("DW.SALES", "ID, TOTAL")
    if version == 12:
        load = estate.mapping("Load sales")
        load.target(sales, load.source(orders, "O"), {"ID": "O.ID", "TOTAL": "O.AMOUNT * 2"})
    else:
        load = estate.interface("Load sales", sales).source(orders, "O").map({"ID": "O.ID", "TOTAL": "O.AMOUNT * 2"})
    padding = "-- " + "a long comment " * 40
    fix = estate.procedure("Fix", f"{padding}\nupdate SALES set TOTAL = ID", on="DW", options={"GO": True})
    day = estate.variable("DAY", "1", query="select max(ID) from ORDERS", on="STG")
    scenario = estate.scenario(estate.package("Nightly", day, load, fix))
    if version > 10:
        estate.load_plan("NIGHT", scenario)
    return estate
