"""Why a tabular learner fell short on a known MDP, and what to try."""

from collections.abc import Iterator
from math import floor, log10

import numpy as np

from rlfabric.models.agents.tabular.defaults import MAX_VALUE_BITS, Rewards
from rlfabric.models.agents.tabular.policy import PolicyConfig
from rlfabric.models.agents.tabular.q_config import QConfig
from rlfabric.models.agents.tabular.sizing import LENGTHS, MOST_STEPS, Sizing, sizing_of
from rlfabric.models.core.layout import Array
from rlfabric.models.envs.mdp.planning import Planner, exploring, planner_of
from rlfabric.models.loops.lockstep import LockstepConfig
from rlfabric.reports.readout import Learnt
from rlfabric.reports.verdict import SOLVED_GAP

_ENDLESS = "Its policy can loop for ever, and so has no finite value at a gamma of 1."
_LONGER = 5
_FAR_OFF = 8  # times the alpha that the problem calls for
_CLEAR = 1e-4  # what is left of a far reward that a format easily holds


def unsolved(config: LockstepConfig, planner: Planner, learnt: Learnt, steps: int) -> list[str]:
    """Advise, in one sentence or more, a lane that has taken `steps` and not solved the MDP."""
    if isinstance(config.agent, PolicyConfig):
        return ["An inference-only core keeps the policy that it is given; train that for longer."]
    if steps < config.steps:
        return [f"It stopped at step {steps:,} of {config.steps:,}; go on without --stop-at."]
    if isinstance(config.agent, QConfig) and (
        why := _safer_way(config.agent, planner, learnt.policy)
    ):
        return [why]
    endless = [_ENDLESS] if planner.is_endless(learnt.policy) else []
    planner = planner_of(config.environment.mdp, planner.gamma)
    highest = Rewards.of(planner.mdp).value_range(planner.gamma)[1]
    sizing = sizing_of(planner, config.environment.max_steps, highest)
    causes = [*_of_problem(config, planner, sizing)]
    if isinstance(config.agent, QConfig):
        causes += _of_settings(config.agent, sizing)
        if _is_inflated(config.agent, learnt, planner):
            causes.append(
                "lucky rewards have lifted its values far too high; start agent.alpha lower and "
                "raise train.steps, or plan from the table with agent.algorithm value-iteration"
            )
    else:
        causes.append(
            "an actor learns only where its own policy goes, and can settle early; "
            "lower agent.critic_rate, or try agent.algorithm q-learning"
        )
    longer = f"its values are probably still noisy; try train.steps {_LONGER * config.steps:,}"
    return [*endless, *map(_sentence, causes or [longer])]


def unscored(planner: Planner) -> list[str]:
    """Explain why there is no verdict, where no policy can be told from another."""
    return [_sentence(too_coarse(planner))] if has_faded(planner) else []


def short_sighted(planner: Planner, returns: float, random_returns: float) -> list[str]:
    """Warn of a policy that is solved only because the discount hides what comes later."""
    assert planner.gap_scale
    if returns > random_returns or planner.mdp.actions == 1 or planner.gamma == 1:
        return []
    if planner.regret(planner.random_policy) > SOLVED_GAP * planner.gap_scale:
        return []
    return [
        f"At a gamma of {planner.gamma:g} even the random policy is within {SOLVED_GAP:.0%} of the "
        "optimum, and this one returns no more; raise agent.gamma if later rewards matter."
    ]


def _safer_way(learner: QConfig, planner: Planner, policy: Array) -> str | None:
    """Explain an on-policy learner that beats the optimal policy while both explore."""
    if not learner.rule.on_policy:
        return None
    epsilon, name = learner.schedule.epsilons[-1], learner.rule.name
    own, optimal = (
        planner.best - planner.regret(exploring(each, planner.mdp, epsilon))
        for each in (policy, planner.optimal_policy)
    )
    if own <= optimal:
        return None
    return (
        f"Its safer way is right for {name}, which learns to act well while it explores: with an "
        f"epsilon of {epsilon:.2g} it is worth {own:.4g}, and the optimal policy {optimal:.4g}. "
        "To learn the optimal one, lower agent.epsilon, or try agent.algorithm q-learning."
    )


