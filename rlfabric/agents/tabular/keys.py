"""The keys of a tabular learner's spec."""

from math import frexp, log2
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rlfabric.agents.algorithm import AgentSpec
from rlfabric.models.agents.tabular import defaults, schedule
from rlfabric.models.agents.tabular.q_config import MERGE_STEPS
from rlfabric.models.core.fixed import Rounding
from rlfabric.models.lib.schedule import PHASES
from rlfabric.models.loops.population_config import MAX_POPULATION
from rlfabric.spec.document import resolve, to_word
from rlfabric.spec.lattice import EntropyChoice
from rlfabric.spec.schema import Hardware, Integer, Number, Section, Truth, to_number, within

MAX_QUEUE = 1024


def _alpha(value: Any) -> float:
    alpha = to_number(value)
    if not (least := schedule.least_alpha(schedule.MAX_ALPHA_BITS)) <= alpha <= 1:
        raise ValueError(f"has an alpha outside 1/{1 / least:.0f} to 1")
    if frexp(alpha)[0] != 0.5:
        nearest = 2 ** -round(log2(alpha))
        raise ValueError(f"has an alpha that is not a power of two; the nearest is 1/{nearest}")
    return alpha


def _epsilon(value: Any) -> float:
    if not 0 <= (epsilon := to_number(value)) <= 1:
        raise ValueError("has an epsilon outside 0 to 1")
    return epsilon


def _rates(check: Any, ramp: Any) -> BeforeValidator:
    """Read a schedule: one value, a list of them, or a ramp from `start` to `end`."""

    def read(given: Any) -> list[float]:
        if isinstance(given, dict):
            if set(given) != {"start", "end"}:
                raise ValueError("a ramp has the two keys `start` and `end`")
            return list(ramp(check(given["start"]), check(given["end"])))
        values = given if isinstance(given, list) else [given]
        if not 1 <= len(values) <= PHASES:
            raise ValueError(f"must have from 1 to {PHASES} values")
        return [check(value) for value in values]

    return BeforeValidator(read)


Epsilons = Annotated[list[float], _rates(_epsilon, schedule.linear)]


class QAgent(Section):
    algorithm: Annotated[str, BeforeValidator(to_word)] = "q-learning"
    gamma: Annotated[Number, Field(ge=0, le=1)] = 0.99
    alpha: Annotated[list[float], _rates(_alpha, schedule.halving)] | None = None
    epsilon: Epsilons | None = None
    initial_q: Number | None = None
    learning: Truth | None = None
    exploring: Truth | None = None
    options: Annotated[dict[str, Any], BeforeValidator(resolve)] | None = None


GammaBits = Annotated[Integer, within(defaults.MIN_GAMMA_BITS, defaults.MAX_GAMMA_BITS)]


class ValueHardware(Hardware):
    value_bits: (
        Annotated[Integer, within(defaults.MIN_VALUE_BITS, defaults.MAX_VALUE_BITS)] | None
    ) = None
    fraction_bits: Annotated[Integer, within(-500, 500)] | None = None
    allow_saturation: Truth = False


class TabularHardware(ValueHardware):
    """The keys that every tabular learner has."""

    entropy: EntropyChoice = None
    rounding: Annotated[Rounding, BeforeValidator(to_word)] = Rounding.STOCHASTIC
    interleave: Annotated[Integer, within(1, MAX_QUEUE)] | None = None
    lag: Annotated[Integer, within(0, MAX_QUEUE)] | None = None


class QHardware(TabularHardware):
    gamma_bits: GammaBits | None = None
    alpha_bits: Annotated[Integer, within(schedule.ALPHA_BITS, schedule.MAX_ALPHA_BITS)] | None = (
        None
    )
    memory: Annotated[Literal["dual-port", "single-port"], BeforeValidator(to_word)] | None = None
    merge_every: Annotated[Integer, within(2, MERGE_STEPS.highest)] | None = None
    population: Annotated[Integer, within(1, MAX_POPULATION)] | None = None


class ValueSpec(AgentSpec):
    hardware: ValueHardware


class TabularSpec(ValueSpec):
    hardware: TabularHardware


class QSpec(TabularSpec):
    agent: QAgent = QAgent()
    hardware: QHardware = QHardware()


def _power(value: Any) -> float:
    if frexp(number := to_number(value))[0] != 0.5:
        raise ValueError("is not a power of two; choose one such as 1/2 or 1/1024")
    return number


Power = Annotated[float, BeforeValidator(_power)]
