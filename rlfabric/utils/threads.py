"""Sharing out work among the processor's cores. It pays only for work that releases the GIL."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import count
from typing import TypeVar

from rlfabric.utils.errors import InputError, quote

T = TypeVar("T")
R = TypeVar("R")
# A job yields calls that any thread may make. It goes on when its call has been made.
Job = Generator[Callable[[], None], None, R]
# By default a thread waits 5 ms for the GIL, which is longer than many calls into compiled code.
_SWITCH_INTERVAL_S = 5e-4


def cores() -> int:
    """Count the cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def most_threads() -> int:
    """Return how many threads may be busy at once: `RLFABRIC_THREADS`, or one for each core."""
    if not (given := os.environ.get("RLFABRIC_THREADS")):
        return cores()
    with suppress(ValueError):
        if (threads := int(given)) > 0:
            return min(threads, cores())
    raise InputError(f"RLFABRIC_THREADS must be a whole number from 1 up, not {quote(given)}")


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """After an error or Ctrl-C, this pool finishes only the calls that are under way."""
    pool, usual = ThreadPoolExecutor(threads), sys.getswitchinterval()
    if threads > 1:
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
    try:
        yield pool
    finally:
        sys.setswitchinterval(usual)
        pool.shutdown(cancel_futures=True)


def map_in_threads(function: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """Call `function` on each item, and return the results in order."""
    if (threads := min(threads, len(items))) <= 1:
        return list(map(function, items))
    with _pool(threads) as pool:
        return list(pool.map(function, items))


def side_by_side(jobs: Iterable[Job[R]], threads: int) -> Generator[R, None, None]:
    """Run several jobs at once, and yield their results in order.

    Only the calls that they yield go to other threads. The jobs themselves take turns on this one,
    so they need not be thread-safe. Each reaches its first call before the next job begins.
    """
    # Spare jobs keep the threads busy while this one attends to another.
    waiting, most_jobs = enumerate(jobs), 1 if threads == 1 else 2 * threads
    running: dict[Future[None], tuple[int, Job[R]]] = {}
    results: dict[int, R] = {}

    def resume(number: int, job: Job[R]) -> None:
        try:
            call = next(job)
        except StopIteration as end:
            results[number] = end.value
        else:
            running[pool.submit(call)] = number, job

    with _pool(threads) as pool:
        for due in count():
            while due not in results:
                if len(running) < most_jobs and (begun := next(waiting, None)):
                    resume(*begun)
                elif not running:
                    return
                else:
                    done = wait(running, return_when=FIRST_COMPLETED).done
                    call = next(each for each in running if each in done)
                    call.result()
                    resume(*running.pop(call))
            yield results.pop(due)
