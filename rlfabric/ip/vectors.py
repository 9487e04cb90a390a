"""What the exported test bench sends, and what the model says must come back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rlfabric.designs.design import Design
from rlfabric.hdl.boot import boot_writes
from rlfabric.hdl.core import Core
from rlfabric.models.axi import WORD_BYTES, Beat
from rlfabric.models.config import Config
from rlfabric.models.layout import Array, pack

STEPS = 300
_SAMPLED = 12  # entries of a table that the run changed, and as many again from all over it
# More clock cycles than the bus takes for a word, and for an entry of a sweep, but for the
# kernel's `read_latency`.
_WORD_CYCLES, _SWEEP_CYCLES = 64, 12


@dataclass(frozen=True)
class Check:
    address: int  # in bytes
    word: int
    label: str


@dataclass(frozen=True)
class LaneVectors:
    steps: int
    endless: int  # once the lane is set up
    inputs: list[int]
    outputs: list[int]
    checks: list[Check]  # of the state at the end


@dataclass(frozen=True)
class Vectors:
    lanes: list[LaneVectors]
    timeout: int  # in clock cycles


def vectors_for(design: Design, core: Core) -> Vectors:
    """A lane with no streams is running before the bench can stop it.

    So the bench reads how many steps it has taken, and asks for the rest. That way the state at
    the end shows whether the core set itself up as the model did.
    """
    config, writes = design.config, [address for address, _ in boot_writes(design.config)]
    rng, word_cycles = np.random.default_rng(config.seed), _WORD_CYCLES + core.read_latency
    stopping = config.lanes * config.registers["run"].words * word_cycles
    lanes = []
    for lane in range(config.lanes):
        later = [each for each in writes if each >= config.registers.base("design_id", lane + 1)]
        head_start = 0 if config.has_streams else _write_cycles(core, later) + stopping
        lanes.append(_lane(design, lane, STEPS + head_start // core.interval, rng))
    running = lanes[0].steps * (core.interval + 8) + core.latency
    accesses = sum(len(lane.checks) + 16 for lane in lanes)
    return Vectors(lanes, 2 * (_write_cycles(core, writes) + running + accesses * word_cycles))


def _write_cycles(core: Core, addresses: Iterable[int]) -> int:
    registers = core.config.registers
    swept = {
        registers.base(field.name, lane, fill=True): field.depth
        for field in registers.state
        for lane in range(registers.lanes)
    }
    word, entry = (cycles + core.read_latency for cycles in (_WORD_CYCLES, _SWEEP_CYCLES))
    return sum(word + swept.get(address, 0) * entry for address in addresses)


def _lane(design: Design, lane: int, steps: int, rng: np.random.Generator) -> LaneVectors:
    config, model = design.config, design.model(lane)
    before = {name: value.copy() for name, value in model.state.items()}
    inputs = config.stimulus(steps, rng) if config.input else None
    trace = model.run(steps, inputs)
    return LaneVectors(
        steps=steps,
        endless=config.power_up(lane).get("endless", 0),
        inputs=Beat.of(config.input).encode(inputs) if config.input and inputs is not None else [],
        outputs=Beat.of(config.output).encode(trace["output"]) if config.output else [],
        checks=[
            check
            for name, after in model.state.items()
            for check in _checks(config, name, lane, before[name], after)
        ],
    )


def _checks(config: Config, name: str, lane: int, before: Array, after: Array) -> Iterator[Check]:
    field = config.registers[name]
    addresses = config.registers.addresses(name, lane).reshape(-1, field.words)
    words, changed = pack(field.layout, after), np.flatnonzero(before != after)
    for element in np.union1d(_spread(changed), _spread(np.arange(after.size))):
        label = name + "".join(f"[{index}]" for index in np.unravel_index(element, field.shape))
        for address, word in zip(addresses[element].tolist(), words[element].tolist(), strict=True):
            yield Check(WORD_BYTES * address, word, label)


def _spread(elements: Array) -> Array:
    """A few, with the first and the last among them."""
    return elements[np.linspace(0, len(elements) - 1, min(len(elements), _SAMPLED), dtype=int)]
