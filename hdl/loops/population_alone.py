"""A population's datapath with no environments, so that its learners' area can be measured.

The two share one pipeline, and so no submodule holds the learners alone.
"""

from typing import Any

from amaranth import Module, Signal, Value

from rlfabric.hdl.envs.mdp.compact import Episodes, step_latency
from rlfabric.hdl.lib.layout import shape_of
from rlfabric.hdl.lib.pipeline import Pipeline
from rlfabric.hdl.lib.primitives import ROM_LATENCY
from rlfabric.hdl.loops.population_datapath import PopulationDatapath
from rlfabric.models.loops.population_config import PopulationConfig


class _OpenEpisodes(Episodes):
    """Takes each value that `Episodes` would define from a port, and gives the action to one."""

    def __init__(self, config: PopulationConfig) -> None:
        self._config, self.stored, self.ports = config.environment, [], list[Signal]()
        self.latency, self._value = step_latency(config.environment), config.agent.value

    def step(self, m: Module, pipe: Pipeline, tables: Any, *, host: Value, entry: Value) -> None:
        config, stage = self._config, self.latency - 1
        state = config.state.width
        pipe["entry"] = self._port(state + (config.mdp.actions - 1).bit_length())
        for name, width in (("next_state", state), ("learn", 1), ("terminated", 1)):
            pipe.define(name, self._port(width), after=stage)
        if config.mdp.masked:
            allowed = self._port(config.mdp.actions)
            pipe.define("allowed", allowed, after=self.latency + ROM_LATENCY)

    def reward(self, m: Module, pipe: Pipeline, tables: Any, stage: int) -> None:
        pipe.define("reward", self._port(shape_of(self._value.bits)), after=stage)

    def store(self, m: Module, pipe: Pipeline, stage: int) -> None:
        action = pipe.at(stage, "next_action")
        m.d.comb += self._port(len(action)).eq(action)

    def _port(self, shape: Any) -> Signal:
        self.ports.append(Signal(shape))
        return self.ports[-1]


class LearnersAlone(PopulationDatapath):
    """A datapath's learners, with their tables, schedule and random generators.

    Attributes:
        open_ports: What joins them to their environments, once it has been elaborated.
    """

    def __init__(self, config: PopulationConfig) -> None:
        super().__init__(config, episodes := _OpenEpisodes(config))
        self.open_ports = episodes.ports
