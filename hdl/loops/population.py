"""The kernel of a population: datapaths in lockstep, in each of which learners take turns."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.core.kernel import Kernel
from rlfabric.hdl.entropy.generator import Generator
from rlfabric.hdl.envs.mdp.compact import Roms
from rlfabric.hdl.host.csr import CsrDecoder, request_layout
from rlfabric.hdl.lib import policy, relay
from rlfabric.hdl.lib.layout import changed
from rlfabric.hdl.lib.pipeline import Cooldown, LoopCounter, delayed
from rlfabric.hdl.lib.schedule import Progress
from rlfabric.hdl.loops.population_datapath import PopulationDatapath, turn_layout
from rlfabric.models.lib.schedule import PHASES
from rlfabric.models.loops.population_config import COMMON, PopulationConfig

_TO_TURN = 2  # clock cycles from a step, or from the host's request, to a turn


def _broadcast_layout(config: PopulationConfig) -> data.StructLayout:
    """What every pair receives in each clock cycle. The request's lane is a datapath's number."""
    turn, request = turn_layout(config), request_layout(config.registers)
    return data.StructLayout(
        {"turn": turn, "phase": range(PHASES), "common": 1, "host": 1, "request": request}
    )


class _Pair(wiring.Component):
    """One or two datapaths, which share the MDP's tables through the two ports of each RAM.

    Ports:
        broadcast (in): The turn reaches the datapaths a cycle after the rest.
        number (in): Its place among the pairs. As a port, it leaves all pairs alike for synthesis.
        r_bit (out): The OR of their `CsrDecoder`s' answers.
    """

    def __init__(self, config: PopulationConfig, datapaths: int) -> None:
        self._config = config
        self.datapaths = [PopulationDatapath(config) for _ in range(datapaths)]
        given = {
            "broadcast": In(_broadcast_layout(config)),
            "number": In(range(-(-config.datapaths // 2))),
        }
        super().__init__({**given, "r_bit": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, broadcast, r_bits = self._config, self.broadcast, []
        m.submodules.mdp = roms = Roms(config.environment, readers=len(self.datapaths))
        # To the decoders, its datapaths are lanes 0 and 1.
        lane = broadcast.request.lane
        elsewhere = lane[1:][: len(self.number)] != self.number
        request = changed(m, broadcast.request, lane=Cat(lane[0], elsewhere))
        # Each has a copy of its own, since the turn addresses all of its LUT RAM.
        turns = relay.spread(m, broadcast.turn.as_value(), 2)
        for side, datapath in enumerate(self.datapaths):
            m.submodules[f"datapath{side}"] = datapath
            names = (block.field.name for block in datapath.stored)
            decoder = CsrDecoder(config.registers, names, lane=side)
            m.submodules[f"decoder{side}"] = decoder
            decoder.attach(m, datapath.stored)
            wiring.connect(m, datapath.tables, roms.readers[side])
            m.d.comb += [
                decoder.request.eq(request),
                datapath.turn.eq(turns[side]),
                datapath.entry.eq(request.entry),
                *(
                    getattr(datapath, name).eq(broadcast[name])
                    for name in ("phase", "common", "host")
                ),
            ]
            r_bits.append(decoder.r_bit)
        m.d.comb += self.r_bit.eq(Cat(r_bits).any())
        return m


class PopulationKernel(Kernel):
    """A `Kernel` that holds all the learners of a population.

    A step is a round, in which each datapath gives every one of its learners a turn. After a reset
    or an access to a learner, it is `blocked` for a round in which the learners only look.

    Args:
        config: The population's config.
    """

    def __init__(self, config: PopulationConfig) -> None:
        self._config, size, fields = config, config.population, config.registers.fields
        self._progress, self._common = Progress(fields), Generator(fields[COMMON])
        self._pairs = [_Pair(config, min(left, 2)) for left in range(config.datapaths, 0, -2)]
        self._datapath = datapath = self._pairs[0].datapaths[0]
        distance, interval = relay.levels(len(self._pairs)), max(size, datapath.interval)
        self._shift = config.registers.lane_bits + (size - 1).bit_length()
        self._reciprocal = -(-(1 << self._shift) // size)
        through = _TO_TURN + 1 + datapath.latency
        super().__init__(
            config,
            stored=[*self._progress.stored, self._common.state],
            latency=distance + through + size - 1,
            interval=interval,
            pause=2 * interval + through,
            # The host's entry goes round the pipeline until it has become the old value.
            read_latency=policy.scaled_latency(self._reciprocal) + 1 + through + datapath.interval,
            round_trip=2 * distance,
        )
        self.lane_probes = [
            probes for pair in self._pairs for each in pair.datapaths for probes in each.probes
        ]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        broadcast, request = Signal(_broadcast_layout(self._config)), self.request
        number, learner = self._addressed(m)
        host = self._reaches(m, *(block.field.name for block in self._datapath.stored))
        m.d.comb += [
            broadcast.request.eq(changed(m, request, lane=number)),
            broadcast.host.eq(host),
            broadcast.turn.eq(self._turn(m, host, learner)),
            self.r_bit.eq(relay.gather(m, [pair.r_bit for pair in self._pairs])),
        ]
        phase, common = self._round(m)
        phase = Mux(self._reaches(m, "schedule"), request.entry[: len(phase)], phase)
        for port, value in ((broadcast.phase, phase), (broadcast.common, common)):
            m.d.comb += port.eq(delayed(m, value, self._datapath.lag + 1))

        copies = relay.spread(m, broadcast.as_value(), len(self._pairs))
        for place, (pair, copy) in enumerate(zip(self._pairs, copies, strict=True)):
            # The pairs need no reset: their pipelines empty, and the host writes all their state.
            relay.add_with_reset(m, f"pair{place}", pair, Const(0))
            # Amaranth would move a plain constant into the pair.
            number = Signal(pair.number.shape(), init=place, reset_less=True)
            m.d.sync += number.eq(place)
            m.d.comb += [pair.broadcast.eq(copy), pair.number.eq(number)]
        wiring.connect(m, self.lane_probes[0], wiring.flipped(self.probes))
        return m

    def _reaches(self, m: Module, *names: str) -> Value:
        """Whether the host was at one of these fields a cycle ago."""
        numbered = enumerate(self._config.registers.fields)
        named = Cat(self.request.named[number] for number, name in numbered if name in names)
        return delayed(m, self.request.engaged & named.any())

    def _addressed(self, m: Module) -> tuple[Value, Value]:
        """Divide the host's lane by the population: its datapath, and its place in that."""
        lane, size = self.request.lane, self._config.population
        padded = Cat(lane, Const(0, self._shift - len(lane)))
        number = delayed(m, policy.scaled(m, padded, self._reciprocal))
        if size.bit_count() == 1:
            return number, lane
        return number, lane - sum(number << bit for bit in range(size) if size >> bit & 1)

    def _turn(self, m: Module, host: Value, addressed: Value) -> Value:
        """Give each learner its turn in a round, or give every turn to the host's learner."""
        m.submodules.turns = turns = LoopCounter(count=self._config.population)
        m.submodules.looking = looking = Cooldown(cycles=self.interval)
        stale, stepping = Signal(init=1), Signal(reset_less=True)
        turn, looks = Signal(turn_layout(self._config)), self.warm_up & stale
        m.d.comb += [turns.start.eq(self.step.valid | looks), looking.start.eq(looks)]
        m.d.sync += [
            stale.eq(host | (stale & ~looks)),
            stepping.eq(self.step.valid | (stepping & ~looks)),
            turn.learner.eq(Mux(host, addressed, turns.index)),
            turn.looks.eq(host | turns.valid),
            turn.step.eq(stepping & turns.valid),
        ]
        m.d.comb += self.blocked.eq(stale | ~looking.over)
        return turn

    def _round(self, m: Module) -> tuple[Value, Value]:
        """Return a round's phase and common bit, which last from its first turn to its last."""
        m.submodules.progress, m.submodules.common = progress, common = self._progress, self._common
        phase, bit = Signal.like(progress.phase, reset_less=True), Signal(reset_less=True)
        stepped = Signal()
        m.d.sync += stepped.eq(self.step.valid)
        m.d.comb += [progress.step.eq(self.step.valid), common.words.ready.eq(stepped)]
        with m.If(stepped):
            m.d.sync += [phase.eq(progress.phase), bit.eq(common.words.payload[0])]
        return phase, bit
