"""Counters of events, which every kind of design keeps."""

from rlfabric.models.jit import compiled
from rlfabric.models.layout import Bits

EVENTS = Bits(32)
_FAULT_LIMIT = 1 << EVENTS.width - 1


@compiled
def count_fault(count: int, happened: bool) -> int:
    """A count of faults must never wrap back to zero, so it stops once its top bit is set."""
    return count + (happened and count < _FAULT_LIMIT)
