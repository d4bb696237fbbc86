import pytest

from odigraph.config import load_config
from tests.harvesting import Harvested


@pytest.fixture
def harvest_files(tmp_path, monkeypatch):
    """Harvests the folder db, which holds these files and those of earlier calls, with these settings."""
    monkeypatch.chdir(tmp_path)

    def run(files, settings="", folder="db"):
        for name, content in files.items():
            path = tmp_path / "db" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        (tmp_path / "odigraph.toml").write_text(settings, encoding="utf-8")
        return Harvested(tmp_path, folder, config=load_config())

    return run
