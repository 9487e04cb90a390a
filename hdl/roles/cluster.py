"""The cluster, which joins the tiles so that they stand for one engine."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.lib.pipeline import Pipeline, adder_tree, delayed
from rlfabric.hdl.lib.storage import HostAccess, Register, Stored
from rlfabric.hdl.nn.optimiser import parameter_layout
from rlfabric.hdl.roles.costs import CostModel
from rlfabric.hdl.roles.governor import Governor
from rlfabric.hdl.roles.rollout import Rollout
from rlfabric.hdl.roles.sequencers import LearnersSequencer
from rlfabric.hdl.roles.tile import Tile
from rlfabric.hdl.roles.turnstile import Turnstile
from rlfabric.hdl.roles.versions import WRITING, Versions
from rlfabric.hdl.roles.window import Window
from rlfabric.models.core.counters import counter_of
from rlfabric.models.core.registers import Field
from rlfabric.models.roles.split import Split

_MOST_STEPS = 1023  # in flight, which is more than any environment's pipeline holds


class Cluster(wiring.Component):
    """Answers each time step on the next actor, and runs each update on the learners.

    Args:
        model: The tiles, and the plans that they can follow.
        fields: The design's fields, by name.

    Ports:
        admitted (in), waits, updating (out): As for the `Turnstile`.
        paused (in): As for a `Kernel`. The actors then wait for the host, and that is not counted.
        start, inputs, learning (in), answer, answering, last (out): As for an `Engine`.

    Attributes:
        settings, stored, read_latency, latency: As for an `Engine`.
    """

    def __init__(self, model: CostModel, fields: Mapping[str, Field]) -> None:
        self._tiling = tiling = model.tiling
        config, plans = tiling.config, [tiling.plan_of(tile) for tile in range(tiling.tiles)]
        parameter = parameter_layout(plans[-1])
        self._lead = lead = LearnersSequencer(tiling, fields)
        read = {"schedule", *(each.name for each in plans[-1].settings)}
        settings = {name: fields[name] for name in read}
        self._tiles = [Tile(plan, lead if plan.program.learn else None, settings) for plan in plans]
        self.settings = {name: Signal.like(each) for name, each in self._tiles[0].settings.items()}
        self._turnstile = Turnstile(
            fields,
            envs=config.interleave,
            rounds=config.rounds,
            longest=max(map(tiling.interval, tiling.splits)),
            most_steps=_MOST_STEPS,
        )
        self._versions = Versions(
            fields,
            staleness=config.staleness,
            parameters=config.program.parameters,
            width=parameter.size,
            reading=tiling.reading,
        )
        self._governor, self._rollout = Governor(model, fields), Rollout(tiling, fields)
        self._window = Window(config, fields, parameter)
        self._updating = HostAccess(fields["updating"])
        self._counters = {
            n: Register(fields[counter_of(n)]) for n in ("weights", *plans[0].counters)
        }
        self._parts: dict[str, Any] = {
            "sequencer": lead,
            "turnstile": self._turnstile,
            "versions": self._versions,
            "governor": self._governor,
            "rollout": self._rollout,
            "window": self._window,
        }
        self._blocks: list[Stored] = [self._updating, *self._counters.values()]
        self.stored = [block for part in self._parts.values() for block in part.stored]
        self.stored += self._blocks
        self.read_latency, self.latency = tiling.reading + WRITING, tiling.settling
        shared = "start", "inputs", "learning", "answer", "answering", "last"
        ports = {name: self._tiles[0].signature.members[name] for name in shared}
        ports |= {"admitted": In(1), "paused": In(1), "waits": Out(1), "updating": Out(1)}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tiles = {f"tile{number}": tile for number, tile in enumerate(self._tiles)}
        blocks = {block.field.name: block for block in self._blocks}
        for name, part in (self._parts | tiles | blocks).items():
            m.submodules[name] = part
        self._control(m)
        self._assign_roles(m)
        self._act(m)
        self._learn(m)
        self._share_parameters(m)
        for name, register in self._counters.items():
            # Every learner saturates the same weights.
            counting = self._tiles[-1:] if name == "weights" else self._tiles
            total = adder_tree(m, [delayed(m, tile.clipped[name]) for tile in counting])
            m.d.comb += register.add_faults(total)
        return m

    def _by_plan(self, fact: Callable[[Split], int]) -> Value:
        return Array(int(fact(split)) for split in self._tiling.splits)[self._governor.plan]

    def _control(self, m: Module) -> None:
        tiling, lead, governor = self._tiling, self._lead, self._governor
        turnstile, versions, rollout = self._turnstile, self._versions, self._rollout
        takes_turns, pages = self._by_plan(lambda split: split.takes_turns), list(tiling.pages)
        m.d.comb += [
            turnstile.admitted.eq(self.admitted),
            turnstile.interval.eq(delayed(m, self._by_plan(tiling.interval))),
            turnstile.stops.eq(takes_turns),
            turnstile.done.eq(versions.done),
            *(part.handover.eq(turnstile.handover) for part in (governor, versions, rollout)),
            governor.idle.eq(turnstile.idle & ~self.paused),
            governor.ended.eq(turnstile.ended),
            rollout.first_learner.eq(delayed(m, self._by_plan(lambda s: 1 << s.first_learner))),
            versions.loading.eq(Pipeline(m, rollout.loading).at(tiling.settling, "valid")),
            versions.all_learn.eq(takes_turns),
            lead.page.eq(delayed(m, self._by_plan(lambda s: pages.index(tiling.groups(s))))),
            lead.start.eq(versions.start),
            versions.learnt.eq(Pipeline(m, lead.finished).at(tiling.settling, "valid")),
            self.waits.eq(turnstile.waits),
            self.updating.eq(turnstile.updating),
            self._updating.host.read_data.eq(turnstile.updating),
        ]
        with m.If(rollout.loading):
            m.d.comb += versions.loading.eq(1)

    def _assign_roles(self, m: Module) -> None:
        working, envs = Signal(), self._tiling.config.interleave
        m.d.sync += working.eq(self._turnstile.handover | (working & ~self._versions.done))
        for number, tile in enumerate(self._tiles):
            first = self._by_plan(lambda split: split.first_learner)
            learns = working & (first <= number) if tile.switch.led else 0
            shares = [split.share(number, envs) for split in self._tiling.splits]
            m.d.sync += [
                tile.learns.eq(learns),
                tile.slot.eq(self._versions.slot ^ learns),
                tile.source.eq(first == number),
                tile.share.eq(Array(shares)[self._governor.plan]),
            ]

    def _act(self, m: Module) -> None:
        """The actors take the steps in turn. Each takes as long, so the answers come in order."""
        tiles, program = self._tiles, self._tiling.config.program
        turn = Signal(len(tiles), init=1)
        last_actor = delayed(m, self._by_plan(lambda split: 1 << split.actors - 1))
        with m.If(self._turnstile.handover):
            m.d.sync += turn.eq(1)
        with m.Elif(self.start):
            m.d.sync += turn.eq(Mux((turn & last_actor).any(), 1, turn << 1))
        inputs = delayed(m, self.inputs.as_value(), 2)
        for tile, is_next in zip(tiles, turn, strict=True):
            m.d.sync += tile.start.eq(self.start & is_next)
            m.d.comb += tile.inputs.eq(inputs)

        def joined(values: Iterable[Value]) -> Value:
            """What the tile that answers gives, two cycles later."""
            gated = (
                Mux(tile.answering, value, 0) for tile, value in zip(tiles, values, strict=True)
            )
            return delayed(m, reduce(or_, (delayed(m, value) for value in gated)))

        answering = Pipeline(m, Cat(tile.answering for tile in tiles).any()).at(2, "valid")
        word, last = joined(tile.answer for tile in tiles), joined(tile.last for tile in tiles)
        index = Signal(range(program.inbox))
        with m.If(answering):
            m.d.sync += index.eq(Mux(last, 0, index + 1))
        m.d.comb += [
            self._rollout.w_en.eq(answering),
            self._rollout.w_data.eq(word),
            self._turnstile.answered.eq(answering & last),
            self.answer.eq(word),
            self.answering.eq(answering & (index >= program.answer.first)),
            self.last.eq(last),
        ]

    def _learn(self, m: Module) -> None:
        learners = {n: tile for n, tile in enumerate(self._tiles) if tile.switch.led}
        for name, setting in self.settings.items():
            held = Signal.like(setting, reset_less=True)
            # The schedule goes on with the steps, and an update keeps the rate that it began with.
            with m.If(self._turnstile.handover if name.startswith("schedule.") else 1):
                m.d.sync += held.eq(setting)
            m.d.comb += [tile.settings[name].eq(held) for tile in self._tiles]
        for name, port in self._tiles[-1].switch.led.items():
            m.d.sync += (copy := Signal.like(port)).eq(getattr(self._lead, name))
            m.d.comb += [tile.switch.led[name].eq(copy) for tile in learners.values()]
        columns = zip(*(tile.sums for tile in learners.values()), strict=True)
        totals, sample = [adder_tree(m, terms) for terms in columns], self._rollout.sample
        for number, tile in learners.items():
            m.d.sync += [
                tile.learning.eq(self.learning),
                tile.sample.eq(sample),
                tile.sample.tiles.eq(sample.tiles[number]),
            ]
            m.d.comb += [port.eq(total) for port, total in zip(tile.totals, totals, strict=True)]

    def _share_parameters(self, m: Module) -> None:
        versions, window = self._versions, self._window
        bus = Signal.like(versions.bus)
        m.d.sync += bus.eq(Mux(window.bus.reads, window.bus, versions.bus))
        r_data = delayed(m, reduce(or_, (t.r_data for t in self._tiles if t.switch.led)))
        m.d.comb += [tile.bus.eq(bus.as_value()) for tile in self._tiles]
        m.d.comb += [window.slot.eq(versions.slot), window.r_data.eq(r_data)]
        m.d.comb += versions.r_data.eq(r_data)
