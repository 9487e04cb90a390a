"""One driver for every back end: same calls, same seed, same bits."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

import numpy as np

from rlfabric.designs.design import Design
from rlfabric.ground.errors import CheckError, InputError, quote, suggest
from rlfabric.hdl.core import Core
from rlfabric.models.config import MAX_STEPS
from rlfabric.models.entropy.source import blocking_fault
from rlfabric.models.layout import Array, Record, pack, record, unpack, words_of
from rlfabric.models.registers import Words, in_range
from rlfabric.sim.compiled import CompiledCore

_MODEL_STEPS_PER_CALL = 1 << 22  # Python sees Ctrl-C only between calls into compiled code


class Backend(Protocol):
    def read(self, name: str, lane: int) -> Array: ...

    def write(self, name: str, value: Any, lane: int) -> None: ...

    def run(self, steps: int) -> None: ...

    def exchange(self, steps: int, inputs: Array | None, lane: int) -> Array | None: ...

    def cycles(self, lane: int) -> int | None: ...


class ModelBackend:
    def __init__(self, design: Design) -> None:
        self._models = [design.model(lane) for lane in range(design.config.lanes)]

    def read(self, name: str, lane: int) -> Array:
        return self._models[lane].state[name].copy()

    def write(self, name: str, value: Any, lane: int) -> None:
        self._models[lane].write(name, value)

    def run(self, steps: int) -> None:
        for model in self._models:
            for done in range(0, steps, _MODEL_STEPS_PER_CALL):
                model.run(min(_MODEL_STEPS_PER_CALL, steps - done))

    def exchange(self, steps: int, inputs: Array | None, lane: int) -> Array | None:
        return self._models[lane].run(steps, inputs).get("output")

    def cycles(self, lane: int) -> None:
        return None


class Link(Protocol):
    """What carries the driver's calls to gateware."""

    def access(self, addresses: Words, writes: Array, words: Words) -> Words: ...

    def exchange(self, lane: int, inputs: Words, output_words: int) -> Words: ...

    def wait(self, cycles: int) -> None: ...


class GatewareBackend:
    def __init__(self, design: Design, link: Link, core: Core) -> None:
        self._config, self._link, self._core = design.config, link, core
        found = f"{int(self.read('design_id', 0)):016x}"
        if found != design.design_id:
            raise CheckError(f"the gateware is design {found}, and the spec is {design.design_id}")

    def read(self, name: str, lane: int) -> Array:
        addresses = self._config.registers.addresses(name, lane)
        nothing = np.zeros_like(addresses)
        return self._config.registers.decode(name, self._link.access(addresses, nothing, nothing))

    def write(self, name: str, value: Any, lane: int) -> None:
        addresses, words = self._config.registers.encode(name, value, lane)
        self._link.access(addresses, np.ones_like(addresses), words)

    def run(self, steps: int) -> None:
        lanes = range(self._config.lanes)
        for lane in lanes:
            self.write("run", steps, lane)
        for cycles in (steps * self._core.interval + self._core.latency, self._core.warm_up):
            self._link.wait(cycles)
            if not any(self.read("busy", lane) for lane in lanes):
                return
        for lane in lanes:
            self.write("run", 0, lane)
        raise CheckError(f"the gateware did not finish {steps:,} steps at its stated rate")

    def exchange(self, steps: int, inputs: Array | None, lane: int) -> Array | None:
        given, taken = self._config.input, self._config.output
        words = np.zeros((steps, 0), np.uint32)
        if given and inputs is not None:
            words = pack(given, inputs)
        self.write("run", steps, lane)
        outputs = self._link.exchange(lane, words, words_of(taken or {}))
        return unpack(taken, outputs) if taken else None

    def cycles(self, lane: int) -> int:
        return int(self.read("cycles", lane))


def _verilator(design: Design) -> Backend:
    core = design.core()
    return GatewareBackend(design, CompiledCore(core), core)


BACKENDS: dict[str, Callable[[Design], Backend]] = {"verilator": _verilator, "model": ModelBackend}


