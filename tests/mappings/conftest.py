import pytest

from odigraph_service.demo.estate import Estate


class Shop:
    """Three sources and two targets, on one server."""

    def __init__(self, version=12):
        self.estate = estate = Estate(version)
        self.orders = estate.table("S.ORDERS", "ID, CUSTOMER, AMOUNT, DAY", key="ID")
        self.customers = estate.table("S.CUSTOMERS", "ID, NAME, REGION", key="ID")
        self.returns = estate.table("S.RETURNS", "ID, REFUND")
        self.out = estate.table("T.OUT", "A, B, C", key="A")
        self.other = estate.table("T.OTHER", "A, B")


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def load(shop):
    return shop.estate.mapping("Load")


@pytest.fixture
def old_shop():
    return Shop(11)


@pytest.fixture(params=[10, 11])
def any_old_shop(request):
    return Shop(request.param)
