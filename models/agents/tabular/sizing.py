"""A Q learner's format, length and schedules for a known MDP, chosen from its `Forecast`."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import exp, frexp, log2

import numpy as np

from rlfabric.models.agents.tabular import defaults
from rlfabric.models.agents.tabular.forecast import Forecast
from rlfabric.models.agents.tabular.schedule import ALPHA_BITS, MAX_ALPHA_BITS, Schedule
from rlfabric.models.core.fixed import Fixed
from rlfabric.models.core.layout import Array
from rlfabric.models.envs.mdp.planning import Planner
from rlfabric.models.lib.schedule import MAX_SHIFT, PHASES

LENGTHS: list[int] = [digit * 10**power for power in range(7, 12) for digit in (1, 2, 5)] + [10**12]
MOST_STEPS = 5 * 10**9  # that a run is given unasked
_AVERAGING_STEPS = 5 * 10**8  # and for noise alone, where more steps gain ever less
# Forecast losses. A forecast is cautious, so these are above the gaps that runs end with.
_NEGLIGIBLE, _SMALL, _BEARABLE, _HOPELESS = 0.003, 0.01, 0.015, 0.1
_UPDATES_PER_SWEEP = 4  # of each pair, at an alpha of 1, since visits are uneven
_BIAS_HARM = 1 / 3  # most of a bias is common to all actions
_TIME_CONSTANTS = 3  # in which the optimism fades
_ASTRAY, _EPISODES_PER_PHASE = 100, 4
_JACKPOT_FADING = 1 / 8  # of the run
_SPARE_SHIFTS = 2  # below the alpha that the noise needs, since they cost nothing
_NARROW = 20  # bits, up to which one more can cost a multiplier or a RAM
_FEWEST_SWEEPS = 10
_KEPT_VISITS = 1 / 4  # the share of a pair's visits that its last value is a mean of
_LOW_EPSILONS = 0.1, 0.01, 0.001
_WORTH_LESS_EXPLORING = 10  # times fewer steps


class Sizing:
    """Chooses the defaults that a `Forecast` says are enough.

    Args:
        planner, max_steps: As for `Forecast`.
        highest: The largest possible return.

    Attributes:
        initial_q: An optimistic first value, which is no higher than it need be.
    """

    def __init__(self, planner: Planner, max_steps: int, highest: float) -> None:
        self._planner, self._forecast = planner, Forecast(planner, max_steps)
        self.initial_q = min(highest, self._forecast.ceiling)

    def value_format(self, usual: Fixed, *, strictly: bool = False) -> Fixed:
        """Return `usual`, or a finer format. A very wide one holds only the learnt values."""
        forecast, whole = self._forecast, usual.width - usual.fraction
        if usual.width <= _NARROW and not (strictly or self.is_too_coarse(usual)):
            return usual
        if forecast.rounding_loss(usual.resolution) <= _NEGLIGIBLE:
            return usual
        narrowest = min(whole, frexp(2 * forecast.largest_target)[1] + 1)
        fractions = range(usual.fraction, defaults.MAX_VALUE_BITS - narrowest)
        fraction = usual.fraction + bisect_left(
            fractions, True, key=lambda bits: forecast.rounding_loss(2.0**-bits) <= _NEGLIGIBLE
        )
        return Fixed(min(whole + fraction, defaults.MAX_VALUE_BITS), fraction)

    def is_too_coarse(self, value: Fixed, *, hopelessly: bool = False) -> bool:
        """Whether rounding to the format `value` would cost the policy too much."""
        loss = self._forecast.rounding_loss(value.resolution)
        return self._is_hopeless(loss) if hopelessly else loss > _BEARABLE

    def _is_hopeless(self, loss: float) -> bool:
        """Whether a loss is large, and at least half of what acting at random would lose."""
        planner = self._planner
        assert planner.gap_scale
        if loss <= _HOPELESS:
            return False
        return loss > planner.regret(planner.random_policy) / planner.gap_scale / 2

    @cached_property
    def _low_epsilon(self) -> float:
        """The epsilon of the nearly greedy phases, which is lower where one slip costs much."""
        constants = {
            each: self._forecast.time_constant(self._forecast.shares(each))
            for each in _LOW_EPSILONS
        }
        enough = _WORTH_LESS_EXPLORING * min(constants.values()) + LENGTHS[0] / 100
        return next(
            epsilon for epsilon, time_constant in constants.items() if time_constant <= enough
        )

    @cached_property
    def _shares(self) -> Array:
        cycle = defaults.cycle(self._low_epsilon)
        return np.asarray(np.mean([self._forecast.shares(each) for each in cycle], axis=0))

    @cached_property
    def _time_constant(self) -> float:
        return self._forecast.time_constant(self._shares)

    @cached_property
    def _sweeps(self) -> float:
        return max(self._forecast.sweeps(self.initial_q), self._planner.depth, _FEWEST_SWEEPS)

    @property
    def _effort(self) -> float:
        """The sum of alpha over the steps that the optimism needs to fade."""
        constants = min(_TIME_CONSTANTS, self._sweeps / self._forecast.horizon)
        return (
            _UPDATES_PER_SWEEP * self._forecast.pairs * self._sweeps
            + constants * self._time_constant
        )

    @property
    def _exploring_steps(self) -> float:
        """The steps that exploring needs: the `_effort` takes half, at an alpha of 1/2.

        A random phase may leave the agent far astray. A phase must then outlast a few episodes.
        """
        forecast = self._forecast
        strays = forecast.time_constant(forecast.shares(1.0)) > _ASTRAY * self._time_constant
        rounds = PHASES * _EPISODES_PER_PHASE * defaults.INTERLEAVE
        return max(4 * self._effort, rounds * forecast.random_length if strays else 0)

    @cached_property
    def _averaging_shift(self) -> int:
        """The shift of the largest alpha whose noise swaps no actions that matter."""
        loss, shifts = self._forecast.sampling_loss, range(1, 2**MAX_ALPHA_BITS - 1)
        return 1 + bisect_left(shifts, True, key=lambda s: loss(2.0 ** (s + 1)) <= _NEGLIGIBLE)

    @property
    def averaging_alpha(self) -> float:
        return 2.0**-self._averaging_shift

    @property
    def alpha_bits(self) -> int:
        return MAX_ALPHA_BITS if self._averaging_shift > MAX_SHIFT else ALPHA_BITS

    def _last_shift(self, steps: float) -> int:
        """Return the last alpha's shift, which averages no more than the busiest pair's visits."""
        usual = defaults.last_shift(steps / self._forecast.pairs)
        busiest = round(log2(max(steps * self._shares.max() * _KEPT_VISITS, 1)))
        longest = 2**self.alpha_bits - 1
        return max(usual, min(self._averaging_shift + _SPARE_SHIFTS, busiest, longest))

    def _alphas(self, steps: float, last: int) -> tuple[list[float], float]:
        """Return the alphas and the bias that they leave. They start as high as a small bias lets.

        A rare large reward at a high alpha inflates the values all round it, and those of states
        that are seldom seen stay so. With such jackpots, alpha starts as low as the exploring
        allows.
        """
        tried, highest = list[tuple[list[float], float]](), 1
        if self._forecast.has_jackpots:
            highest = min(max(int(log2(_JACKPOT_FADING * steps / self._effort)), 1), last)
        for first in range(highest, last + 1):
            fading = self._effort * 2**first / steps
            if tried and fading > 1 / 2:
                break
            alphas, bias = defaults.alphas(first=first, last=last, fading=fading), 0.0
            for alpha in alphas:
                kept = exp(-alpha * steps / PHASES / self._time_constant)
                bias = kept * bias + (1 - kept) * self._forecast.bias(alpha)
            if bias <= _SMALL:
                return alphas, bias
            tried.append((alphas, bias))
        return min(tried, key=lambda each: each[1])

    def _sampling_loss(self, steps: float) -> float:
        visits = np.maximum(steps * self._shares * _KEPT_VISITS, self._sweeps)
        return self._forecast.sampling_loss(np.minimum(visits, 2 << self._last_shift(steps)))

    def _losses(self) -> Iterator[tuple[int, float]]:
        """Yield each length that is worth trying with its loss, up to the first that is enough."""
        for steps in LENGTHS:
            if steps >= self._exploring_steps or steps == LENGTHS[-1]:
                _, bias = self._alphas(steps, self._last_shift(steps))
                yield steps, (loss := max(self._sampling_loss(steps), _BIAS_HARM * bias))
                if loss <= _SMALL or steps >= _AVERAGING_STEPS:
                    return

    @cached_property
    def steps(self) -> int:
        """The shortest run that is enough, or else that does nearly as well as any.

        It may be past `MOST_STEPS`.
        """
        losses = dict(self._losses())
        enough = _SMALL if min(losses.values()) <= _SMALL else 1.5 * min(losses.values())
        return next(steps for steps, loss in losses.items() if loss <= enough)

    @cached_property
    def enough_steps(self) -> int:
        """The shortest run that also averages out the rewards' noise, however long that is."""
        lengths = (steps for steps in LENGTHS if steps >= self.steps)
        return next((s for s in lengths if self._sampling_loss(s) <= _SMALL), LENGTHS[-1])

    @cached_property
    def is_swamped(self) -> bool:
        """Whether the rewards' noise would hide the best actions in any run of sensible length."""
        return self._is_hopeless(self._sampling_loss(MOST_STEPS))

    def schedule(self, steps: float, value: Fixed, *, on_policy: bool) -> Schedule:
        """Return the schedule for a run of `steps`.

        A nearly greedy ending lets stale values lead, so only rounding noise calls for one.
        """
        noisy = self._forecast.rounding_loss(value.resolution) > _NEGLIGIBLE / 2
        settled = defaults.is_settled(steps / self._forecast.pairs, self._planner.gamma)
        epsilons = defaults.epsilons(
            on_policy=on_policy, ends_greedy=noisy and settled, low=self._low_epsilon
        )
        last, usual = self._last_shift(steps), defaults.last_shift(steps / self._forecast.pairs)
        if last > usual and steps < self.steps:
            # In a short run, so low an alpha would freeze the values before they had settled.
            shortening = round(log2(self.steps / steps))
            last = max(usual, min(last, self._last_shift(self.steps) - shortening))
        return Schedule(self._alphas(steps, last)[0], epsilons)


# A spec is read again for each setting of a study, and to fit a board.
sizing_of = lru_cache(maxsize=32)(Sizing)