class Driver:
    """A design on a back end, set up for the start of a run.

    State is read and written by the names in the register map, as the gateware's integers.
    """

    def __init__(self, design: Design, backend: str = "verilator") -> None:
        if backend not in BACKENDS:
            raise InputError(f"no back end is named {quote(backend)}; {suggest(backend, BACKENDS)}")
        self._design, self._backend = design, BACKENDS[backend](design)
        self.reset()

    def reset(self, design: Design | None = None) -> None:
        """Go back to the start, with the settings of `design` if it has the same gateware."""
        if design and design.design_id != self._design.design_id:
            raise InputError(
                f"the running gateware is design {self._design.design_id}, and these settings need "
                f"{design.design_id}; change only gamma, schedules, steps and seed, or rebuild. "
                "A higher gamma may need a wider number format"
            )
        self._design = design or self._design
        config = self._design.config
        for lane in range(config.lanes):
            for name, value in config.initial_state(lane).items():
                self._backend.write(name, value, lane)
        self._first_cycles = [self._backend.cycles(lane) or 0 for lane in range(config.lanes)]

    def read(self, name: str, lane: int = 0) -> Array:
        return self._backend.read(self._state_name(name), self._lane(lane))

    def write(self, name: str, value: Any, lane: int = 0) -> None:
        """One value for a table fills it."""
        self._backend.write(self._state_name(name), value, self._lane(lane))

    def run(self, steps: int) -> None:
        """Take `steps` steps on every lane of a design that has no streams."""
        if self._design.config.has_streams:
            raise InputError("this design has streams; take its steps with `exchange`")
        with self._watching_entropy():
            self._backend.run(_steps(steps))

    def exchange(self, inputs: Mapping[str, Any] | Array | int, lane: int = 0) -> Array | None:
        """Take a step for each input and return the outputs.

        Inputs are records, or columns by name. A design that takes none is given a count.
        """
        config = self._design.config
        if not config.has_streams:
            raise InputError("this design has no streams; take its steps with `run`")
        if not config.input:
            return self._backend.exchange(_steps(inputs), None, self._lane(lane))
        records = _records(config.input, inputs)
        with self._watching_entropy():
            return self._backend.exchange(len(records), records, self._lane(lane))

    @contextmanager
    def _watching_entropy(self) -> Iterator[None]:
        """A failed or stopped lattice blocks its lane. Say so, not that the lane is stuck."""
        try:
            yield
        finally:
            config = self._design.config
            for lane in range(config.lanes if config.lattice else 0):
                if fault := blocking_fault(partial(self.read, lane=lane), config):
                    raise CheckError(f"lane {lane} is blocked: {fault}")

    def cycles(self, lane: int = 0) -> int | None:
        """Clock cycles with a step in the pipeline since `reset`. The model has no clock."""
        cycles = self._backend.cycles(self._lane(lane))
        return None if cycles is None else cycles - self._first_cycles[lane]

    def state_sha256(self, lane: int = 0) -> str:
        """A hash of every bit of a lane's state."""
        total = hashlib.sha256()
        for field in self._design.config.registers.state:
            total.update(pack(field.layout, self.read(field.name, lane)).tobytes())
        return total.hexdigest()

    def _state_name(self, name: str) -> str:
        names = [field.name for field in self._design.config.registers.state]
        if name not in names:
            raise InputError(f"no state is named {quote(name)}; {suggest(name, names)}")
        return name

    def _lane(self, lane: int) -> int:
        if lane not in range(self._design.config.lanes):
            raise InputError(f"lane {lane} is not from 0 to {self._design.config.lanes - 1}")
        return lane


def _records(layout: Record, inputs: Any) -> Array:
    names = getattr(getattr(inputs, "dtype", None), "names", inputs)
    if not isinstance(names, Iterable) or sorted(names) != sorted(layout):
        raise InputError(f"each input must have exactly the members {', '.join(layout)}")
    columns = {name: in_range(name, bits, np.ravel(inputs[name])) for name, bits in layout.items()}
    if len({len(column) for column in columns.values()} - {1}) > 1:
        raise InputError("the members of the inputs must all be of one length")
    return record(layout, **columns)


def _steps(steps: object) -> int:
    if not isinstance(steps, int | np.integer) or not 0 <= steps <= MAX_STEPS:
        raise InputError(f"steps must be an integer from 0 to {MAX_STEPS:,}, not {quote(steps)}")
    return int(steps)
