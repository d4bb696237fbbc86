"""Fuzzes one of odigraph's parsers. It needs atheris, and runs from the project's root:

    python -m fuzz plsql /tmp/corpus -max_total_time=60

The folder keeps the inputs that reached new code, and those that failed. Further arguments go to libFuzzer.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["odigraph_loaders", "odigraph.comparison"]):
    from fuzz.targets import TARGETS

if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
    sys.exit(f"{__doc__}\nThe targets are: {', '.join(TARGETS)}")
name, folder, *options = sys.argv[1:]
corpus = Path(folder, name)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(TARGETS[name].seeds()):
    (corpus / f"seed-{number}").write_bytes(seed.encode())
defaults = ["-timeout=20", f"-artifact_prefix={corpus}-"]
atheris.Setup([sys.argv[0], str(corpus), *defaults, *options], TARGETS[name].run)
atheris.Fuzz()
