import pytest

from odigraph_service.demo.estate import Estate


@pytest.fixture
def estate():
    """Three sources and three targets in schema S, each with columns K and V."""
    estate = Estate()
    for name in "ABCXYZ":
        estate.table(f"S.{name}", "K, V")
    return estate
