"""One lane: a kernel with its run control, its streams and the host's access to its state."""

from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.core.budget import StepBudget
from rlfabric.hdl.core.kernel import Background, Kernel, probe_ports
from rlfabric.hdl.core.pins import pass_pins, pin_ports
from rlfabric.hdl.host.bus import entry_bus
from rlfabric.hdl.host.csr import CsrDecoder
from rlfabric.hdl.host.port import HostPort
from rlfabric.hdl.lib.counter import Counter
from rlfabric.hdl.lib.layout import shape_of
from rlfabric.hdl.lib.pipeline import Cooldown, delayed
from rlfabric.hdl.lib.storage import Register
from rlfabric.models.core.config import Config
from rlfabric.models.core.layout import width_of

_STREAM_CYCLES = 3  # the register in front of the kernel, and the output's buffer
_PROMPT = "run", "endless", "steps", "input", "output"  # no update has to do with these fields


class Response(NamedTuple):
    """The worst-case clock cycles from offering an input until its output is valid.

    It assumes that each input waits for the last output, as it does with a single environment.

    Attributes:
        undisturbed: While the host leaves the registers alone.
        during_reads: While the host reads them.
    """

    undisturbed: int
    during_reads: int


def lane_ports(config: Config) -> dict[str, wiring.Member]:
    """The ports that each lane has on the core.

    Ports:
        busy (out): Steps are left, or still in the pipeline.
        stepped (out): A step began.
        i, o: The input and output streams, if the design has them.
        probes (out): The internal values that `verify` compares.
    """
    ports = {"busy": Out(1), "stepped": Out(1), "probes": Out(probe_ports(config.probes))}
    if config.input:
        ports["i"] = In(stream.Signature(shape_of(config.input)))
    if config.output:
        ports["o"] = Out(stream.Signature(shape_of(config.output)))
    return ports


