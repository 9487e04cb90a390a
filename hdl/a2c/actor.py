"""The actor's network alone, which only goes forward and takes the greedy action."""

from amaranth import Module

from rlfabric.hdl import policy
from rlfabric.hdl.control.kernels import Agent
from rlfabric.hdl.neural.network import Network
from rlfabric.hdl.neural.passes import Passes
from rlfabric.hdl.neural.placement import Placement
from rlfabric.hdl.neural.program import Program
from rlfabric.hdl.timeline import Timeline
from rlfabric.models.a2c.config import NetworkActorConfig
from rlfabric.models.control.transition import OBSERVATION, observation_layout


class NetworkActor(Agent):
    read_latency = Network.READ_LATENCY

    def __init__(self, config: NetworkActorConfig) -> None:
        super().__init__(config)
        place = Placement(config.actor, config.parallelism)
        program = Program(passes := Passes(place, operands=config.observations))
        for layer in config.actor.layers:
            last = program.add(passes.forward(layer, 0, place.kept))
        self._config, self._network = config, Network(program)
        self._logits = self._network.output_delay + last
        self.action_latency = self._logits + policy.argmax_latency(config.actions)
        self.latency = max(self._network.latency, self.action_latency + 1)
        self.interval, self.stored = program.interval, self._network.stored

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self.add_shared_parts(m)
        m.submodules.actor = network = self._network
        config, given = self._config, self.transitions.payload
        time = Timeline(m, self.transitions.valid, spacing=self.interval)
        loaded = Network.OPERAND_DELAY - 1
        sample = time.held(time.held(given, 0, loaded), loaded)
        shift = config.formats.value.fraction - OBSERVATION.fraction
        names = observation_layout(config.observations)
        for operand, name in zip(network.operands, names, strict=True):
            m.d.comb += operand.eq(sample[name].shift_left(shift))
        allowed = time.held(given.allowed, 0, self._logits) if config.masked else None
        _, action = policy.argmax(m, list(network.outputs), allowed)
        m.d.comb += [
            network.start.eq(time.at(0)),
            self.actions.valid.eq(time.at(self.action_latency)),
            self.actions.payload.action.eq(action),
        ]
        return m
