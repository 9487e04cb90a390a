"""Any finite MDP on chip, as interleaved environments that take turns."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl import alias
from rlfabric.hdl.generator import Generator
from rlfabric.hdl.kernel import Stored
from rlfabric.hdl.layout import flow, shape_of
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.storage import Queue, Register, Table
from rlfabric.models.alias import DRAW_BITS
from rlfabric.models.layout import Record
from rlfabric.models.tabular.config import AGE, EnvironmentConfig


class Environment(wiring.Component):
    """`step` gives the next environment its turn, and its transition follows `LATENCY` cycles on.

    Each transition must be answered on `actions`, in order, before that environment's next turn.
    With `shows_acting_state`, the state in which that action will be taken comes with it.
    Unless it is `physical`, the MDP's tables are left for the host to write.
    """

    LATENCY = Queue.LATENCY + 2 * Table.LATENCY + 1

    def __init__(
        self,
        config: EnvironmentConfig,
        transition: Record,
        *,
        shows_acting_state: bool,
        physical: bool,
    ) -> None:
        self._config, self._shows_acting_state = config, shows_acting_state
        fields = {field.name: field for field in config.fields()}
        self._generator = Generator(fields["environment_generator"])
        self._episodes = Queue(fields["environments"])
        self._next_actions = Queue(fields["next_actions"])
        self._max_steps = Register(fields["max_steps"])
        self._outcomes, self._starts, self._rewards = (
            Table(fields[name], config.tables[name] if physical else None)
            for name in ("outcomes", "starts", "rewards")
        )
        self._blocks: list[Stored] = [self._episodes, self._next_actions, self._max_steps]
        self._blocks += [self._outcomes, self._starts, self._rewards]
        self.stored: list[Stored] = [self._generator.state, *self._blocks]
        super().__init__(
            {
                "step": In(1),
                "transitions": Out(flow(transition)),
                "acting_state": Out(config.state.width),
                "actions": In(flow({"action": transition["action"]})),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.generator = self._generator
        for block in self._blocks:
            m.submodules[block.field.name] = block
        m.d.comb += [
            self._episodes.take.eq(self.step),
            self._next_actions.take.eq(self.step),
            self._next_actions.put.eq(self.actions.valid),
            self._next_actions.given.eq(self.actions.payload.action),
        ]
        pipe = Pipeline(m, self.step)
        pipe.advance(Queue.LATENCY)
        pipe["episode"], pipe["action"] = self._episodes.taken, self._next_actions.taken
        self._draw(m, pipe)
        self._finish(m, pipe)
        assert pipe.stage == self.LATENCY
        return m

    def _draw(self, m: Module, pipe: Pipeline) -> None:
        """Draw the outcome, and a first state in case the episode ends."""
        config, word = self._config, self._generator.words.payload
        outcomes, starts = config.outcome_format, config.start_format
        pipe["outcome_draw"], pipe["start_draw"] = word[:DRAW_BITS], word[DRAW_BITS:]
        pipe["age"] = (pipe["episode"].age + 1)[: AGE.width]
        pair = Cat(pipe["action"][: (config.mdp.actions - 1).bit_length()], pipe["episode"].state)
        m.d.comb += [
            self._generator.words.ready.eq(pipe["valid"]),
            self._outcomes.entry.eq(Cat(alias.column(outcomes, pipe["outcome_draw"]), pair)),
            self._starts.entry.eq(alias.column(starts, pipe["start_draw"])),
        ]

        pipe.advance(Table.LATENCY)
        outcome, limit = Signal(shape_of(config.outcome)), self._max_steps.value
        m.d.comb += outcome.eq(alias.outcome(outcomes, self._outcomes.data, pipe["outcome_draw"]))
        pipe["outcome"] = outcome
        pipe["first"] = alias.outcome(starts, self._starts.data, pipe["start_draw"])
        pipe["out_of_time"] = limit.any() & (pipe["age"] >= limit)
        pipe.advance()

    def _finish(self, m: Module, pipe: Pipeline) -> None:
        """Look up the reward, and put the environment back in the queue."""
        outcome = pipe["outcome"]
        ended = outcome.terminated | pipe["out_of_time"]
        pipe["next_state"] = Mux(outcome.terminated, pipe["first"], outcome.next_state)
        m.d.comb += [
            self._rewards.entry.eq(outcome.reward_index),
            self._episodes.put.eq(pipe["valid"]),
            self._episodes.given.state.eq(Mux(ended, pipe["first"], outcome.next_state)),
            self._episodes.given.age.eq(Mux(ended, 0, pipe["age"])),
        ]
        pipe["acting_state"] = self._episodes.given.state

        pipe.advance(Table.LATENCY)
        transition, terminated = self.transitions.payload, pipe["outcome"].terminated
        m.d.comb += [
            self.transitions.valid.eq(pipe["valid"]),
            transition.state.eq(pipe["episode"].state),
            transition.action.eq(pipe["action"]),
            transition.reward.eq(self._rewards.data),
            transition.next_state.eq(pipe["next_state"]),
            transition.terminated.eq(terminated),
            transition.truncated.eq(pipe["out_of_time"] & ~terminated),
            transition.learn.eq(1),
        ]
        if self._shows_acting_state:
            m.d.comb += self.acting_state.eq(pipe["acting_state"])
