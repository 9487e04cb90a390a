"""A plant's simulator, with Gymnasium's `reset` and `step`, and copies of it that take turns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlfabric.ground.errors import InputError, quote
from rlfabric.models.layout import Array
from rlfabric.spec.document import Document, tidied
from rlfabric.spec.own_code import OwnCode, read_code, split_reference
from rlfabric.spec.plant import Plant
from rlfabric.spec.problem import EVALUATION_STEPS

_KEYS = "env", "external", "simulator"
_RESULTS = {
    "reset": ("observation", "info"),
    "step": ("observation", "reward", "terminated", "truncated", "info"),
}


@dataclass(frozen=True, kw_only=True)
class Simulator:
    """A return is over an episode of up to `max_steps`, or over that many steps if none ends."""

    name: str
    where: str
    make: Callable[[], Any]
    code: OwnCode | None  # unless it is a Gymnasium id
    max_steps: int
    solved_at: float | None

    @property
    def horizon(self) -> int:
        return self.max_steps or EVALUATION_STEPS

    def blame(self, method: str, error: Exception) -> InputError:
        if self.code:
            return self.code.blame(f"{self.name}.{method}", error)
        reason = " ".join(str(error).split())[:300]
        return InputError(f"{self.where}.{method} failed with {type(error).__name__}: {reason}")


def read_simulator(env: Any, document: Document) -> Simulator:
    """`env` is the spec's section."""
    name, code = env.external.simulator, None
    where = f"{document.where(*_KEYS)}: {name}"
    make: Callable[[], Any]
    if split_reference(name):
        code = read_code(document, *_KEYS)
        name, where = code.name, code.where
        make = partial(code.make, env.options, {"reset": "seed=None", "step": "action"})
    else:
        from rlfabric.spec.gymnasium import make_env

        make = partial(make_env, name, env.options, document.where(*_KEYS))
    make()
    max_steps = EVALUATION_STEPS if env.max_steps is None else env.max_steps
    return Simulator(
        name=name, where=where, make=make, code=code, max_steps=max_steps, solved_at=env.solved_at
    )


class Copies:
    """A turn after an episode's end resets. Episodes are cut off at `max_steps`, if not 0."""

    def __init__(
        self, plant: Plant, simulator: Simulator, size: int, *, max_steps: int, seed: Sequence[int]
    ) -> None:
        self._plant, self._simulator, self._max_steps = plant, simulator, max_steps
        self._copies = [simulator.make() for _ in range(size)]
        self._seeds = dict(enumerate(np.random.SeedSequence(seed).generate_state(size).tolist()))
        self._ages: list[int | None] = [None] * size
        self._last: list[tuple[Any, int]] = [(0, 0)] * size

    def take(self, turns: Sequence[int], actions: Array) -> Array:
        """A step for each of the copies `turns`, which are given `actions`."""
        rows = [self._step(*pair) for pair in zip(turns, actions.tolist(), strict=True)]
        steps = np.array(rows, self._plant.step)
        if found := self._plant.fault(steps):
            raise InputError(f"{self._simulator.where}: {found[1]}")
        return steps

    def _step(self, turn: int, action: int) -> tuple[Any, ...]:
        age, method = self._ages[turn], "reset" if self._ages[turn] is None else "step"
        copy, names = self._copies[turn], _RESULTS[method]
        try:
            result = (
                copy.reset(seed=self._seeds.pop(turn, None)) if age is None else copy.step(action)
            )
        except Exception as error:  # a user's simulator may raise anything
            raise self._simulator.blame(method, error) from error
        if not (isinstance(result, tuple) and len(result) == len(names)):
            raise self._wrong(method, f"{quote(result)}; it must return ({', '.join(names)})")
        observation, *outcome, info = result
        if not isinstance(info, Mapping):
            raise self._wrong(method, f"{quote(info)} as its info; it must be a dict, if only {{}}")
        try:
            now = self._observation(observation), self._mask(info)
            reward, terminated, cut = outcome or (0, False, False)
            applied = self._applied(info, action) if outcome else 0
            truncated = not terminated and (bool(cut) or (age or 0) + 1 == self._max_steps)
            outcome = [applied, np.asarray(reward, float).item(), bool(terminated), truncated]
        except (ValueError, TypeError) as error:
            raise self._wrong(method, f"something that cannot be used: {error}") from None
        before, self._last[turn] = self._last[turn], now
        if age is None:
            self._ages[turn] = 0
            return *now, 0, 0, False, False, False, *now
        self._ages[turn] = None if terminated or truncated else age + 1
        return *now, *outcome, True, *before

    def _observation(self, given: Any) -> Array:
        names = self._plant.names
        if isinstance(given, Mapping):
            given = tidied(given)
            if missing := [name for name in names if name not in given]:
                raise ValueError(f"its observation has no `{missing[0]}`")
            given = [given[name] for name in names]
        if (values := np.array(given, float).ravel()).size != len(names):
            raise ValueError(
                f"its observation has {values.size} numbers, and must have {len(names)}: "
                f"{', '.join(names)[:200]}"
            )
        return values

    def _mask(self, info: Mapping[str, Any]) -> int:
        given = info.get("action_mask") if self._plant.masked else None
        return 0 if given is None else int(self._plant.mask(given).item())

    def _applied(self, info: Mapping[str, Any], action: int) -> int:
        applied = int(info.get("applied_action", action))
        if applied != action and not self._plant.overridden:
            raise ValueError("it applied another action; set env.external.applied_action")
        return applied

    def _wrong(self, method: str, fault: str) -> InputError:
        return InputError(f"{self._simulator.where}.{method} returns {fault}")
