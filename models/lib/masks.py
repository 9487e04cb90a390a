"""Masks of allowed actions: bit a is set if action a is allowed."""

import numpy as np

from rlfabric.models.core.jit import compiled
from rlfabric.models.core.layout import Array

MAX_MASKED_ACTIONS = 32
MAX_MASK_BITS = 63  # of a mask that stays on chip, and so need only fit a model's integers
ALL = -1  # for a design that takes no masks, whatever its number of actions


def or_all(masks: Array, actions: int) -> Array:
    """Replace each empty mask with a full one, since some action must be chosen."""
    return np.where(masks, masks, (1 << actions) - 1)


def random_masks(actions: int, count: int, rng: np.random.Generator) -> Array:
    """Draw masks for a test bench, of every density from empty to full."""
    flags = rng.random((count, actions)) < rng.random((count, 1))
    return np.asarray(flags @ (1 << np.arange(actions)))


@compiled
def allows(mask: int, action: int) -> bool:
    return mask == ALL or mask >> action & 1 == 1


@compiled
def best_allowed(values: Array, mask: int) -> int:
    """The allowed action with the largest value, with ties to the lowest."""
    best = 0
    while not allows(mask, best):
        best += 1
    largest = values[best]
    for action in range(best + 1, len(values)):
        if allows(mask, action):
            # With no branch on the values, which a processor would often predict wrongly.
            best = max(best, action * (values[action] > largest))
            largest = max(largest, values[action])
    return best


@compiled
def any_allowed(actions: int, mask: int, draw: int, draw_bits: int) -> int:
    """Pick an allowed action uniformly, given a random `draw` of `draw_bits` bits."""
    if mask == ALL:
        return draw * actions >> draw_bits
    count = 0
    for action in range(actions):
        count += allows(mask, action)
    skipped, action = draw * count >> draw_bits, 0
    while skipped or not allows(mask, action):
        skipped -= allows(mask, action)
        action += 1
    return action


@compiled
def chosen(values: Array, action: int) -> int:
    """`values[action]`, or 0 for an action that is out of range."""
    return int(values[action]) if action < len(values) else 0
