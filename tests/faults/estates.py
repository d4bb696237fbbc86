"""A small estate with enough jobs for a harvest to start workers."""

from odigraph_service.demo.estate import Estate


def write_loads(folder, target):
    """Each job fills its own table in the schema `target`."""
    estate = Estate()
    estate.table("STG.ORDERS", "ID, AMOUNT")
    for number in range(45):
        estate.procedure(f"Load {number}", f"insert into {target}.T{number} (N) select AMOUNT from ORDERS", on="STG")
    return estate.write(folder)
