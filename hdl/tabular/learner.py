"""A learner with one Q table: transitions in, actions out, and one update for each."""

from amaranth import Module, Mux, Signal, Value

from rlfabric.hdl import policy
from rlfabric.hdl.entropy.source import Entropy
from rlfabric.hdl.layout import shape_of
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.schedule import Schedule
from rlfabric.hdl.storage import Queue, Register
from rlfabric.hdl.tabular.rules import RuleStage
from rlfabric.hdl.tabular.seam import Learner
from rlfabric.hdl.tabular.statistics import Statistics
from rlfabric.hdl.tabular.table import QTable
from rlfabric.hdl.tabular.target import Target, rounding_noise
from rlfabric.models.tabular.q_config import (
    ACTION_DRAW,
    EXPLORE_DRAW,
    TARGET_DRAW,
    UPDATE_DRAW,
    QConfig,
)


class QLearner(Learner):
    """With a lag, a step applies the oldest waiting update, reads its row, and queues its own.

    Each step reads exactly when its own update lands, so the result is the same however the steps
    are spaced. With no lag, a step reads and then updates, and must finish before the next reads.
    """

    def __init__(self, config: QConfig, *, rule: RuleStage, lead: int) -> None:
        self._config, self._rule, self._lead = config, rule, lead
        self._target = Target(config)
        fields = {field.name: field for field in config.fields()}
        self.entropy = Entropy(config.entropy)
        self._schedule = Schedule(fields)
        self._table = QTable(fields["q"])
        self._gamma = Register(fields["gamma"])
        self._statistics = Statistics(config, fields)
        self._pending = Queue(fields["pending"]) if config.lag else None
        self.stored = [
            *self.entropy.stored,
            self._table,
            self._gamma,
            *self._schedule.stored,
            *self._statistics.stored,
            *([self._pending] if self._pending else []),
        ]

        self._draw_stage = Queue.LATENCY + QTable.RATE_DELAY if config.lag else Schedule.LATENCY
        updated = Queue.LATENCY + QTable.UPDATE_LATENCY if config.lag else 0
        self._read_stage = max(lead, updated, self._draw_stage)
        read_to_choice = QTable.READ_LATENCY + policy.argmax_latency(config.actions) + 1
        self.action_latency = self._read_stage + read_to_choice
        target_stage = self.action_latency + rule.latency + self._target.latency
        if config.lag:
            self.latency = target_stage + 1
            self.interval = -(-self.latency // config.lag)
        else:
            self.latency = target_stage + QTable.UPDATE_LATENCY + 1
            self.interval = self.latency - 1 - self._read_stage
        assert self._draw_stage + self.entropy.LATENCY <= self.latency
        super().__init__(config)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.entropy = self.entropy
        m.submodules.schedule = self._schedule
        m.submodules.table = self._table
        m.submodules.gamma = self._gamma
        m.submodules.statistics = self._statistics

        given = self.transitions
        for sink in (self._statistics.transitions, self.probes.transition):
            m.d.comb += [sink.valid.eq(given.valid), sink.payload.eq(given.payload)]
        pipe = Pipeline(m, self.step)
        pipe.define("transition", given.payload, after=self._lead)
        self._draw(m, pipe)
        if self._pending:
            m.submodules.pending = self._pending
            m.d.comb += self._pending.take.eq(self.step)
            pipe.advance(Queue.LATENCY)
            self._apply(m, pipe, self._pending.taken)
        self._choose(m, pipe)
        update = self._aim(m, pipe)
        if self._pending:
            m.d.comb += [self._pending.put.eq(pipe["valid"]), self._pending.given.eq(update)]
        else:
            self._apply(m, pipe, update)
        assert pipe.stage + 1 == self.latency
        return m

    def _draw(self, m: Module, pipe: Pipeline) -> None:
        """Take the step's random word and rates, as late as can be: carrying them is costly."""
        stage, actions, rates = self._draw_stage, self._config.actions, self._schedule.rates
        m.d.comb += [
            self.entropy.words.ready.eq(pipe.at(stage, "valid")),
            self._schedule.step.eq(pipe.at(stage - Schedule.LATENCY, "valid")),
        ]

        def draw(offset: int, width: int) -> Value:
            return self.entropy.words.payload[offset : offset + width]

        noise = rounding_noise(self._config.rounding, draw(*UPDATE_DRAW), rates.alpha_shift)
        for name, value in (
            ("shift", rates.alpha_shift),
            ("noise", noise),
            ("epsilon", rates.epsilon),
            ("explore", draw(*EXPLORE_DRAW) < rates.epsilon),
            ("target_draw", draw(*TARGET_DRAW)),
        ):
            pipe.define(name, value, after=stage)
        drawn = policy.scaled(m, draw(*ACTION_DRAW), actions)
        pipe.define("drawn", drawn, after=stage + policy.scaled_latency(actions))

    def _apply(self, m: Module, pipe: Pipeline, update: Value) -> None:
        table, shown = self._table, self.probes.update
        pipe["update"] = update
        m.d.comb += [table.update.eq(update), table.update.learn.eq(update.learn & pipe["valid"])]

        pipe.advance(QTable.RATE_DELAY)
        m.d.comb += [table.shift.eq(pipe["shift"]), table.noise.eq(pipe["noise"])]

        pipe.advance(QTable.UPDATE_LATENCY - QTable.RATE_DELAY)
        m.d.comb += shown.valid.eq(pipe["valid"])
        with m.If(pipe["update"].learn):
            m.d.comb += [
                shown.payload.state.eq(pipe["update"].state),
                shown.payload.action.eq(pipe["update"].action),
                shown.payload.value.eq(table.value),
            ]

    def _choose(self, m: Module, pipe: Pipeline) -> None:
        """Read the next state's row, and answer with an epsilon-greedy action."""
        pipe.advance(self._read_stage - pipe.stage)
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
        m.submodules.target = target = self._target
        m.d.comb += [
            target.bootstrap.eq(self._rule.bootstrap(m, pipe)),
            target.reward.eq(pipe["transition"].reward),
            target.terminated.eq(pipe["transition"].terminated),
            target.gamma.eq(self._gamma.value),
            target.draw.eq(pipe["target_draw"]),
        ]

        pipe.advance(self._target.latency)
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
