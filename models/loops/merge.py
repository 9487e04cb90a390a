"""The golden model of merged lanes: Q learners that average their tables at intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from rlfabric.models.core.jit import compiled, compiled_with_arrays
from rlfabric.models.core.layout import Array
from rlfabric.models.core.model import Lanes, Trace, rotate_queues
from rlfabric.models.loops.model import ClosedLoopModel, Interaction, interact


class _Lane(NamedTuple):
    interaction: Interaction
    q: Array  # flat, as is `updated`
    updated: Array


class MergedLanes(Lanes):
    """The golden models of lanes that average their Q-tables after every `merge_interval` steps."""

    models: Sequence[ClosedLoopModel]

    @property
    def threads(self) -> int:
        """The lanes merge too often for several threads to keep in step."""
        return 1

    def run_all(self, steps: int) -> None:
        self.run(0, steps)

    def run(
        self, leader: int, steps: int, inputs: Array | None = None, *, probe: bool = False
    ) -> list[Trace]:
        traces = [model.blank_trace(steps, probe=probe) for model in self.models]
        bound = [model.bound(trace) for model, trace in zip(self.models, traces, strict=True)]
        lanes = List(
            [_Lane(each, each.agent.q.ravel(), each.agent.updated.ravel()) for *_, each in bound]
        )
        first, (env, agent, _) = self.models[0], bound[0]
        sums = np.zeros((2, first.state["q"].size), np.int64)
        _interact_and_merge(lanes, env.step, agent.step, first.scalars, steps, sums)
        self.write("merge_countdown", first.state["merge_countdown"], 0)
        for model, (env, agent, interaction) in zip(self.models, bound, strict=True):
            rotate_queues(steps, interaction.next_actions, *agent.queues, *env.queues)
            model.count(steps)
        return traces


@compiled
def mean(total: int, count: int) -> int:
    """Divide and round to the nearest, with ties to even, so that ties cause no drift."""
    rounded, left = divmod(2 * total + count, 2 * count)
    return rounded if left else rounded & ~1


@compiled_with_arrays
def _interact_and_merge(
    lanes: Sequence[_Lane], step_env: Any, act: Any, scalars: Array, steps: int, sums: Array
) -> None:
    registers, left = scalars[0], steps
    while left:
        due = max(registers["merge_countdown"], 1)
        start, stretch = steps - left, min(due, left)
        for lane in lanes:
            interact(step_env, act, lane.interaction, start, start + stretch)
        left -= stretch
        registers["merge_countdown"] = due - stretch
        if stretch == due:
            registers["merge_countdown"] = registers["merge_interval"]
            _merge(lanes, sums[0], sums[1])


@compiled_with_arrays
def _merge(lanes: Sequence[_Lane], values: Array, counts: Array) -> None:
    """Set each entry to its mean over the lanes that have updated it, if any have."""
    for entry in range(len(values)):
        values[entry] = counts[entry] = 0
    for lane in lanes:
        q, updated = lane.q, lane.updated
        for entry in range(len(values)):
            values[entry] += q[entry] * updated[entry]
            counts[entry] += updated[entry]
            updated[entry] = 0
    for entry in range(len(values)):
        if counts[entry]:
            values[entry] = mean(values[entry], counts[entry])
    for lane in lanes:
        q = lane.q
        for entry in range(len(values)):
            q[entry] += (values[entry] - q[entry]) * (counts[entry] > 0)
