"""The designs that no other beats on both axes."""

from collections.abc import Sequence


def front(points: Sequence[tuple[float, float]]) -> list[int]:
    """Their indices, by rising x, where less is better on both. Of equal points the first stays."""
    best: list[int] = []
    for index in sorted(range(len(points)), key=points.__getitem__):
        if not best or points[index][1] < points[best[-1]][1]:
            best.append(index)
    return best
