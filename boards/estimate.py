"""What a design takes of a board with any number of lanes, and how many lanes fill it.

Nothing about the gateware is assumed but that it grows evenly from pair to pair of lanes, which
may share a ROM. So a few lanes are synthesised and packed, and the rest is extrapolated. The boot
ROM grows in jumps, and is synthesised by itself at its full size.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from math import ceil
from typing import Any

from amaranth import Cat, ClockDomain, Elaboratable, Module
from amaranth.build import Platform
from amaranth.lib import io
from amaranth.lib.wiring import In

from rlfabric.boards import fit, flow
from rlfabric.boards.board import Board
from rlfabric.boards.top import request_pins, sources, sources_of
from rlfabric.hdl.core.core import Core
from rlfabric.hdl.host.boot import Boot
from rlfabric.models.core.config import Config, State, Variant
from rlfabric.models.core.registers import Field

_MEASURED = 4  # the most lanes that are synthesised


class Estimator:
    """`make_core` gives the physical core of `config` with other lanes and settings."""

    def __init__(self, config: Config, make_core: Callable[[Config], Core], board: Board) -> None:
        self._config, self._make_core, self._board = config, make_core, board
        self._trial, self._boot = cache(self._pack_trial), cache(self._pack_boot)

    def resources(self, lanes: int) -> dict[str, int]:
        return _sum(self._without_boot(lanes), self._boot(lanes))

    def most_cells(self, lanes: int) -> dict[str, int]:
        """By Yosys's types: no fewer than the lanes have, since each pair is given its own host."""
        return {cell: n * ceil(lanes / 2) for cell, n in self._trial(min(lanes, 2)).cells.items()}

    def most_lanes(self, limit: int) -> int:
        """One, even if that does not fit: `build` says why."""
        limit = _most(range(1, limit + 1), lambda lanes: fit.may_fit(self._of(lanes), self._board))
        if limit < 2 or not self._holds(self._without_boot(2)):
            return 1
        most = self._most_beside({}, limit)
        # Fewer lanes have a smaller boot ROM, so those that fit beside this one are sure to fit.
        least = self._most_beside(self._boot(most), most)
        return _most(range(least, most + 1), lambda lanes: self._holds(self.resources(lanes)))

    def _most_beside(self, taken: Mapping[str, int], limit: int) -> int:
        def holds(used: Mapping[str, int]) -> bool:
            return self._holds(_sum(used, taken))

        even = _most(range(0, limit + 1, 2), lambda lanes: holds(self._without_boot(lanes)))
        if even in (0, limit):
            return max(even, 1)
        # An odd lane costs at least half a pair, which often settles it with no more synthesis.
        pairs = _sum(self._without_boot(even), self._without_boot(even + 2))
        half = {kind: used // 2 for kind, used in pairs.items()}
        return even + (holds(half) and holds(self._without_boot(even + 1)))

    def _holds(self, used: Mapping[str, int]) -> bool:
        return max(fit.fullness(used, self._trial(2).capacity, self._board).values()) <= 1

    def _without_boot(self, lanes: int) -> dict[str, int]:
        if lanes <= _MEASURED:
            return self._trial(lanes).resources
        few = _MEASURED - lanes % 2
        before, after = self._trial(_MEASURED - 2).resources, self._trial(_MEASURED).resources
        return {
            kind: used + ceil((lanes - few) / 2 * (after[kind] - before[kind]))
            for kind, used in self._trial(few).resources.items()
        }

    def _of(self, lanes: int) -> Config:
        return self._config.with_datapaths(lanes)

    def _blank(self, lanes: int) -> Config:
        """With no settings to boot, all specs of the same gateware share it in the cache."""
        return replace(self._of(lanes), steps=1, variants=(Variant({}, "", _Unset()),), learnt=())

    def _pack_trial(self, lanes: int) -> flow.Packed:
        return flow.measure(sources(self._make_core(self._blank(lanes)), self._board), self._board)

    def _pack_boot(self, lanes: int) -> dict[str, int]:
        """What the settings add to the boot logic that a trial has."""
        full, blank = (
            flow.measure(sources_of(_BootAlone(config), self._board), self._board).resources
            for config in (self._of(lanes), self._blank(2))
        )
        return {kind: max(used - blank[kind], 0) for kind, used in full.items()}


def _most(counts: range, fits: Callable[[int], bool]) -> int:
    """The last of `counts` that fits. The first is taken to."""
    return counts[bisect_left(counts[1:], True, key=lambda count: not fits(count))]


def _sum(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return {kind: used + second.get(kind, 0) for kind, used in first.items()}


class _Unset(Config):
    def structure(self) -> dict[str, Any]:
        return {}

    def fields(self) -> list[Field]:
        return []

    def settings(self, lane: int) -> State:
        return {}


class _BootAlone(Elaboratable):
    """Every bit of its bus reaches a pin, so that synthesis keeps the whole ROM."""

    def __init__(self, config: Config) -> None:
        self._boot = Boot(config)

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        oscillator, uart, *_ = request_pins(platform)
        m.submodules.boot = boot = self._boot
        m.submodules.clock = clock = io.Buffer("i", oscillator)
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.domains.sync = sync = ClockDomain(reset_less=True)
        ports = [(member.flow, port) for _, member, port in boot.bus.signature.flatten(boot.bus)]
        m.d.comb += [port.eq(rx.i) for direction, port in ports if direction == In]
        m.d.comb += [sync.clk.eq(clock.i), tx.o.eq(Cat(port for _, port in ports).xor())]
        return m
