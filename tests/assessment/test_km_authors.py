import pytest

from odigraph_service.demo.estate import Estate

OURS = ("Ann Lee", "Oracle Partner Ltd", "ODI team at Acme", "Oracle, changed by Ann")
VENDORS = ("Oracle", "Oracle Usa Inc.", "Oracle America, Inc.", "Hyperion Solutions", "Oracle Data Integrator", "ODI")


@pytest.mark.parametrize(("authors", "origin"), [(OURS, "custom"), (VENDORS, "stock")])
def test_who_signs_oracles_own_kms(assessed_estate, authors, origin):
    estate = Estate()
    estate.table("S.A", "K")
    for number, author in enumerate(authors):
        estate.km(f"IKM {number}", description=f"Author: {author}\n").task(f"/* {number} */")
    assert [km.origin for km in assessed_estate(estate).inventory.kms] == [origin] * len(authors)
