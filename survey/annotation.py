"""Names beside points, where they cover nothing."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from rlfabric.survey.table import one_line

# A front runs off to the right of its points, so the places above them come first.
_PLACES = (
    *((0, 4, "center", "bottom"), (3, 3, "left", "bottom"), (-5, 0, "right", "center")),
    *((3, -3, "left", "top"), (0, -4, "center", "top"), (-3, 3, "right", "bottom")),
    *((5, 0, "left", "center"), (-3, -3, "right", "top")),
)
_MOST_TRIED, _LONGEST = 40, 26


def short_name(name: str) -> str:
    return one_line(name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…")


def name_points(axes: Axes, points: Iterable[tuple[float, float, str]]) -> None:
    """In order, once the layout is settled. A name that finds no room is left out."""
    drawn = np.concatenate([np.asarray(each.get_offsets()) for each in axes.collections])
    markers, taken = axes.transData.transform(drawn), list[tuple[Bbox, str]]()
    point = axes.figure.dpi / 72
    for x, y, name in islice(dict.fromkeys(points), _MOST_TRIED):
        here = axes.transData.transform((x, y))
        if any(name == other and box.padded(25 * point).contains(*here) for box, other in taken):
            continue
        text = short_name(name)
        for right, up, across, down in _PLACES:
            label = axes.annotate(
                text, (x, y), (right, up), textcoords="offset points", ha=across, va=down
            )
            label.set(fontsize=6, parse_math=False, in_layout=False)
            box = label.get_window_extent()
            if (
                axes.bbox.count_contains(box.corners()) == 4
                and not box.padded(2 * point).count_contains(markers)
                and not any(box.padded(point).overlaps(other) for other, _ in taken)
            ):
                taken.append((box, name))
                break
            label.remove()
