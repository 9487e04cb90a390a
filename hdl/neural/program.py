"""Dense layers' forward, backward and update passes, as operations of the multiply-add array."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from rlfabric.hdl.neural.placement import Placement
from rlfabric.hdl.neural.unit import Unit
from rlfabric.hdl.pipeline import adder_tree_latency

GATHER_LATENCY = 6  # read a value, pick its unit, store it, and read that a cycle early


class Finish(IntEnum):
    """What becomes of the units' sums. Until then they accumulate."""

    NOT_YET = 0
    ACTIVATE = 1  # each is an activation in its unit
    PROPAGATE = 2  # each is an error in its unit, if the value that was read is above zero
    STEP = 3  # each moves the weight that was read
    SCATTER = 4  # their total is an activation in the unit `lane`
    OUTPUT = 5  # their total is the output `target`
    GATHER = 6  # there are none: the value that the unit `lane` read is copied


@dataclass(frozen=True, kw_only=True)
class Operation:
    """Each of the first `units` multiplies two of its weight, its value and the broadcast.

    The broadcast is an entry of the network's `operands`, then a constant 1, then the gathered
    errors. `weight` and `value` are addresses, and None where they are not used.
    """

    finish: Finish = Finish.NOT_YET
    units: int = 0
    bias: bool = False  # the unit of biases takes part
    weight: int | None = None
    value: int | None = None
    broadcast: int | None = None
    target: int = 0
    lane: int = 0


@dataclass(frozen=True)
class Passes:
    """`inputs` and `errors` are where a vector begins among the network's `operands`."""

    place: Placement
    operands: int

    def forward(self, layer: int, inputs: int, slot: int) -> Iterator[Operation]:
        return self._fan_in(layer, slot) if layer else self._fan_out(inputs, slot)

    def _fan_out(self, inputs: int, slot: int) -> Iterator[Operation]:
        """The inputs are broadcast in turn, and each unit sums for a neuron of its own."""
        for fold, units in self.place.folds(0):
            for column, source in enumerate(self._with_one(inputs)):
                yield Operation(
                    finish=Finish.ACTIVATE if source == self.operands else Finish.NOT_YET,
                    units=units,
                    weight=self.place.weight(0, column, fold),
                    broadcast=source,
                    target=self.place.value(0, fold, slot),
                )

    def _fan_in(self, layer: int, slot: int) -> Iterator[Operation]:
        """Each unit weighs its own activations, and a tree adds the units up for one neuron."""
        place, folds = self.place, list(self.place.folds(layer))
        is_last = layer == place.config.layers[-1]
        for row in range(place.config.sizes[layer + 1]):
            row_fold, lane = divmod(row, place.units)
            finish = Finish.OUTPUT if is_last else Finish.SCATTER
            for fold, units in folds:
                yield Operation(
                    finish=finish if fold == len(folds) - 1 else Finish.NOT_YET,
                    units=units,
                    bias=fold == 0,
                    weight=place.weight(layer, row, fold),
                    value=place.value(layer - 1, fold, slot),
                    target=row if is_last else place.value(layer, row_fold, slot),
                    lane=lane,
                )

    def backward(self, layer: int, errors: int) -> Iterator[Operation]:
        """The errors at the inputs of a layer but the first, for the gradient that is due."""
        place, rows = self.place, range(self.place.config.sizes[layer + 1])
        for row in rows if layer != place.config.layers[-1] else ():
            fold, lane = divmod(row, place.units)
            yield Operation(
                finish=Finish.GATHER,
                value=place.value(layer, fold, place.errors),
                target=place.gathered(layer, row),
                lane=lane,
            )
        for fold, units in place.folds(layer):
            for row in rows:
                yield Operation(
                    finish=Finish.PROPAGATE if row == rows[-1] else Finish.NOT_YET,
                    units=units,
                    weight=place.weight(layer, row, fold),
                    value=place.value(layer - 1, fold, 0),
                    broadcast=self._error(layer, row, errors),
                    target=place.value(layer - 1, fold, place.errors),
                )

    def update(self, layer: int, inputs: int, errors: int) -> Iterator[Operation]:
        place, rows = self.place, range(self.place.config.sizes[layer + 1])
        sources = [self._error(layer, row, errors) for row in rows] if layer else None
        for fold, units in place.folds(layer):
            own = place.value(layer - 1, fold, 0) if layer else place.value(0, fold, place.errors)
            for line, source in enumerate(sources or self._with_one(inputs)):
                yield Operation(
                    finish=Finish.STEP,
                    units=units,
                    bias=layer > 0 and fold == 0,
                    weight=place.weight(layer, line, fold),
                    value=own,
                    broadcast=source,
                )

    def _with_one(self, inputs: int) -> list[int]:
        return [*range(inputs, inputs + self.place.config.sizes[0]), self.operands]

    def _error(self, layer: int, row: int, errors: int) -> int:
        if layer == self.place.config.layers[-1]:
            return errors + row
        return self.operands + 1 + self.place.gathered(layer, row)


