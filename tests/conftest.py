import pytest
from hypothesis import settings

pytest_plugins = ["tests.stores.fixtures"]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def harvested(tmp_path):
    """`harvested(estate, more_paths..., without={"models"}, context=..., config=...)` gives a Harvested."""
    from tests.harvesting import Harvested

    def run(estate, *paths, without=(), **options):
        return Harvested(tmp_path, estate.write(tmp_path / "export.xml", without=set(without)), *paths, **options)

    return run
