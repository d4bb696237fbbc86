"""`python -m tests.faults.stalling PHASE ARGUMENT...` runs a harvest that stops in a phase, and waits for a line.

As it stops, it prints the ids of its workers.
"""

import multiprocessing
import sys
from contextlib import nullcontext

from odigraph_service.cli import harvest
from odigraph_service.cli.main import main

if __name__ == "__main__":
    waiting = {sys.argv[1]}

    def progress(phase, done, total):
        if phase in waiting:
            waiting.clear()
            print(*(worker.pid for worker in multiprocessing.active_children()), flush=True)
            sys.stdin.readline()

    harvest._progress_bar = lambda: nullcontext(progress)
    main(["harvest", *sys.argv[2:]])
