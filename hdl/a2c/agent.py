"""Advantage actor-critic: two networks side by side, and what turns their outputs into errors."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from rlfabric.hdl.a2c.programs import Job
from rlfabric.hdl.a2c.returns import Returns
from rlfabric.hdl.a2c.rollouts import Rollouts
from rlfabric.hdl.arithmetic import saturate, times_rate
from rlfabric.hdl.control.kernels import LearningAgent
from rlfabric.hdl.layout import shape_of
from rlfabric.hdl.neural.network import Network
from rlfabric.hdl.pipeline import delayed
from rlfabric.hdl.policy import or_all
from rlfabric.hdl.primitives import multiplied
from rlfabric.hdl.schedule import Schedule
from rlfabric.hdl.softmax import Softmax
from rlfabric.hdl.storage import Queue
from rlfabric.hdl.timeline import Timeline
from rlfabric.models.a2c.config import A2cConfig
from rlfabric.models.control.transition import OBSERVATION, observation_layout
from rlfabric.models.neural.config import TENSORS
from rlfabric.models.softmax import ONE, PROBABILITY_BITS

_LOADED = Network.OPERAND_DELAY - 1  # when a step's operands are put in their registers
_LIMIT_LATENCY = 3  # from a target to the limited advantage


class A2c(LearningAgent):
    """Every time here is in clock cycles after the transition."""

    read_latency = Network.READ_LATENCY

    def __init__(self, config: A2cConfig) -> None:
        super().__init__(config)
        self._config, fields = config, {field.name: field for field in config.fields()}
        self._softmax, self._rollouts = Softmax(config.softmax), Rollouts(config, fields)
        self._returns = Returns(config, fields["successors"])
        self._pending = Queue(fields["pending"]) if config.lag else None
        self._jobs = actor, critic = (
            Job(config.actor, config.parallelism),
            Job(config.critic, config.parallelism),
        )

        self.action_latency = actor.new_outputs + self._softmax.latency
        self._targeted = critic.new_outputs + self._returns.latency
        weighed = actor.old_outputs + self._softmax.latency + 1
        self._multiplied = max(weighed, self._targeted + _LIMIT_LATENCY) + 1
        self._finished = self._multiplied + 1
        for job in () if config.lag else self._jobs:
            job.train_after(self._finished)

        self._networks = [Network(job.program) for job in self._jobs]
        turn = max(self.action_latency + 1, self._returns.latency + Queue.LATENCY + 1)
        self.interval = max(
            *(job.program.interval for job in self._jobs),
            -(-turn // config.interleave),
            -(-self._finished // config.lag) if config.lag else 0,
        )
        drawn = self.action_latency + self.controls.entropy.LATENCY
        self.latency = max(*(each.latency for each in self._networks), self._finished + 1, drawn)
        self.stored = [
            *self.controls.stored,
            *self._rollouts.stored,
            self._returns.successors,
            *([self._pending] if self._pending else []),
            *(window for network in self._networks for window in network.stored),
        ]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self.add_shared_parts(m)
        m.submodules.actor, m.submodules.critic = self._networks
        m.submodules.softmax, m.submodules.rollouts = self._softmax, self._rollouts
        m.submodules.returns = self._returns
        time = Timeline(m, self.transitions.valid, spacing=self.interval)
        new = time.held(self.transitions.payload, 0)
        old = time.held(self._rollouts.old, _LOADED)
        assert Rollouts.LATENCY == _LOADED

        self._act(m, time, new)
        if self._config.masked:
            self._mask(m, time, new, old)
        error, error_clipped = self._criticise(m, time, new, old)
        errors = self._errors(m, time, old, error)
        due, due_errors = self._wait(m, time, old, errors)
        samples = time.held(new, _LOADED), old, due
        inputs = [value for sample in samples for value in self._inputs(sample)]
        for network, own in zip(self._networks, (due_errors[:-1], due_errors[-1:]), strict=True):
            m.d.comb += network.start.eq(time.at(0))
            m.d.comb += map(Value.eq, network.operands, [*inputs, *own])
        self._count_saturations(m, error_clipped)
        return m

    def _inputs(self, sample: data.View) -> list[Value]:
        shift = self._config.formats.value.fraction - OBSERVATION.fraction
        names = observation_layout(self._config.observations)
        return [sample[name].shift_left(shift) for name in names]

    def _act(self, m: Module, time: Timeline, new: data.View) -> None:
        softmax, words, rollouts = self._softmax, self.controls.entropy.words, self._rollouts
        logits, ready, answered = (
            self._networks[0].outputs,
            self._jobs[0].new_outputs,
            self.action_latency,
        )
        m.d.comb += [
            self.probes.logits.valid.eq(time.at(ready)),
            self.probes.logits.payload.eq(logits),
            softmax.logits.eq(logits),
            softmax.exploring.eq(self.controls.exploring),
            softmax.draw.eq(words.payload),
            words.ready.eq(time.at(ready + softmax.draw_delay)),
            self.actions.valid.eq(time.at(answered)),
            self.actions.payload.action.eq(softmax.action),
            rollouts.step.eq(time.at(0)),
            rollouts.store.eq(time.at(answered)),
            rollouts.store_at.eq(time.held(rollouts.entry, 0, answered)),
            rollouts.new.eq(Cat(_carried(time, new, 0, answered), softmax.action)),
        ]

    def _mask(self, m: Module, time: Timeline, new: data.View, old: data.View) -> None:
        """The softmax serves both samples. One that was never stored has an empty mask."""
        job = self._jobs[0]
        earlier = time.held(or_all(old.allowed), _LOADED + 1, job.old_outputs)
        later = _carried(time, new, 0, job.new_outputs).allowed
        m.d.comb += self._softmax.allowed.eq(Mux(time.at(job.old_outputs), earlier, later))

    def _criticise(
        self, m: Module, time: Timeline, new: data.View, old: data.View
    ) -> tuple[Value, Value]:
        """The critic's error, which is the advantage, and a strobe if it was clipped."""
        returns, job, formats = self._returns, self._jobs[1], self._config.formats
        value, valued, targeted = self._networks[1].outputs[0], job.new_outputs, self._targeted
        m.d.comb += [
            returns.prepare.eq(time.at(valued - Queue.LATENCY)),
            returns.opens.eq(time.held(self._rollouts.opens, 0, valued)),
            returns.new.eq(_carried(time, new, 0, valued)),
            returns.new_value.eq(value),
            returns.old.eq(_carried(time, old, _LOADED, targeted)),
            returns.old_value.eq(time.held(value, job.old_outputs, valued)),
            returns.gamma.eq(self.controls.gamma),
            self.probes.target.valid.eq(time.at(targeted)),
            self.probes.target.payload.eq(Cat(returns.value, returns.target)),
        ]
        advantage = delayed(m, Mux(self.controls.learning, returns.target - returns.value, 0))
        aligned = advantage.shift_left(formats.error.fraction - formats.value.fraction)
        error, clipped = saturate(aligned, formats.error.width)
        return delayed(m, error), delayed(m, clipped) & time.at(targeted + 2)

    def _errors(self, m: Module, time: Timeline, old: data.View, error: Value) -> data.View:
        """Of the logits and then of the value, with their learning rates in them."""
        schedule, multiplied_at = self.controls.schedule, self._multiplied
        weighed, limited_at = (
            self._jobs[0].old_outputs + self._softmax.latency,
            self._targeted + _LIMIT_LATENCY,
        )
        limited = delayed(m, self.controls.limited(error))
        limited = time.held(limited, limited_at, multiplied_at - 1)
        taken, probabilities = (
            _carried(time, old, _LOADED, weighed).action,
            self._softmax.probabilities,
        )
        if self._config.overridden:
            # The action comes with the successor, so the probabilities may have to wait for it.
            known = multiplied_at - 2
            taken = time.held(self._returns.applied, self._targeted, known)
            probabilities, weighed = time.held(probabilities, weighed, known), known
        errors = []
        for action, probability in enumerate(probabilities):
            surprise = (Mux(taken == action, ONE, 0) - probability)[: PROBABILITY_BITS + 2]
            product = multiplied(
                m, limited, time.held(surprise.as_signed(), weighed, multiplied_at - 1)
            )
            errors.append(times_rate(m, product, PROBABILITY_BITS, schedule.rates.actor_shift))
        error = time.held(error, limited_at - 1, multiplied_at)
        errors.append(times_rate(m, error, 0, schedule.rates.critic_shift))

        record = Signal(shape_of(self._config.errors))
        m.d.comb += [
            record[name].eq(each) for name, each in zip(self._config.errors, errors, strict=True)
        ]
        m.d.comb += [
            schedule.step.eq(time.at(multiplied_at - Schedule.LATENCY)),
            self.probes.errors.valid.eq(time.at(self._finished)),
            self.probes.errors.payload.eq(record),
        ]
        return record

    def _wait(
        self, m: Module, time: Timeline, old: data.View, errors: data.View
    ) -> tuple[data.View, list[Value]]:
        """The sample and the errors whose turn it is to change the weights."""
        if not self._pending:
            due_errors = time.held(errors, self._finished)
            return old, [due_errors[name] for name in self._config.errors]
        m.submodules.pending = pending = self._pending
        sample = _carried(time, old, _LOADED, self._finished)
        observation = (sample[name] for name in observation_layout(self._config.observations))
        m.d.comb += [
            pending.take.eq(time.at(_LOADED - Queue.LATENCY)),
            pending.put.eq(time.at(self._finished)),
            pending.given.eq(Cat(*observation, errors)),
        ]
        due = time.held(pending.taken, _LOADED)
        return due, [due[name] for name in self._config.errors]

    def _count_saturations(self, m: Module, error_clipped: Value) -> None:
        counters = self.controls.saturations
        for name, network in zip(("actor", "critic"), self._networks, strict=True):
            for tensor in TENSORS:
                number = network.saturations[tensor]
                if (name, tensor) == ("critic", "errors"):
                    number = Signal(len(number) + 1)
                    m.d.sync += number.eq(network.saturations.errors + error_clipped)
                m.d.comb += counters[f"{name}_{tensor}"].add_faults(number)
        m.d.comb += counters["returns"].count_faults(self._returns.clipped)


def _carried(time: Timeline, held: data.View, since: int, until: int) -> data.View:
    """What `time.held` has kept from `since`, passed on so as to be there at `until`."""
    lapses = since + time.spacing
    return held if until <= lapses else time.held(held, lapses, until)
