"""Spreads work over the cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from odigraph.collector import RARE_COLLECTIONS
from odigraph.errors import OdigraphError

Item = TypeVar("Item")
Result = TypeVar("Result")

DEFAULT_WORKERS = min(os.cpu_count() or 1, 8)

_MAX_ITEMS_PER_TASK = 20
_MIN_TASKS_PER_WORKER = 20
_TASKS_AHEAD_PER_WORKER = 8
"""Results wait in memory until they are taken, so workers may not run far ahead."""


def map_in_order(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int, *, takes_part: bool = False
) -> Generator[Result, None, None]:
    """`work` is sent to each worker once.

    With `takes_part`, this process is one of the workers, which saves a copy of all that `work` holds. That suits many
    short items with small results, since results may then pile up behind a slow item.
    """
    if workers == 1:
        yield from map(work, items)
        return
    size = min(_MAX_ITEMS_PER_TASK, len(items) // workers // _MIN_TASKS_PER_WORKER + 1)
    others = workers - takes_part
    pool = ProcessPoolExecutor(others, initializer=_start_worker, initargs=(work,))
    tasks: deque[Future[list[Result]]] = deque()
    unfinished: list[Future[list[Result]]] = []
    try:
        for start in range(0, len(items), size):
            unfinished = [task for task in unfinished if not task.done()]
            # The queue gets shorter towards the end, so that all processes finish together.
            ahead = min(_TASKS_AHEAD_PER_WORKER, (len(items) - start) // size // workers + 1)
            if takes_part and len(unfinished) >= others * ahead:
                tasks.append(Future())
                tasks[-1].set_result(list(map(work, items[start : start + size])))
            else:
                tasks.append(pool.submit(_do_task, items[start : start + size]))
                unfinished.append(tasks[-1])
            while tasks and (tasks[0].done() or (not takes_part and len(tasks) > workers * _TASKS_AHEAD_PER_WORKER)):
                yield from tasks.popleft().result()
        while tasks:
            yield from tasks.popleft().result()
    except BrokenProcessPool as error:
        message = "A worker process was killed, perhaps for lack of memory. The store is unchanged."
        raise OdigraphError(message) from error
    finally:
        pool.shutdown(cancel_futures=True)


_work: Callable[[Any], Any]


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process reports Ctrl-C, once.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # The collector would write to, and so copy, the memory that a forked worker shares.
    gc.set_threshold(*RARE_COLLECTIONS)


def _end_with_parent() -> None:
    """A worker whose parent was killed would wait for its next task for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_task(items: Sequence[Any]) -> list[Any]:
    return list(map(_work, items))
