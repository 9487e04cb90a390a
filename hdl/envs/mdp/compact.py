"""An MDP in constant tables, with an episode for each learner of a population."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.lib import alias
from rlfabric.hdl.lib.contents import memory_holding
from rlfabric.hdl.lib.layout import shape_of
from rlfabric.hdl.lib.pipeline import Pipeline, delayed
from rlfabric.hdl.lib.primitives import ROM_LATENCY
from rlfabric.hdl.lib.shifted_table import ShiftedTable
from rlfabric.models.core.layout import to_integers, width_of
from rlfabric.models.core.registers import Field
from rlfabric.models.envs.mdp.compact import CompactMdpConfig
from rlfabric.models.lib.alias import AliasFormat


def _tables(config: CompactMdpConfig) -> list[Field]:
    return [field for field in config.fields() if field.name in config.tables]


def lookups(config: CompactMdpConfig) -> wiring.Signature:
    """Return one datapath's read ports. Each `data` follows its `entry` by `ROM_LATENCY`."""
    ports = {
        field.name: {"entry": Out(range(field.depth)), "data": In(shape_of(field.layout))}
        for field in _tables(config)
    }
    return wiring.Signature({name: Out(wiring.Signature(port)) for name, port in ports.items()})


class Roms(wiring.Component):
    """Holds an MDP's tables.

    Args:
        config: The environment's config.
        readers: How many datapaths read them. A block RAM has ports for two.

    Ports:
        readers: The `lookups` of each.
    """

    def __init__(self, config: CompactMdpConfig, *, readers: int) -> None:
        self._config = config
        super().__init__({"readers": In(lookups(config)).array(readers)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for field in _tables(self._config):
            padding = [(0, a - b) for a, b in zip(field.padded_shape, field.shape, strict=True)]
            words = to_integers(field.layout, np.pad(self._config.tables[field.name], padding))
            rom = memory_holding(words, width=width_of(field.layout), depth=len(words))
            m.submodules[field.name] = rom
            for reader in self.readers:
                port, read = getattr(reader, field.name), rom.read_port()
                m.d.comb += [read.addr.eq(port.entry), port.data.eq(delayed(m, read.data))]
        return m


def step_latency(config: CompactMdpConfig) -> int:
    has_thresholds = any(each.threshold_bits for each in config.formats.values())
    return (alias.LATENCY if has_thresholds else ROM_LATENCY) + 1


class Episodes:
    """The stages of a population's pipeline that step its environments.

    They take "turn", and "valid" for a step. Without that, the next state is the state itself.

    Args:
        config: The environment's config.
        fields: The population's fields, by name.
        size: The number of learners.

    Attributes:
        latency: The stage of "next_state", which is a register.
    """

    def __init__(self, config: CompactMdpConfig, fields: Mapping[str, Field], size: int) -> None:
        self._config = config
        self._episode, self._left = (
            ShiftedTable(fields[n], size) for n in ("episode", "steps_left")
        )
        self.stored = [self._episode, self._left]
        self.latency = step_latency(config)

    def step(self, m: Module, pipe: Pipeline, tables: Any, *, host: Value, entry: Value) -> None:
        """Define the transition, but for its reward. The `host` may ask for another `entry`."""
        config, episode, stage = self._config, self._episode.r_data, self.latency - 1
        m.d.comb += self._episode.r_addr.eq(pipe["turn"])
        action_bits = (config.mdp.actions - 1).bit_length()
        pair = Cat(episode.action[:action_bits], episode.state)
        pipe["entry"] = Mux(host, entry[: len(pair)], pair)

        def sample(name: str, form: AliasFormat, table: Any, row: Value) -> Value:
            draw = episode[name] if name in config.formats else Cat()
            if form.threshold_bits:
                return alias.sample(m, form, table, row, draw)
            m.d.comb += table.entry.eq(Cat(draw, row))
            return delayed(m, table.data.second, stage - ROM_LATENCY)

        outcome = Signal(shape_of(config.outcome))
        m.d.comb += outcome.eq(sample("outcome_draw", config.outcome_format, tables.outcomes, pair))
        expired = self._count_down(m, pipe, outcome.terminated)
        first, restarts = Const(config.mdp.start.argmax()), expired
        if "start_draw" in config.formats:
            first = sample("start_draw", config.start_format, tables.starts, Cat())
            restarts = expired | outcome.terminated
        stepping, state = pipe.at(stage, "valid"), pipe.at(stage, "entry")[action_bits:]
        next_state = Mux(stepping, Mux(restarts, first, outcome.next_state), state)
        pipe.define("next_state", next_state[: config.state.width], after=stage)
        pipe.define("learn", stepping & ~expired, after=stage)
        pipe.define("terminated", outcome.terminated, after=stage)
        pipe.define("reward_index", outcome.reward_index, after=stage)
        if config.mdp.masked:
            m.d.comb += tables.masks.entry.eq(pipe.at(self.latency, "next_state"))
            pipe.define("allowed", tables.masks.data, after=self.latency + ROM_LATENCY)

    def reward(self, m: Module, pipe: Pipeline, tables: Any, stage: int) -> None:
        """Define "reward" in `stage`. Until then its index is cheaper to carry."""
        m.d.comb += tables.rewards.entry.eq(pipe.at(stage - ROM_LATENCY, "reward_index"))
        pipe.define("reward", tables.rewards.data, after=stage)

    def store(self, m: Module, pipe: Pipeline, stage: int) -> None:
        """Keep "next_state", "next_action" and the draws for the learner's next turn."""
        table, names = self._episode, {"state": "next_state", "action": "next_action"}
        m.d.comb += [
            table.w_en.eq(pipe.at(stage, "valid")),
            table.w_addr.eq(pipe.at(stage, "turn")),
        ]
        for member in self._config.episode:
            m.d.comb += table.w_data[member].eq(pipe.at(stage, names.get(member, member)))

    def _count_down(self, m: Module, pipe: Pipeline, terminated: Value) -> Value:
        """Count a step of the episode, and return whether its time was up before it."""
        table, limit, stage = self._left, self._config.max_steps, self.latency - 1
        # A carry chain whose lowest sum is unused is two cells shorter.
        fewer = Cat(~delayed(m, table.r_data[0]), delayed(m, (table.r_data - 1)[1:]))
        expired = fewer[-1]
        m.d.comb += [
            table.r_addr.eq(pipe.at(stage - 1, "turn")),
            table.w_en.eq(pipe.at(stage, "valid")),
            table.w_addr.eq(pipe.at(stage, "turn")),
            table.w_data.eq(Mux(terminated | expired, limit, fewer) if limit else 1),
        ]
        return expired