class Lane(wiring.Component):
    """A kernel with its run control, stream buffers and host port.

    It begins a step whenever steps are left, the kernel is ready, an input is there, the output has
    room and the host is not accessing the state. Lanes in lockstep share one `Lane`.

    Args:
        config: The design's config.
        kernel: The datapath.

    Ports:
        bus: An `entry_bus` to its fields.
        number (in): Which of the lanes in lockstep the host addresses.
        busy, stepped, i, o: As in `lane_ports`.
        pins_i, pins_o: The kernel's `pin_ports`.

    Attributes:
        budget: Its `StepBudget`. An export watches that and the next, which so need no ports.
        buffer: The FIFO of its outputs, if it has any.
    """

    def __init__(self, config: Config, kernel: Kernel) -> None:
        self._config, self._kernel, registers = config, kernel, config.registers
        self._host = HostPort(
            registers, read_latency=kernel.read_latency, round_trip=kernel.round_trip
        )
        own = registers.fields.keys() - {field.name for field in config.fields()}
        near = own | {block.field.name for block in kernel.stored}
        self._decoder = CsrDecoder(registers, (name for name in registers.fields if name in near))
        self.budget = StepBudget(registers["run"])
        if config.output:
            # Enough for every step in flight, and for the round trip of a credit.
            depth = 1 << (kernel.latency // kernel.interval + 4).bit_length()
            self.buffer = fifo.SyncFIFOBuffered(width=width_of(config.output), depth=depth + 1)
        ports = {name: port for name, port in lane_ports(config).items() if name != "probes"}
        ports |= pin_ports(config.pins)
        super().__init__(
            {"bus": In(entry_bus(registers)), "number": In(registers.lane_bits), **ports}
        )

    @property
    def response(self) -> Response | None:
        return self._response(self._kernel.longest_wait)

    @property
    def paced_response(self) -> Response | None:
        """The same for a plant that leaves a background update its time."""
        paced = self._kernel.background and self._kernel.background.paced
        return self._response(paced.longest_wait) if paced else None

    def _response(self, longest_wait: int) -> Response | None:
        kernel = self._kernel
        if kernel.action_latency is None:
            return None
        through = kernel.action_latency + _STREAM_CYCLES
        undisturbed = max(through, kernel.interval, longest_wait)
        # The lane drains anew from the last cycle of an update phase.
        drained = max(through, max(longest_wait - 1, 0) + kernel.latency + 1)
        if kernel.background:
            drained = max(undisturbed, kernel.latency + 1)
        return Response(undisturbed, drained + self._host.longest_hold)

    @property
    def health_failed(self) -> Value:
        """Whether its lattice, if it has one, has failed a health test."""
        flags = (each for each in self._kernel.stored if each.field.name == "health_failed")
        return Cat(flag.value for flag in flags if isinstance(flag, Register)).any()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, fields = self._config, self._decoder.fields
        m.submodules.kernel = kernel = self._kernel
        m.submodules.host = host = self._host
        m.submodules.decoder = decoder = self._decoder
        m.submodules.pace = pace = Cooldown(cycles=kernel.interval)
        # The extra cycle is the register in front of the kernel.
        m.submodules.drain = drain = Cooldown(cycles=kernel.latency + 1)
        wiring.connect(m, wiring.flipped(self.bus), host.bus)
        decoder.attach(m, kernel.stored)
        pass_pins(m, kernel, self)
        m.d.comb += [
            host.lane.eq(self.number),
            decoder.request.eq(host.request),
            kernel.request.eq(host.request),
            host.r_bit.eq(delayed(m, decoder.r_bit, kernel.round_trip) | kernel.r_bit),
        ]

        begin = Signal()
        wanted = self._budget(m, begin)
        hold, idle, working = host.hold, drain.over, ~drain.over
        if kernel.background:
            deferred = self._deferred(m, kernel.background)
            hold, idle = (hold & ~deferred) | kernel.waits, idle & ~deferred
            working |= kernel.updating
            if not config.input:  # between runs, an environment on the host may be at work
                m.d.sync += kernel.paused.eq(~wanted)
        allowed = wanted & pace.over & ~hold & ~kernel.blocked
        warming = wanted & ~hold & kernel.blocked
        m.d.sync += kernel.warm_up.eq(warming)
        if config.output:
            allowed &= self._buffer_output(m, begin)
        m.d.comb += begin.eq(self._take_input(m, allowed) if config.input else allowed)
        m.d.sync += [self.stepped.eq(begin), self.busy.eq(wanted | working)]
        m.d.comb += [
            kernel.step.valid.eq(self.stepped),
            pace.start.eq(begin),
            drain.start.eq(begin | warming | kernel.working),
            host.idle.eq(idle),
            fields.design_id.read_data.eq(int(config.design_id, 16)),
            fields.busy.read_data.eq(self.busy),
        ]
        for name, counted in (("steps", self.stepped), ("cycles", working)):
            m.submodules[name] = counter = Counter(config.registers[name])
            decoder.attach(m, [counter])
            m.d.comb += counter.amount.eq(counted)
        return m

    def _deferred(self, m: Module, background: Background) -> Value:
        """Whether the host's access must wait for an update to end. The steps go on meanwhile."""
        fields = zip(self._config.registers.fields, self._host.request.named, strict=True)
        prompt = Cat(named for name, named in fields if name in _PROMPT + background.prompt)
        m.d.sync += (deferred := Signal()).eq(self._kernel.updating & ~prompt.any())
        return deferred

    def _register(self, m: Module, name: str) -> Register:
        m.submodules[name] = register = Register(self._config.registers[name])
        self._decoder.attach(m, [register])
        return register

    def _budget(self, m: Module, begin: Value) -> Value:
        """Add the step budget, and return whether more steps are wanted."""
        m.submodules.budget = budget = self.budget
        wiring.connect(m, self._decoder.fields.run, budget.host)
        m.d.comb += budget.spend.eq(begin)
        return budget.left | self._register(m, "endless").value

    def _take_input(self, m: Module, allowed: Value) -> Value:
        """Return whether a step begins. An input that the host wrote goes before the stream's."""
        mailbox = self._register(m, "input")
        full, payload = mailbox.value.full, self._kernel.step.payload
        m.d.sync += payload.eq(Mux(full, Value.cast(mailbox.value), Value.cast(self.i.payload)))
        m.d.comb += [
            self.i.ready.eq(allowed & ~full),
            mailbox.next.eq(mailbox.value),
            mailbox.next.full.eq(0),
            mailbox.update.eq(allowed),
        ]
        return allowed & (full | self.i.valid)

    def _buffer_output(self, m: Module, begin: Value) -> Value:
        """Add the output FIFO, and return whether it has room for one more step's result."""
        kernel, port = self._kernel, self._decoder.fields.output
        m.submodules.buffer = buffer = self.buffer
        host_takes = self.bus.done & ~self.bus.write & port.selected
        m.d.comb += [
            buffer.w_en.eq(kernel.result.valid),
            buffer.w_data.eq(kernel.result.payload),
            buffer.r_en.eq(self.o.ready | host_takes),
            self.o.valid.eq(buffer.r_rdy),
            self.o.payload.eq(buffer.r_data),
            port.read_data.eq(Cat(buffer.r_data, buffer.r_rdy)),
        ]
        booked = Signal(range(buffer.depth))
        m.d.sync += booked.eq(booked + begin - (buffer.r_en & buffer.r_rdy))
        return ~booked[-1]
