"""The graph depends on the inputs alone."""

import os
import subprocess
import sys
from datetime import date

from odigraph_service.demo.folder import prepare_folder
from odigraph_service.demo.inputs import INPUT_FOLDERS

SPAWNING = """
import multiprocessing
from odigraph_loaders.reading import inputs
from odigraph_service.cli.main import main
multiprocessing.set_start_method("spawn")
inputs._BYTES_WORTH_WORKERS = 0
main()
"""
ELSEWHERE = {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "TZ": "Asia/Tokyo"}


def test_order_workers_start_method_locale_and_hash_seed_change_nothing(run, tmp_path):
    prepare_folder(tmp_path, date(2026, 1, 2))
    assert run("harvest", *INPUT_FOLDERS, "--workers", 1).status == 0
    files = sorted((str(path) for folder in INPUT_FOLDERS for path in (tmp_path / folder).iterdir()), reverse=True)
    command = [sys.executable, "-c", SPAWNING, "harvest", *files, "--workers", "2", "--store", "other.db"]
    subprocess.run(command, env=os.environ | ELSEWHERE, check=True, stdout=subprocess.DEVNULL)
    graph = run("export", "graph").out
    assert "FACT_SALES" in graph
    assert run("export", "graph", "--store", "other.db").out.splitlines() == graph.splitlines()
