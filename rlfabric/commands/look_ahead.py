"""A back end whose model can take its steps on another thread, before they are asked for."""

import time
from collections import deque

from rlfabric.backends import ModelBackend
from rlfabric.design import Design
from rlfabric.models.core.layout import Array
from rlfabric.stepping import interval_of

# Long enough to outlast the scoring of another seed, and short enough for Ctrl-C.
_AHEAD_S = 0.1
_MOST_BYTES_KEPT = 1 << 22


class LookAhead(ModelBackend):
    """The model, which keeps its state after each interval that it has taken early.

    Its driver sees only the steps that it has asked for. It must ask for the same intervals, and
    write nothing, until it has caught up.
    """

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._interval = interval_of(design.config)
        self._ahead: deque[tuple[int, list[dict[str, Array]]]] = deque()
        self._size = sum(each.nbytes for lane in self._lanes.states for each in lane.values())
        self._shown = self._lanes.states

    @property
    def is_ahead(self) -> bool:
        return bool(self._ahead)

    def run_ahead(self, most: int) -> None:
        """Take an interval or more, and at most `most` steps."""
        end = time.monotonic() + _AHEAD_S
        while True:
            super().run(steps := min(self._interval, most))
            most, states = most - steps, self._lanes.states
            is_full = (len(self._ahead) + 1) * self._size > _MOST_BYTES_KEPT
            # A lattice may fail in any interval, and the driver must see that before the next.
            if is_full or self._lanes.config.lattice or not most or time.monotonic() > end:
                self._ahead.append((steps, states))
                return
            copies = [{name: each.copy() for name, each in lane.items()} for lane in states]
            self._ahead.append((steps, copies))

    def run(self, steps: int) -> None:
        if self._ahead:
            taken, self._shown = self._ahead.popleft()
            assert taken == steps
        else:
            super().run(steps)

    def stop(self) -> None:
        self._ahead.clear()
        self._shown = self._lanes.states

    def read(self, name: str, lane: int) -> Array:
        return self._shown[lane][name].copy()
