"""`rlfabric compare`."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from rlfabric.boards.fit import check_config
from rlfabric.commands.arguments import (
    BoardName,
    Folder,
    Result,
    Settings,
    design_of,
    within,
    write_result,
)
from rlfabric.commands.build import build_and_record
from rlfabric.commands.comparison import Candidate, Comparison
from rlfabric.commands.routing import Target
from rlfabric.commands.seeds import Seeds
from rlfabric.design import Design
from rlfabric.reports.plots.seeds import Layout
from rlfabric.spec.locate import Spec
from rlfabric.survey.database import Database
from rlfabric.utils.cache import digest
from rlfabric.utils.errors import InputError, quote
from rlfabric.utils.files import output_folder
from rlfabric.utils.progress import notify

MAX_DESIGNS = 10  # there are as many colours
MAX_LABEL = 100
_POPULATION = "hardware.population"


def compare(
    specs: Sequence[Spec | Design],
    *,
    board: BoardName = "icebreaker",
    seeds: int | str = 10,
    threshold: float | str | None = None,
    backend: str = "model",
    steps: int | str | None = None,
    seed: int | str | None = None,
    episodes: int | str | None = None,
    overwrite: bool = False,
    build: bool = True,
    labels: Sequence[str] | None = None,
    x_label: str = "Steps (simulated)",
    y_label: str = "Greedy policy's return",
    width: float = 3.5,
    settings: Settings = None,
    out: Folder = "build",
) -> Result:
    """Overlay the learning curves of several specs, and tabulate them for one board.

    Every spec is trained on the same seeds.

    Args:
        specs: Two or more specs.
        board: A board's name, such as ulx3s-85f, or its YAML file.
        seeds: Train each spec with this many seeds.
        threshold: Count each seed's steps until it stays at this return.
        backend: Where they train: model or verilator.
        steps: The steps of each lane. It sets train.steps.
        seed: The first seed. It sets train.seed.
        episodes: The episodes that a policy is scored on. By default 100.
        overwrite: Start afresh, and replace what is saved of the run.
        build: Build each spec, for its area, clock and energy.
        labels: The specs' names in the plot and the table: one for each, in order.
        x_label: The label of the plot's axis of steps.
        y_label: The label of the plot's axis of returns.
        width: The plot's width in inches.
        settings: Override a spec key. In Python, a mapping such as {"agent.gamma": 0.9}.
        out: The output folder.

    Returns:
        The scores and builds of the `designs`, the `table` as text, and the `files` written.
    """
    if (
        isinstance(specs, str)
        or not isinstance(specs, Sequence)
        or not 2 <= len(specs) <= MAX_DESIGNS
    ):
        raise InputError(f"give from 2 to {MAX_DESIGNS} specs to compare")
    if backend not in ("model", "verilator"):
        raise InputError("a board holds one design at a time; use --backend model or verilator")
    layout = Layout(within("--width", width, 2.5, 20), x_label, y_label)
    _check_labels(labels, len(specs), layout)
    folder, target = output_folder(out), Target.checked(board, None, None)
    fitted = target.board if build else None
    load = partial(design_of, board=fitted, episodes=episodes, steps=steps, seed=seed)
    designs = _designs(load, specs, settings)
    plans = [_plan(design, seeds, threshold) for design in designs]
    if build:
        Database.within(folder).check()
        for design in designs:
            check_config(design.config, target.board)
    if any(design.spec["env"] != designs[0].spec["env"] for design in designs):
        notify("The specs differ in `env`, so their returns may not be comparable")

    candidates = list(map(Candidate, labels or _labels(designs), designs, plans))
    for plan in plans:
        plan.train_all(backend, folder, overwrite=overwrite)
    for each in candidates if build else ():
        each.built = build_and_record(each.design, target, folder, quality=each.quality, power=True)

    runs = (f"{design.folder_name} {design.episodes}" for design in designs)
    identity = digest([*runs, str(seeds), str(threshold)])
    place = folder / f"comparison-{target.board.name if build else 'unbuilt'}-{identity[:8]}"
    comparison = Comparison(candidates)
    files = comparison.save(place, layout) | {"results": place / "compare.json"}
    result = {
        "board": target.board.name if build else None,
        **comparison.to_json(),
    }
    return write_result(result, files)


def _designs(
    load: Callable[[Spec | Design, Settings], Design],
    specs: Sequence[Spec | Design],
    settings: Settings,
) -> list[Design]:
    """Load the specs. One that cannot have a population goes without, if another has one."""
    designs, refusals = [], []
    for spec in specs:
        try:
            designs.append(load(spec, settings))
        except InputError as error:
            if f"{_POPULATION}:" not in str(error):
                raise
            designs.append(load(spec, {**(settings or {}), _POPULATION: None}))
            refusals.append((designs[-1], error))
    for design, refusal in refusals:
        if all(each.config.population == 1 for each in designs):
            raise refusal
        notify(f"{design.title} cannot have a population, so it has one learner in each lane")
    return designs


def _check_labels(labels: Sequence[str] | None, specs: int, layout: Layout) -> None:
    if labels and (isinstance(labels, str) or len(labels) != specs):
        raise InputError(f"give --label once for each of the {specs} specs, in their order")
    if labels and len({label.strip() for label in labels} - {""}) < specs:
        raise InputError("the labels must all differ, and none may be empty")
    for label in (*(labels or ()), layout.x_label, layout.y_label):
        if len(label) > MAX_LABEL:
            raise InputError(f"the label {quote(label)} has more than {MAX_LABEL} characters")


def _plan(design: Design, seeds: int | str, threshold: float | str | None) -> Seeds:
    if not design.report().curves(0):
        raise InputError(
            f"{design.name} has no return to compare; give a learner with an environment on chip, "
            "in Gymnasium or in a simulator"
        )
    plan = Seeds.checked(design, seeds, threshold)
    if not plan:
        raise InputError("--seeds must be a number")
    return plan


def _labels(designs: Sequence[Design]) -> list[str]:
    """Choose the shortest labels that tell the designs apart."""
    for labels in ([each.name for each in designs], [each.title for each in designs]):
        if max(Counter(labels).values()) == 1:
            return labels
    return [f"{number}: {label}" for number, label in enumerate(labels, 1)]
