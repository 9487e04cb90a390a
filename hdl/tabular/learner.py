"""A tabular learner: transitions in, actions out, and one update for each."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.generator import Generator
from rlfabric.hdl.kernel import probe_ports
from rlfabric.hdl.layout import flow, shape_of
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.storage import Queue, Register
from rlfabric.hdl.tabular import policy
from rlfabric.hdl.tabular.rules import RuleStage
from rlfabric.hdl.tabular.schedule import Schedule
from rlfabric.hdl.tabular.statistics import Statistics
from rlfabric.hdl.tabular.table import QTable
from rlfabric.hdl.tabular.target import Target, rounding_noise
from rlfabric.models.tabular import config as draws
from rlfabric.models.tabular.config import LearnerConfig


class Learner(wiring.Component):
    """With a lag, a step applies the oldest waiting update, reads its row, and queues its own.

    Each step reads exactly when its own update lands, so the result is the same however the steps
    are spaced. With no lag, a step reads and then updates, and must finish before the next reads.

    Attributes:
        action_latency: Clock cycles from a transition to its action.
        latency: Clock cycles from a transition until all of its effects are stored.
        interval: The least number of clock cycles from one transition to the next.
    """

    def __init__(self, config: LearnerConfig, rule: RuleStage) -> None:
        self._config, self._rule = config, rule
        fields = {field.name: field for field in config.fields()}
        self._generator = Generator(fields["learner_generator"])
        self._schedule = Schedule(fields)
        self._table = QTable(config, fields["q"])
        self._gamma = Register(fields["gamma"])
        self._statistics = Statistics(config, fields)
        self._pending = Queue(fields["pending"]) if config.lag else None
        self.stored = [
            self._generator.state,
            self._table,
            self._gamma,
            *self._schedule.stored,
            *self._statistics.stored,
            *([self._pending] if self._pending else []),
        ]

        self._read_stage = Schedule.LATENCY + (QTable.UPDATE_LATENCY if config.lag else 0)
        read_to_choice = QTable.READ_LATENCY + policy.argmax_latency(config.actions) + 1
        self.action_latency = self._read_stage + read_to_choice
        target_stage = self.action_latency + rule.latency + Target.LATENCY
        if config.lag:
            self.latency = target_stage + 1
            self.interval = -(-self.latency // config.lag)
        else:
            self.latency = target_stage + QTable.UPDATE_LATENCY + 1
            self.interval = self.latency - 1 - self._read_stage
        super().__init__(
            {
                "transitions": In(flow(config.transition)),
                "actions": Out(flow({"action": config.action})),
                "probes": Out(probe_ports(config.probes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.generator = self._generator
        m.submodules.schedule = self._schedule
        m.submodules.table = self._table
        m.submodules.gamma = self._gamma
        m.submodules.statistics = self._statistics

        pipe = Pipeline(m, self.transitions.valid)
        self._begin(m, pipe)
        if self._pending:
            m.submodules.pending = self._pending
            m.d.comb += self._pending.take.eq(self.transitions.valid)
            assert pipe.stage == Queue.LATENCY
            self._apply(m, pipe, self._pending.taken)
        self._choose(m, pipe)
        update = self._aim(m, pipe)
        if self._pending:
            m.d.comb += [self._pending.put.eq(pipe["valid"]), self._pending.given.eq(update)]
        else:
            self._apply(m, pipe, update)
        assert pipe.stage + 1 == self.latency
        return m

    def _begin(self, m: Module, pipe: Pipeline) -> None:
        """Take the step's random word and rates."""
        config, word = self._config, self._generator.words.payload
        pipe["transition"] = self.transitions.payload
        for name, (offset, width) in (
            ("explore_draw", draws.EXPLORE_DRAW),
            ("action_draw", draws.ACTION_DRAW),
            ("target_draw", draws.TARGET_DRAW),
            ("update_draw", draws.UPDATE_DRAW),
        ):
            pipe[name] = word[offset : offset + width]
        m.d.comb += [
            self._generator.words.ready.eq(pipe["valid"]),
            self._schedule.step.eq(pipe["valid"]),
        ]
        drawn = policy.scaled(m, pipe["action_draw"], config.actions)
        pipe.define("drawn", drawn, after=policy.scaled_latency(config.actions))

        pipe.advance()
        for sink in (self._statistics.transitions, self.probes.transition):
            m.d.comb += [sink.valid.eq(pipe["valid"]), sink.payload.eq(pipe["transition"])]

        pipe.advance(Schedule.LATENCY - 1)
        rates = self._schedule.rates
        pipe["shift"], pipe["epsilon"] = rates.alpha_shift, rates.epsilon
        pipe["explore"] = pipe["explore_draw"] < pipe["epsilon"]

    def _apply(self, m: Module, pipe: Pipeline, update: Value) -> None:
        table, shown = self._table, self.probes.update
        noise = rounding_noise(self._config.rounding, pipe["update_draw"], pipe["shift"])
        pipe["update"] = update
        m.d.comb += [
            table.update.eq(update),
            table.update.learn.eq(update.learn & pipe["valid"]),
            table.shift.eq(pipe["shift"]),
            table.noise.eq(noise),
        ]

        pipe.advance(QTable.UPDATE_LATENCY)
        m.d.comb += shown.valid.eq(pipe["valid"])
        with m.If(pipe["update"].learn):
            m.d.comb += [
                shown.payload.state.eq(pipe["update"].state),
                shown.payload.action.eq(pipe["update"].action),
                shown.payload.value.eq(table.value),
            ]

    def _choose(self, m: Module, pipe: Pipeline) -> None:
        """Read the next state's row, and answer with an epsilon-greedy action."""
        assert pipe.stage == self._read_stage
        m.d.comb += self._table.state.eq(pipe["transition"].next_state)

        pipe.advance(QTable.READ_LATENCY)
        pipe["row"] = self._table.row
        best, greedy = policy.argmax(m, list(pipe["row"]))

        pipe.advance(policy.argmax_latency(self._config.actions))
        cut_off = pipe["transition"].truncated & ~pipe["transition"].terminated
        pipe["best"] = best
        pipe["chosen"] = Mux(pipe["explore"], pipe["drawn"], greedy)
        pipe["answer"] = Mux(pipe["explore"] | cut_off, pipe["drawn"], greedy)

        pipe.advance()
        assert pipe.stage == self.action_latency
        for sink in (self.actions, self.probes.choice):
            m.d.comb += [sink.valid.eq(pipe["valid"]), sink.payload.eq(pipe["answer"])]

    def _aim(self, m: Module, pipe: Pipeline) -> Value:
        """The step's update: which entry is to move, and towards what."""
        m.submodules.target = target = Target(self._config)
        m.d.comb += [
            target.bootstrap.eq(self._rule.bootstrap(m, pipe)),
            target.reward.eq(pipe["transition"].reward),
            target.terminated.eq(pipe["transition"].terminated),
            target.gamma.eq(self._gamma.value),
            target.draw.eq(pipe["target_draw"]),
        ]

        pipe.advance(Target.LATENCY)
        transition, update = pipe["transition"], Signal(shape_of(self._config.update))
        m.d.comb += [
            update.state.eq(transition.state),
            update.action.eq(transition.action),
            update.target.eq(target.target),
            update.learn.eq(transition.learn),
            self._statistics.saturated.eq(pipe["valid"] & transition.learn & target.saturated),
            self.probes.target.valid.eq(pipe["valid"]),
            self.probes.target.payload.eq(target.target),
        ]
        return update
