"""The seven estimators, as the few ways in which their coefficients differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimator:
    name: str
    forward: bool = False  # in time. It sums its terms, and knows nothing of values
    differences: bool = False  # each step's own value is taken from its b
    off_policy: bool = False  # ratios cut the trace, and the value is added back to the result
    weighted: bool = False  # the ratio is the step's own, and scales b too. Else it is the next's
    takes_gamma: bool = True
    takes_lambda: bool = True

    @property
    def numbers(self) -> tuple[str, ...]:
        """What each element gives in the format of values."""
        if self.forward:
            return ("term",)
        return "reward", "next_value", *(["value"] if self.differences else [])

    @property
    def limits(self) -> tuple[str, ...]:
        return ("trace_limit",) * self.off_policy + ("rho_limit",) * self.weighted


GAE = Estimator("gae", differences=True)
ESTIMATORS = {
    estimator.name: estimator
    for estimator in (
        GAE,
        Estimator("v-trace", differences=True, off_policy=True, weighted=True),
        Estimator("retrace", differences=True, off_policy=True),
        Estimator("td-lambda"),
        Estimator("discounted", takes_lambda=False),
        Estimator("eligibility", forward=True),
        Estimator("prefix-sum", forward=True, takes_gamma=False, takes_lambda=False),
    )
}
