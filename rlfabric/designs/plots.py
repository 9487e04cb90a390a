"""Pictures of a tabular run."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter

from rlfabric.ground.files import write_atomically
from rlfabric.models.layout import Array
from rlfabric.spec.problem import Grid, Problem

_MOST_LABELS = 40
_LABEL_LENGTH = 20


def learning_curve(
    path: Path,
    title: str,
    returns: Sequence[Mapping[int, float]],
    gaps: Sequence[Mapping[int, float | None]],
) -> Path:
    """One line for each lane."""
    figure = Figure(figsize=(7, 5.5), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    for lane, (lane_returns, lane_gaps) in enumerate(zip(returns, gaps, strict=True)):
        percent = {steps: 100 * gap for steps, gap in lane_gaps.items() if gap is not None}
        for axes, points in ((above, percent), (below, lane_returns)):
            axes.plot(list(points), list(points.values()), ".-", ms=4, label=f"lane {lane}")
    above.axhline(1, color="grey", linestyle=":", linewidth=1)
    above.set_yscale("symlog", linthresh=0.1, linscale=0.5)
    above.set_ylim(-0.02, max(2 * above.dataLim.y1, 2))
    above.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g} %"))
    above.set_ylabel("Greedy policy's gap\nfrom the optimum")
    below.set_ylabel("Return per episode\nwhile exploring")
    below.set_xlabel("Steps (simulated)")
    below.set_xlim(left=0)
    below.xaxis.set_major_formatter(EngFormatter())
    if 1 < len(gaps) <= 10:
        above.legend(ncols=2, fontsize="small")
    for axes in (above, below):
        axes.grid(alpha=0.3)
    return _save(figure, title, path)


def policy(path: Path, title: str, problem: Problem, q: Array) -> Path:
    """Arrows on a map if the states form a grid, and otherwise the table itself."""
    figure = Figure(figsize=(7, 5.5), layout="constrained")
    axes, mdp = figure.subplots(), problem.mdp
    # Where the agent never acts, Q keeps its initial value and means nothing.
    shown = np.ma.masked_where(np.repeat(np.isinf(mdp.distances)[:, None], mdp.actions, axis=1), q)
    if problem.grid:
        _draw_map(axes, problem.grid, shown)
    else:
        _draw_table(axes, problem, shown)
    figure.colorbar(axes.images[0], label="Learnt value", shrink=0.8)
    return _save(figure, f"{title}: greedy policy", path)


def _draw_map(axes: Axes, grid: Grid, q: Array) -> None:
    values = q.max(axis=1)
    axes.set_facecolor("0.85")
    axes.imshow(values.reshape(grid.rows, grid.columns), cmap="summer")
    states = np.flatnonzero(~np.ma.getmaskarray(values))
    right, down = np.array(grid.moves)[q.argmax(axis=1)[states]].T
    rows, columns = np.divmod(states, grid.columns)
    axes.quiver(columns, rows, right, down, pivot="middle", angles="xy", units="xy", scale=1.6)
    axes.set(xticks=[], yticks=[], xlabel="Grey: states in which the agent never acts")


def _draw_table(axes: Axes, problem: Problem, q: Array) -> None:
    states = np.flatnonzero(~np.ma.getmaskarray(q)[:, 0]).tolist()
    axes.imshow(q[states].T, cmap="summer", aspect="auto", interpolation="nearest")
    size = float(np.clip(2000 / len(states), 1, 40))
    axes.scatter(range(len(states)), q[states].argmax(axis=1), s=size, color="black", linewidths=0)
    state_names = [problem.state_names[state] for state in states]
    for axis, names in ((axes.xaxis, state_names), (axes.yaxis, problem.action_names)):
        ticks = range(0, len(names), 1 if len(names) <= _MOST_LABELS else len(names) // 10)
        axis.set_ticks(ticks, [names[tick][:_LABEL_LENGTH] for tick in ticks], parse_math=False)
    if max(map(len, state_names)) > 3:
        axes.tick_params(axis="x", labelrotation=90)
    axes.set(xlabel="State (a dot marks its greedy action)", ylabel="Action")


def _save(figure: Figure, title: str, path: Path) -> Path:
    figure.suptitle(title, parse_math=False)
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=120)
    return write_atomically(path, image.getvalue())