def _is_inflated(learner: QConfig, learnt: Learnt, planner: Planner) -> bool:
    """Whether the start's value has risen from the initial one by more than its true size."""
    assert learnt.values is not None and planner.gap_scale
    return bool(
        planner.mdp.start @ learnt.values > max(learner.initial_q, planner.best) + planner.gap_scale
    )


def _of_problem(config: LockstepConfig, planner: Planner, sizing: Sizing) -> Iterator[str]:
    value, limit = config.agent.value, config.environment.max_steps
    if 0 < limit <= (depth := max(planner.depth, planner.mdp.steps_to_reward())):
        yield (
            f"episodes are cut off after {limit:,} steps, and the best policy goes {depth:,} steps "
            "from the start; raise env.max_steps"
        )
    if sizing.is_too_coarse(value):
        finer = sizing.value_format(value, strictly=True)
        if finer.width == MAX_VALUE_BITS and sizing.is_too_coarse(finer):
            yield too_coarse(planner)
        else:
            yield f"rounding hides which actions are better; try hardware.value_bits {finer.width}"
    if why := too_long(sizing):
        yield why
    elif config.steps < (steps := sizing.enough_steps):
        yield f"the run is short for this problem; try train.steps {steps:,}"


def _of_settings(learner: QConfig, sizing: Sizing) -> Iterator[str]:
    alpha = learner.schedule.alphas[-1]
    if learner.switches and not all(learner.switches.values()):
        yield "it is frozen; set agent.learning and agent.exploring to true"
    if not any(learner.schedule.epsilons):
        yield "it never explores; leave out agent.epsilon"
    if not np.isclose(learner.initial_q, sizing.initial_q) and not learner.merged:
        fault = (
            "fade" if learner.initial_q > sizing.initial_q else "draw it to what it has not tried"
        )
        yield f"its initial values may not {fault}; try agent.initial_q {sizing.initial_q:.4g}"
    if alpha > _FAR_OFF * sizing.averaging_alpha:
        yield (
            f"an alpha of 1/{1 / alpha:.0f} leaves its values noisy; "
            f"let agent.alpha fall to 1/{1 / sizing.averaging_alpha:.0f}"
        )


def _sentence(cause: str) -> str:
    return f"{cause[0].upper()}{cause[1:]}."


def has_faded(planner: Planner) -> bool:
    """Whether the nearest reward is worth too little at the start even for floating point."""
    is_unknown = planner.gap(planner.optimal_policy) is None and planner.gap_scale is None
    return is_unknown and planner.gamma > 0 and _left_of_reward(planner) < _CLEAR


def too_coarse(planner: Planner) -> str:
    """Say why no format can tell the actions apart, and what would."""
    if _left_of_reward(planner) >= _CLEAR:
        return (
            f"the differences between actions are too small beside the largest reward for "
            f"{MAX_VALUE_BITS} bits to hold both; bring the rewards closer in size"
        )
    distance = planner.mdp.steps_to_reward()
    most = 1 - _CLEAR ** (1 / (2 * distance))  # slips can make the way twice as long
    places = -floor(log10(most))
    return (
        f"the nearest reward is {distance + 1:,} steps from the start, and at a gamma of "
        f"{planner.gamma:g} it fades on the way to less than {MAX_VALUE_BITS} bits can hold; "
        f"raise agent.gamma to {1 - floor(most * 10**places) / 10**places:.{places}f}, "
        "or give rewards on the way"
    )


def too_long(sizing: Sizing) -> str | None:
    """Say why no sensible length of run can do, and what would."""
    if sizing.steps > MOST_STEPS:
        steps, cause = sizing.steps, "exploring a problem so large and deep"
    elif sizing.is_swamped:
        steps, cause = sizing.enough_steps, "averaging rewards so rare or so noisy"
    else:
        return None
    plan = "plan from the table with agent.algorithm value-iteration"
    if steps == LENGTHS[-1]:
        return f"{cause} would take over {steps:.0e} steps; {plan}"
    return f"{cause} takes about {steps:.0e} steps; set train.steps to that, or {plan}"


def _left_of_reward(planner: Planner) -> float:
    return float(planner.gamma ** planner.mdp.steps_to_reward())
