"""Q-learning within a budget, as a design."""

from collections.abc import Sequence
from dataclasses import replace
from math import log2

import numpy as np

from rlfabric.designs.budget_report import BudgetReport
from rlfabric.designs.design import Design, Report
from rlfabric.designs.q_learning import QDesign, config_keywords, design_keywords, read_variation
from rlfabric.designs.tabular_setting import Setting
from rlfabric.ground.errors import InputError
from rlfabric.hdl.tabular.constrained import ConstrainedLearner
from rlfabric.models.fixed import Fixed
from rlfabric.models.tabular import defaults
from rlfabric.models.tabular.config import ClosedLoopConfig
from rlfabric.models.tabular.constrained import MAX_VALUE_BITS, RATE_SHIFT, ConstrainedConfig, bind
from rlfabric.models.tabular.defaults import Rewards
from rlfabric.models.tabular.schedule import Schedule
from rlfabric.models.tabular.signals import Signals
from rlfabric.spec.document import Document
from rlfabric.spec.variations import ConstrainedSpec

CONSTRAINED = "constrained-q-learning"
# The critics follow a price that never rests, and exploration spends from the budget.
_SCHEDULE = Schedule([1 / 32], [1 / 32])
_MULTIPLIER_SWEEPS = 128
MAX_PAIRS = 1 << 15  # each is a variable of the linear programs that score it


class ConstrainedDesign(QDesign):
    def report(self) -> Report:
        assert self.problem and isinstance(self.config, ClosedLoopConfig)
        return BudgetReport(self.config, self.problem, self.title)

    @property
    def learnt_fields(self) -> Sequence[str]:
        return [*super().learnt_fields, "multiplier"]

    def without_learning(self) -> Design:
        raise InputError(
            f"{CONSTRAINED} has no inference-only form, since no greedy policy need keep the "
            "budget; draw actions from the chances in policy.csv"
        )


def read_constrained(name: str | None, document: Document) -> Design:
    spec, setting = read_variation(
        ConstrainedSpec, document, wanted="cost", widen=lambda bits: min(bits + 2, MAX_VALUE_BITS)
    )
    assert setting.problem and setting.problem.signals
    if (pairs := setting.states * setting.actions) > MAX_PAIRS:
        raise InputError(
            f"{document.where('env', 'table')}: has {pairs:,} state-action pairs, past the limit "
            f"of {MAX_PAIRS:,} with a budget; use a smaller problem"
        )
    signals = setting.problem.signals
    learner = ConstrainedConfig(
        **config_keywords(spec, setting, (setting.initial_value("initial_q"), _SCHEDULE)),
        signals=signals,
        cost=_cost_format(spec, setting, signals),
        budget=spec.agent.budget,
        multiplier_rate=spec.agent.multiplier_rate or 1.0,
        turns=setting.turns,
    )
    learner = replace(learner, multiplier_rate=_multiplier_rate(spec, setting, learner))
    keywords = design_keywords(name, setting, learner, multiplier_rate=learner.multiplier_rate)
    return ConstrainedDesign(**keywords, learner_model=bind, learner_gateware=ConstrainedLearner)


def _cost_format(spec: ConstrainedSpec, setting: Setting, signals: Signals) -> Fixed:
    """It holds any discounted cost. A budget beyond them all is clipped, which changes nothing."""
    outcomes, width = signals.alone(1).outcomes, setting.value.width
    if width > MAX_VALUE_BITS:
        where = setting.document.where("hardware", "fraction_bits")
        raise InputError(
            f"{where}: needs {width} bits, and {MAX_VALUE_BITS} is the limit; lower it"
        )
    costs = Rewards(outcomes["reward"], outcomes["terminated"])
    cost = Fixed(width, width - defaults.integer_bits(costs, spec.agent.gamma))
    for lost in costs.sizes[cost.encode(costs.sizes) == 0][:1]:
        raise InputError(
            f"{setting.document.where('env', 'table')}: a cost of {lost:g} rounds to zero in its "
            f"format ({cost}); bring the costs closer in size, or raise hardware.value_bits"
        )
    return cost


def _multiplier_rate(spec: ConstrainedSpec, setting: Setting, learner: ConstrainedConfig) -> float:
    """By default, an excess of the budget's size on every step would sweep it many times a run.

    A sweep is from 0 to the price at which that cost is worth the largest reward.
    """
    slowest, given = learner.slowest_rate, spec.agent.multiplier_rate
    fastest = slowest * 2**RATE_SHIFT.highest
    if given is None:
        reward, cost = (float(each) or 1.0 for each in np.abs(learner.signals.values).max(axis=0))
        size = max(abs(learner.budget), cost / 16)
        wanted = _MULTIPLIER_SWEEPS * reward / size**2 / setting.spec.train.steps
        return float(min(max(2.0 ** round(log2(wanted)), slowest), fastest))
    if not slowest <= given <= fastest:
        raise InputError(
            f"{setting.document.where('agent', 'multiplier_rate')}: {given:g} is outside what "
            f"these formats can hold; choose from {slowest:.3g} to {fastest:g}"
        )
    return given
