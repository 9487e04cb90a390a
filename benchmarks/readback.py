"""The serial traffic of a whole `train` with a large population, and the time that it would take.

The host's side is the product's own. The golden model answers its frames, since a simulated board
of this size would take hours.

    python -m benchmarks.readback
"""

import argparse
import struct
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

import rlfabric
from rlfabric.backends import ModelBackend
from rlfabric.boards.catalogue import BOARDS
from rlfabric.boards.link import SerialLink
from rlfabric.design import Design
from rlfabric.models.core.layout import unpack
from rlfabric.models.host import frames

_END = bytes([frames.Control.END])
_BURST = struct.Struct("<BI")
_BITS_A_BYTE = 10
_LATENCIES_MS = 1, 2  # of a round trip over USB, which are assumed


class ModelLine:
    """A serial line to a board that the golden model stands in for. It counts what it carries."""

    name = "the model's line"

    def __init__(self, design: Design) -> None:
        self.round_trips = self.bytes = 0
        self._design, self._model = design, ModelBackend(design)
        self._registers, self._reply = design.config.registers, b""
        self._written: list[int] = []  # the words of a field that is not yet whole

    def write(self, data: bytes) -> None:
        request = frames.decode(data.strip(_END))
        assert request
        words = np.array([*self._answers(request[1:])], "<u4")
        self._reply = frames.encode(bytes([request[0] | frames.VIRTUAL]) + words.tobytes()) + _END
        self.round_trips += 1
        self.bytes += len(data) + len(self._reply)

    def read(self) -> bytes:
        reply, self._reply = self._reply, b""
        return reply

    def close(self) -> None:
        pass

    def _answers(self, bursts: bytes) -> Iterator[int]:
        while bursts[0]:
            (count, address), bursts = _BURST.unpack_from(bursts), bursts[_BURST.size :]
            if count & frames.WRITE:
                words = np.frombuffer(bursts, "<u4", count - frames.WRITE)
                bursts = bursts[words.nbytes :]
                for place, word in enumerate(words.tolist(), address):
                    self._store(place, word)
            else:
                yield from self._fetch(address, count)

    def _field_at(self, address: int) -> tuple[str, int, bool]:
        """Return the field, the lane and the fill bit of an address."""
        registers = self._registers
        page, number = divmod(address >> registers.offset_bits, 1 << registers.field_bits)
        return list(registers.fields)[number], page >> 1, bool(page & 1)

    def _fetch(self, address: int, count: int) -> Iterator[int]:
        while count:
            name, lane, _ = self._field_at(address)
            value: Any = np.uint64(int(self._design.design_id, 16)) if name == "design_id" else 0
            if self._registers[name].is_state:
                value = self._model.read(name, lane)
            places, words = self._registers.encode(name, value, lane)
            wanted = words[(address <= places) & (places < address + count)].tolist()
            yield from wanted
            address, count = address + len(wanted), count - len(wanted)

    def _store(self, address: int, word: int) -> None:
        name, lane, fill = self._field_at(address)
        field, shape = self._registers[name], () if fill else self._registers[name].shape
        self._written.append(word)
        if len(self._written) < field.words * np.prod(shape):
            return
        words, self._written = np.reshape(self._written, (-1, field.words)), []
        value = unpack(field.layout, words.astype(np.uint32)).reshape(shape)
        if field.is_state:
            self._model.write(name, value, lane)
        elif name == "run":
            self._model.run(int(value))


def train_over(line: ModelLine, design: Design, out: str | Path, **options: Any) -> dict[str, Any]:
    with patch("rlfabric.backends.connect", return_value=SerialLink(line, patience_s=np.inf)):
        return rlfabric.train(design, backend="board", port=line.name, out=out, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lanes", type=int, default=82)
    parser.add_argument("--steps", type=int, default=100_000)
    given = parser.parse_args()
    settings = {"hardware.lanes": given.lanes, "hardware.population": 8, "train.steps": given.steps}
    design = rlfabric.load("FrozenLake8x8-v1", settings=settings)
    line, baud = ModelLine(design), BOARDS["ulx3s-85f"].max_baud
    with TemporaryDirectory() as out:
        train_over(line, design, out)
    print(f"{design.config.lanes} learners: {line.bytes:,} bytes, {line.round_trips:,} round trips")
    for latency in _LATENCIES_MS:
        seconds = line.bytes * _BITS_A_BYTE / baud + line.round_trips * latency / 1000
        print(f"{seconds:.1f} s at {baud:,} baud and {latency} ms a round trip (estimated)")


if __name__ == "__main__":
    main()
