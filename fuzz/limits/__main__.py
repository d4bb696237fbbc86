"""Tries the limits. It needs Linux, and runs from the project's root:

    python -m fuzz.limits [PATTERN]

PATTERN picks trials by name. The exit code is 1 if any outcome is not the stated one, or passes a cap.
No peak memory shows as less than this process's own, since a child starts as a copy of it.
"""

import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from fuzz.limits import code, files, outputs, service, waits
from fuzz.limits.trial import CPU_SECONDS, MEGABYTES, Outcome, Trial

TRIALS = {trial.name: trial for part in (files, code, outputs, service, waits) for trial in part.TRIALS}


def prepared(name: str, scratch: Path) -> Path:
    folder = scratch / str(list(TRIALS).index(name))
    folder.mkdir()
    TRIALS[name].write(folder)
    return folder


def report(trial: Trial, outcome: Outcome) -> bool:
    """Prints the line that holds the expected words or, failing that, the end of the text."""
    found = re.search(f".{{0,40}}(?:{trial.says}).{{0,60}}", outcome.text)
    holds = bool(found) and outcome.status == trial.status
    figures = f"{outcome.seconds:6.1f} {outcome.cpu_seconds:6.1f} {outcome.megabytes:5.0f} {outcome.status:6}"
    message = " ".join((found[0] if found else outcome.text[-300:]).split())
    print(f"{'ok' if holds else 'FAILS':5} {trial.name:38} {figures}  {message}", flush=True)
    return holds


def main() -> None:
    names = [name for name in TRIALS if re.search(sys.argv[1] if sys.argv[1:] else "", name)]
    if not names:
        sys.exit(f"{__doc__}\nThe trials are: {', '.join(TRIALS)}")
    print(f"{'':44} {'Clock':>6} {'CPU':>6} {'MB':>5} {'Status':>6}  Message", flush=True)
    held = 0
    # Another process writes the inputs, since a child's peak memory starts at its parent's.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        for name, folder in zip(names, writer.map(prepared, names, repeat(Path(scratch))), strict=True):
            held += report(TRIALS[name], TRIALS[name].run(folder))
            shutil.rmtree(folder)
    print(f"{held} of {len(names)} limits hold within {MEGABYTES:,} MB and {CPU_SECONDS} seconds of CPU.")
    sys.exit(held < len(names))


if __name__ == "__main__":
    main()
