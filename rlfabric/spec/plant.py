"""An environment outside the chip, as the host sees it: steps in the plant's own numbers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlfabric.ground.errors import InputError
from rlfabric.ground.progress import notify
from rlfabric.models.external import Interface
from rlfabric.models.layout import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Plant:
    """`names` are those of its observations. With `states`, the only one is a state's index."""

    names: tuple[str, ...]
    actions: int
    reward_range: tuple[float, float] = -np.inf, np.inf
    states: int | None = None
    interface: Interface = field(default_factory=Interface)
    masked: bool = False
    overridden: bool = True  # the learner is told which action was applied
    _clipped: set[str] = field(default_factory=set)

    @cached_property
    def step(self) -> np.dtype[Any]:
        """An observation with its mask, and what led to it from the one before."""
        seen = (float, (len(self.names),))
        flags = [(name, bool) for name in ("terminated", "truncated", "learn")]
        now = [("observation", *seen), ("allowed", int), ("action", int), ("reward", float)]
        return np.dtype([*now, *flags, ("previous", *seen), ("was_allowed", int)])

    def steps(self, observation: ArrayLike, **members: ArrayLike) -> Array:
        """From one observation or rows of them, with one of each member or one for each row."""
        seen, size = np.atleast_2d(np.asarray(observation, float)), len(self.names)
        if seen.shape[1:] != (size,):
            raise InputError(f"expected rows of {size} observations, not the shape {seen.shape}")
        steps = np.zeros(len(seen), self.step)
        steps["observation"] = seen
        for name, value in members.items():
            if np.shape(value) not in ((), (1,), steps.shape):
                raise InputError(f"expected one `{name}`, or one for each of {len(seen)} rows")
            steps[name] = value
        if found := self.fault(steps):
            raise InputError(found[1])
        return steps

    def mask(self, allowed: Any) -> Array:
        """From an integer, or from a flag for each action. Either may come in rows."""
        given = np.asarray(allowed)
        if given.dtype.kind not in "biuf" or (given.ndim and given.shape[-1] != self.actions):
            raise InputError(
                f"a mask must be an integer, or a flag for each of the {self.actions} actions"
            )
        return (given != 0) @ (1 << np.arange(self.actions)) if given.ndim else given

    def fault(self, steps: Array) -> tuple[int, str] | None:
        """A step that cannot be sent, and why."""
        seen, reward, action = steps["observation"], steps["reward"], steps["action"]
        low, high = self.reward_range
        state = seen[:, 0]
        for wrong, values, fault in (
            (~np.isfinite(seen).all(axis=1), seen, "the observation {} has NaN or infinity"),
            (
                self.states and ((state < 0) | (state >= self.states) | (state != np.rint(state))),
                state,
                f"the state {{:g}} is not an integer below {self.states}",
            ),
            (~np.isfinite(reward), reward, "the reward {} is NaN or infinite"),
            (
                steps["learn"] & ((reward < low) | (reward > high)),
                reward,
                f"the reward {{:g}} is outside {low:g} to {high:g}; widen its reward_range",
            ),
            (
                (action < 0) | (action >= self.actions),
                action,
                f"the action {{}} is not from 0 to {self.actions - 1}",
            ),
            (
                self.masked and steps["allowed"] >> self.actions != 0,
                steps["allowed"],
                f"the mask {{}} is not one of {self.actions} actions",
            ),
            (
                not self.interface.episodic and steps["terminated"],
                reward,
                "an episode is terminated; remove `episodic: false`",
            ),
        ):
            if isinstance(wrong, np.ndarray) and wrong.any():
                return (row := int(wrong.argmax())), fault.format(values[row].tolist())
        return None

    def codes(self, observations: Array) -> dict[str, Array]:
        """What the ADCs would read, by member."""
        codes = {}
        for channel, values in zip(self.interface.channels, observations.T, strict=False):
            codes[channel.member] = channel.code(values)
            if channel.name not in self._clipped and (stray := ~channel.holds(values)).any():
                self._clipped.add(channel.name)
                notify(
                    f"The channel `{channel.name}` reached {values[stray][0]:g}, outside its "
                    f"range of {channel.low:g} to {channel.high:g}. It is clipped, as by an ADC"
                )
        return codes