class Program:
    """Operations in the order given, each as soon as what it reads has been written.

    Times count clock cycles from the first operation.
    """

    def __init__(self, passes: Passes) -> None:
        self.passes = passes
        self.operations: list[Operation] = []
        # From an operation until the total over the units is rounded and in its register.
        self.total_latency = Unit.SUM_LATENCY + adder_tree_latency(passes.place.units + 1) + 1
        self._ready: dict[Hashable, int] = {}
        self._first_read: dict[Hashable, int] = {}

    def add(self, operations: Iterable[Operation]) -> int:
        """Returns the time of the last."""
        for operation in operations:
            reads = self._reads(operation)
            self.wait_until(max(self._ready.get(read, 0) for read in reads))
            written, latency = self._writes(operation)
            # A unit's values have one write port.
            while self._port_is_taken(operation, latency):
                self.operations.append(Operation())
            now = len(self.operations)
            for read in reads:
                self._first_read.setdefault(read, now)
            self._ready[written] = now + latency
            self.operations.append(operation)
        return len(self.operations) - 1

    def wait_until(self, time: int) -> None:
        self.operations += [Operation()] * (time - len(self.operations))

    @property
    def interval(self) -> int:
        """The least time from one run to the next, which must see this one's weights."""
        waits = [
            ready - self._first_read[key]
            for key, ready in self._ready.items()
            if isinstance(key, tuple) and key[0] == "weight"
        ]
        return max(len(self.operations), *waits)

    def _reads(self, operation: Operation) -> list[Hashable]:
        gathered = (operation.broadcast or 0) - self.passes.operands - 1
        return [("weight", operation.weight), ("value", operation.value), ("gathered", gathered)]

    def _writes(self, operation: Operation) -> tuple[Hashable, int]:
        """What it writes, and how much later an operation may read that."""
        match operation.finish:
            case Finish.ACTIVATE | Finish.PROPAGATE:
                return ("value", operation.target), Unit.WRITE_LATENCY
            case Finish.SCATTER:
                return ("value", operation.target), self.total_latency + 1 + Unit.LOAD_LATENCY
            case Finish.STEP:
                return ("weight", operation.weight), Unit.WRITE_LATENCY
            case Finish.GATHER:
                return ("gathered", operation.target), GATHER_LATENCY
        return None, 0

    def _port_is_taken(self, operation: Operation, latency: int) -> bool:
        """Only a scatter is slower to write, so only an earlier one of those can be in the way."""
        if operation.finish not in (Finish.ACTIVATE, Finish.PROPAGATE):
            return False
        rival = len(self.operations) + latency - self._writes(Operation(finish=Finish.SCATTER))[1]
        return rival >= 0 and self.operations[rival].finish is Finish.SCATTER
