from datetime import datetime, timedelta

import pytest

from odigraph.errors import InputError
from odigraph_service.cli.since import parse_since


@pytest.mark.parametrize(
    ("text", "days"), [("30", 30), ("30d", 30), ("-30d", 30), ("2 Weeks", 14), ("1y", 365), ("0", 0)]
)
def test_since_as_a_length(text, days):
    assert round((datetime.now() - parse_since(text)) / timedelta(1)) == days


def test_since_as_a_date():
    assert parse_since("2025-03-01") == parse_since("2025/03/01") == parse_since("20250301") == datetime(2025, 3, 1)
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        parse_since("01/03/2025")
