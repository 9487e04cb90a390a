"""The pipeline that the learners of a population and their environments take turns in."""

from amaranth import Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.agents.tabular.population import Learners
from rlfabric.hdl.core.kernel import probe_ports
from rlfabric.hdl.entropy.lut_generator import advance
from rlfabric.hdl.envs.mdp.compact import Episodes, lookups
from rlfabric.hdl.lib import policy
from rlfabric.hdl.lib.pipeline import Pipeline
from rlfabric.hdl.lib.shifted_table import ShiftedTable
from rlfabric.hdl.lib.storage import Stored
from rlfabric.models.lib.schedule import PHASES
from rlfabric.models.loops.population_config import PopulationConfig


def turn_layout(config: PopulationConfig) -> data.StructLayout:
    """Whose turn a clock cycle is. A learner that `looks` but takes no `step` changes no state."""
    return data.StructLayout({"learner": range(config.population), "looks": 1, "step": 1})


class PopulationDatapath(wiring.Component):
    """Takes one learner's step in every clock cycle.

    Args:
        config: The population's config.
        episodes: Its environments' stages, if they are not the usual ones.

    Ports:
        turn (in): A `turn_layout`. A learner's turns must be `interval` cycles apart.
        phase, common (in): The step's phase and its bit of the common sequence, `lag` cycles later.
        host, entry (in): Look up this entry of the table, in place of the learner's own.
        tables: Its reads of the `Roms`.
        probes (out): Those of each learner.

    Attributes:
        latency: The clock cycles from a turn until all of its effects are stored.
    """

    def __init__(self, config: PopulationConfig, episodes: Episodes | None = None) -> None:
        self._config, fields, size = config, config.registers.fields, config.population
        self._episodes = episodes or Episodes(config.environment, fields, size)
        formats = config.environment.formats.values()
        drawing = max((policy.scaled_latency(each.draws) for each in formats), default=0)
        self._learners = learners = Learners(
            config.agent, fields, size, self._episodes.latency, drawing
        )
        self._generators = [ShiftedTable(fields[name], size) for name in config.generators]
        self.stored: list[Stored] = [*learners.stored, *self._episodes.stored, *self._generators]
        self.lag, self.latency = learners.drawing - 1, learners.writing + 1
        self.interval = learners.interval
        super().__init__(
            {
                "turn": In(turn_layout(config)),
                "phase": In(range(PHASES)),
                "common": In(1),
                "host": In(1),
                "entry": In(config.registers.entry_bits),
                "tables": Out(lookups(config.environment)),
                "probes": Out(probe_ports(config.probes)).array(size),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for block in self.stored:
            m.submodules[block.field.name] = block
        episodes, learners = self._episodes, self._learners
        pipe = Pipeline(m, self.turn.step)
        pipe["turn"], pipe["looks"] = self.turn.learner, self.turn.looks
        episodes.step(m, pipe, self.tables, host=self.host, entry=self.entry)
        episodes.reward(m, pipe, self.tables, learners.choosing)
        self._draw(m, pipe)
        learners.learn(m, pipe, self.phase)
        episodes.store(m, pipe, learners.choosing)
        self._probe(m, pipe)
        return m

    def _draw(self, m: Module, pipe: Pipeline) -> None:
        """Advance the learner's generators, and share out their bits."""
        config, stage, turn = self._config, self.lag, pipe.at(self.lag, "turn")
        for generator in self._generators:
            m.d.comb += [
                generator.r_addr.eq(turn),
                generator.w_addr.eq(turn),
                generator.w_en.eq(pipe.at(stage, "valid")),
                generator.w_data.eq(advance(generator.r_data, self.common)),
            ]
        pipe.define("noise", self._generators[0].written, after=stage)
        for name, (word, offset, width) in config.draws.items():
            pipe.define(name, self._generators[word].written[offset : offset + width], after=stage)
        for name, form in config.environment.formats.items():
            draw = policy.scaled(m, pipe.at(stage + 1, name), form.draws)
            pipe.define(name, draw, after=stage + 1 + policy.scaled_latency(form.draws))

    def _probe(self, m: Module, pipe: Pipeline) -> None:
        choosing, writing = self._learners.choosing, self._learners.writing
        action_bits = (self._config.agent.actions - 1).bit_length()

        def entry(stage: int) -> dict[str, Value]:
            both = pipe.at(stage, "entry")
            return {"state": both[action_bits:], "action": both[:action_bits]}

        names = "reward", "next_state", "terminated", "learn"
        transition = entry(choosing) | {name: pipe.at(choosing, name) for name in names}
        update = entry(writing) | {"value": pipe.at(writing, "value")}
        learns = pipe.at(writing, "learn")
        for name, stage, members in (
            ("transition", choosing, transition),
            ("choice", choosing, {"next_action": pipe.at(choosing, "next_action")}),
            ("update", writing, {k: v & learns.replicate(len(v)) for k, v in update.items()}),
        ):
            first = getattr(self.probes[0], name).payload
            m.d.comb += [first[member].eq(value) for member, value in members.items()]
            for learner, probes in enumerate(self.probes):
                probe, turn = getattr(probes, name), pipe.at(stage, "turn")
                m.d.comb += probe.valid.eq(pipe.at(stage, "valid") & (turn == learner))
                if learner:
                    m.d.comb += probe.payload.eq(first)
