"""`train --seeds`: one gateware takes many seeds, as many at a time as it has lanes."""

from collections.abc import Sequence
from pathlib import Path

from rlfabric.commands.arguments import Result, count
from rlfabric.commands.spread import FIGURES, quantiles
from rlfabric.commands.training import Training
from rlfabric.designs.design import Curves, Design, Report
from rlfabric.driver import Driver
from rlfabric.ground.errors import InputError, quote
from rlfabric.ground.files import write_csv
from rlfabric.ground.progress import task
from rlfabric.spec.schema import MAX_SEED, to_number

MAX_SEEDS = 1000
_KEPT = "seed", "steps", "cycles", "state_sha256", "saturations", *FIGURES
_FIGURES = (*FIGURES, "steps_to_threshold")


class Seeds:
    """Merged lanes learn one table, so together they count as one seed."""

    def __init__(self, design: Design, wanted: int, threshold: float | None) -> None:
        self._design, self._wanted, self.threshold = design, wanted, threshold
        self._at_once = 1 if design.config.swept else design.config.lanes
        self._firsts = range(design.config.seed, MAX_SEED + 1, design.config.lanes)
        self.results: list[Result] = []
        self.curves: list[Curves] = []

    @classmethod
    def checked(
        cls, design: Design, seeds: object, threshold: object, *, resumed: bool = False
    ) -> "Seeds | None":
        if seeds is None and threshold is None:
            return None
        if design.config.variants or resumed:
            other = "--resume" if resumed else "a study, whose lanes have seeds of their own"
            raise InputError(f"--seeds and --threshold do not go with {other}; drop one of them")
        try:
            bar = None if threshold is None else to_number(threshold)
        except ValueError:
            raise InputError(f"--threshold must be a return, not {quote(threshold)}") from None
        if bar is not None and not design.report().curves(0):
            raise InputError(f"--threshold needs a return to score, and {design.name} has none")
        plan = cls(design, count("--seeds", 1 if seeds is None else seeds, limit=MAX_SEEDS), bar)
        if len(plan._firsts[:MAX_SEEDS]) * plan._at_once < plan._wanted:
            raise InputError(f"--seeds would go past the seed {MAX_SEED}; lower --seed")
        return plan

    def add(self, lanes: Sequence[Result], report: Report, folder: Path) -> None:
        """Each curve is written at once, so that a long study loses little if it is stopped."""
        for number, lane in enumerate(
            lanes[: min(self._at_once, self._wanted - len(self.results))]
        ):
            curves, path = report.curves(number), folder / "seeds" / f"seed{lane['seed']}.csv"
            steps = sorted({step for curve in curves.values() for step in curve})
            points = [(step, *(curve.get(step) for curve in curves.values())) for step in steps]
            self.curves.append(curves)
            self.results.append(
                {
                    **{name: lane.get(name) for name in _KEPT},
                    "steps_to_threshold": self._reached(lane, curves),
                    "curve": str(write_csv(path, ("steps", *curves), points)) if curves else None,
                }
            )

    def _reached(self, lane: Result, curves: Curves) -> int | None:
        if self.threshold is None:
            return lane.get("steps_to_solve")
        returns = curves["greedy_return"].items()
        return min((steps for steps, each in returns if each >= self.threshold), default=None)

    def train_the_rest(
        self, driver: Driver, last: int, folder: Path, *, spare_the_bus: bool
    ) -> None:
        with task(f"Training {self._wanted} seeds of {self._design.name}", self._wanted) as show:
            while (done := len(self.results)) < self._wanted:
                show(done)
                design = self._design.seeded(self._firsts[done // self._at_once])
                training = Training(design, report := design.report())
                if spare_the_bus:
                    training.spare_the_bus()
                self.add(training.complete(driver, last), report, folder)

    @property
    def spread(self) -> Result:
        return {name: quantiles([each[name] for each in self.results]) for name in _FIGURES}

    def save(self, folder: Path) -> dict[str, Path]:
        names = ["seed", *(name for name, known in self.spread.items() if known)]
        rows = [[each[name] for name in names] for each in self.results]
        files = {"seeds": write_csv(folder / "seeds.csv", names, rows)}
        if self.curves[0]:
            from rlfabric.designs.seed_plots import overlay

            curves = {self._design.algorithm: self.curves}
            files["seeds_plot"] = overlay(
                folder / "seeds.png", self._design.name, curves, self.threshold
            )
        return files
