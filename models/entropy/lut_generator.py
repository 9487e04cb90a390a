"""A 32-bit generator that takes one four-input LUT for each bit, loading included.

Each new bit is the XOR of the bit above it and two others. With those two turned off, the state
shifts, which is how the host reads and writes it. The idea is from Thomas and Luk, "High quality
uniform random number generation using LUT optimised state-transition matrices", 2007.

Alone, its period is 2**32 - 1, and two seeds give the same sequence from different places. So
the top bit takes a bit of a long `common` sequence in place of its last tap.
"""

from functools import cache

import numpy as np

from rlfabric.models.core.jit import compiled
from rlfabric.models.core.layout import Array, Bits

WORD = Bits(32)
# Found by a search for the full period, and for no linear relation among the upper bits of each
# half in up to four steps in a row.
_FIRST = (
    *(30, 12, 2, 29, 15, 27, 28, 14, 7, 0, 25, 16, 9, 24, 20, 18),
    *(26, 11, 10, 4, 8, 6, 1, 5, 31, 19, 3, 22, 23, 13, 21, 17),
)
_SECOND = (
    *(3, 0, 16, 22, 12, 31, 19, 17, 1, 25, 13, 8, 26, 6, 5, 4),
    *(27, 28, 21, 24, 29, 30, 9, 11, 15, 7, 23, 2, 18, 20, 14),
)
# For each new bit. The bit above the word is the common one.
TAPS = tuple(zip(_FIRST, (*_SECOND, WORD.width), strict=True))


@cache
def byte_tables() -> Array:
    """By a byte's place in the state and its value: what it adds to the next state."""
    words = np.arange(256) << np.arange(0, WORD.width, 8)[:, None]
    bits = (
        (words >> (bit + 1) % WORD.width ^ words >> first ^ words >> second) % 2 << bit
        for bit, (first, second) in enumerate(TAPS)
    )
    return np.asarray(sum(bits), np.uint32)


@compiled
def advance(tables: Array, word: int, common: int) -> int:
    """Return the next state, which is also the next output."""
    low = tables[0, word & 255] ^ tables[1, word >> 8 & 255]
    return int(low ^ tables[2, word >> 16 & 255] ^ tables[3, word >> 24]) ^ common << 31
