"""Names beside points, where they cover nothing."""

from collections.abc import Iterable
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from rlfabric.ground.files import one_line

_PLACES = (
    *((0, 4, "center", "bottom"), (4, 0, "left", "center"), (-4, 0, "right", "center")),
    *((2, 2, "left", "bottom"), (2, -2, "left", "top"), (0, -4, "center", "top")),
    *((-2, 2, "right", "bottom"), (-2, -2, "right", "top")),
)
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.3, "alpha": 0.85}
_MOST_TRIED, _LONGEST = 30, 26


class Name(NamedTuple):
    x: float
    y: float
    text: str
    colour: str


def short_name(name: str) -> str:
    return one_line(name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…")


def name_points(axes: Axes, names: Iterable[Name]) -> None:
    """In order, once the layout is settled. A name that finds no room is left out."""
    drawn = np.concatenate([np.asarray(each.get_offsets()) for each in axes.collections])
    markers, point = axes.transData.transform(drawn), axes.figure.dpi / 72
    ranges = (each.get_paths() for each in axes.collections if isinstance(each, LineCollection))
    paths = chain((line.get_path() for line in axes.lines), *ranges)
    lines = [axes.transData.transform_path(path) for path in paths]
    taken: list[tuple[Bbox, str]] = []

    def is_free(box: Bbox, may_cross: bool) -> bool:
        return (
            axes.bbox.count_contains(box.corners()) == 4
            and not box.padded(1.5 * point).count_contains(markers)
            and not any(box.padded(point).overlaps(other) for other, _ in taken)
            and (may_cross or not any(each.intersects_bbox(box, filled=False) for each in lines))
        )

    for name in islice(dict.fromkeys(names), _MOST_TRIED):
        here = axes.transData.transform((name.x, name.y))
        if any(text == name.text and box.padded(15 * point).contains(*here) for box, text in taken):
            continue
        label = _label(axes, name)
        for may_cross, (right, up, across, down) in product((False, True), _PLACES):
            label.set(position=(right, up), horizontalalignment=across, verticalalignment=down)
            if is_free(box := label.get_window_extent(), may_cross):
                taken.append((box, name.text))
                break
        else:
            label.remove()


def _label(axes: Axes, name: Name) -> Annotation:
    label = axes.annotate(name.text, (name.x, name.y), (0, 0), textcoords="offset points")
    label.set(fontsize=6, color=name.colour, bbox=_BACKING, parse_math=False, in_layout=False)
    label.set_zorder(0.95)  # over the fronts, and under the points
    return label
