import pytest

from tests.diff.shop import stored


@pytest.fixture
def compared(tmp_path):
    """`compared(old, new)` harvests two estates. Options go to the new one's harvest, and `config` to both."""

    def run(old, new, config=None, **options):
        before, after = stored(tmp_path / "old", old, config), stored(tmp_path / "new", new, config, **options)
        return before.diff(after)

    return run
