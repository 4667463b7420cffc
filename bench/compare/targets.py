"""The speed targets. Every ratio is the other side's time over ours, so more is better."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .cells import Cell
from .contests import ALONE, ANALYTIC, COMMAND, FMA_PEAK, OURS, READ_LIMIT, TEXTBOOK
from .race import Result, Role

WORK = {
    1: "Gradient, 1 GiB",
    2: "Gradient, in cache",
    3: "Gradient, 30 to 1,000 rows",
    4: "Many gradients at once",
    5: "Numerical gradient",
    6: "Central differences",
    7: "SGD epoch",
    8: "Mini-batch epoch",
    9: "1,000 epochs from moments",
    10: "Default fit",
    11: "Synthetic data",
    12: "Reading CSV",
    13: "Curve fit",
    14: "All threads against one",
}


def gain(result: Result, name: str) -> float:
    """The speed-up from all threads."""
    return result.seconds(name + ALONE) / result.seconds(name)


@dataclass(frozen=True)
class Score:
    result: Result
    against: str
    ours: str
    ratio: float
    met: bool


@dataclass(frozen=True)
class Target:
    row: int
    text: str
    against: Role | str  # A role stands for its fastest contestant.
    least: float
    applies: Callable[[Cell], bool] = lambda _: True
    mean: bool = False  # Judged on the geometric mean, not on each cell.
    ours: str = OURS
    # Also met by a cell that has this ratio against that contestant.
    otherwise: tuple[str, float] | None = None

    def score(self, result: Result) -> Score | None:
        against = result.fastest(self.against) if isinstance(self.against, Role) else self.against
        if against is None or not {against, self.ours} <= result.timings.keys():
            return None
        ours = result.seconds(self.ours)
        ratio = result.seconds(against) / ours
        if self.row == 14:
            ratio = gain(result, OURS) / gain(result, against)
        met = ratio >= self.least
        if self.otherwise is not None:
            met |= result.seconds(self.otherwise[0]) / ours >= self.otherwise[1]
        return Score(result, against, self.ours, ratio, met)


def by_rows(cell: Cell) -> bool:
    return cell.layout == "row"


def by_columns(cell: Cell) -> bool:
    return cell.layout == "column"


def headline(cell: Cell) -> bool:
    return by_rows(cell) and cell.features == 32 and cell.batch in (0, 1, 256)


PEER, EXPERT = Role.PEER, Role.EXPERT
TARGETS = (
    Target(1, "≥ 0.9 of the read limit", READ_LIMIT, 0.9),
    Target(1, "≥ 2.5× the fastest peer", PEER, 2.5, mean=True),
    Target(1, "≥ 3×, row-major to 32 features", PEER, 3, lambda c: by_rows(c) and c.features <= 32),
    Target(1, "never behind blocked Eigen", EXPERT, 1),
    Target(2, "≥ 2.5× the fastest peer", PEER, 2.5, mean=True),
    Target(2, "none below 1.2×", PEER, 1.2),
    Target(2, "≥ 10× the textbook loop", TEXTBOOK, 10, mean=True),
    Target(2, "never behind blocked Eigen", EXPERT, 1),
    Target(3, "≥ 1× the textbook loop from 256 rows", TEXTBOOK, 1, lambda c: c.rows >= 256),
    Target(3, "30×1 within 3× of it", TEXTBOOK, 1 / 3, lambda c: (c.rows, c.features) == (30, 1)),
    Target(4, "≥ 3× at 16 vectors", PEER, 3, lambda c: c.points == 16),
    Target(4, "≥ 0.6 of the FMA peak from 32 features", FMA_PEAK, 0.6, lambda c: c.features >= 32),
    Target(4, "≥ 1× at 256 vectors", PEER, 1, lambda c: c.points == 256),
    Target(5, "within 1.5× of the analytic gradient", ANALYTIC, 1 / 1.5),
    Target(5, "≥ 40× at 32 features", PEER, 40, lambda c: c.features == 32),
    Target(6, "≥ 20×", PEER, 20),
    Target(6, "never behind NumPy without pow", EXPERT, 1),
    Target(7, "≥ 20×, row-major at 32 features", PEER, 20, headline),
    Target(7, "≥ 3×, row-major", PEER, 3, by_rows),
    Target(7, "≥ 2×, column-major in blocks", PEER, 2, by_columns),
    Target(8, "≥ 8×, row-major at 32 features", PEER, 8, headline),
    Target(
        8,
        "≥ 2×, or within 1.5× of one thread's read, row-major",
        PEER,
        2,
        by_rows,
        otherwise=(READ_LIMIT + ALONE, 1 / 1.5),
    ),
    Target(8, "≥ 2×, column-major in blocks", PEER, 2, by_columns),
    Target(9, "≥ 500× the streaming peers", PEER, 500),
    Target(9, "≥ 3× NumPy from moments", EXPERT, 3),
    Target(10, "≥ 3× up to 32 features", PEER, 3, lambda c: c.features <= 32),
    Target(10, "≥ 2× on wider data", PEER, 2, lambda c: c.features > 32),
    Target(11, "≥ 5×", PEER, 5),
    Target(12, "≥ 2× from C++", PEER, 2),
    Target(12, "≥ 2× in the program", PEER, 2, ours=COMMAND),
    Target(13, "≥ 5× from C++", PEER, 5),
    Target(13, "≥ 2× from a typed formula", PEER, 2, ours=COMMAND),
    Target(14, "≥ 0.9 of what reading gains", READ_LIMIT, 0.9),
    Target(14, "≥ 0.9 of what the FMA peak gains", FMA_PEAK, 0.9),
)


@dataclass(frozen=True)
class Verdict:
    target: Target
    scores: list[Score]  # From the worst.

    @property
    def ratio(self) -> float:
        ratios = [score.ratio for score in self.scores]
        return statistics.geometric_mean(ratios) if self.target.mean else ratios[0]

    @property
    def met(self) -> bool:
        if self.target.mean:
            return self.ratio >= self.target.least
        return all(score.met for score in self.scores)


def judge(results: Sequence[Result]) -> list[Verdict]:
    """A verdict for each target; one that was not measured has no scores."""
    verdicts = []
    for target in TARGETS:
        own = [each for each in results if each.cell.row == target.row]
        scores = [target.score(each) for each in own if target.applies(each.cell)]
        ranked = sorted(filter(None, scores), key=lambda score: (score.met, score.ratio))
        verdicts.append(Verdict(target, ranked))
    return verdicts
