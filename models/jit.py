"""Models are sequential loops over NumPy arrays, and Numba makes them fast.

Nothing is cached on disk: Numba would miss an edit to a callee in another file, and the golden
model would be stale. Set `NUMBA_DISABLE_JIT=1` to step through a model in a debugger.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
from numba.extending import register_jitable

from rlfabric.models.layout import Array

P = ParamSpec("P")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call. The function may not make arrays, or call NumPy code that does.

    That lets Numba leave out reference counting, which otherwise takes most of a step's time.
    """
    return cast(
        Callable[P, R], numba.njit(function, _nrt=False, boundscheck=True, forceinline=True)
    )


def part(function: Callable[P, R]) -> Callable[P, R]:
    """Compiled as a part of its callers, and plain Python if Python calls it.

    It needs no entry from Python, which is slow to compile for an argument of many arrays.
    """
    return cast(Callable[P, R], register_jitable(_nrt=False, boundscheck=True)(function))


def compiled_with_arrays(function: Callable[P, R]) -> Callable[P, R]:
    """For a function that makes arrays or lists. Several threads may run it at once."""
    return cast(Callable[P, R], numba.njit(function, nogil=True))


@compiled
def argmax(values: Array) -> int:
    """The index of the largest value, with ties to the lowest."""
    best = 0
    for index in range(1, len(values)):
        if values[index] > values[best]:
            best = index
    return best
