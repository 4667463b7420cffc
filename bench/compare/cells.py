"""The shapes on which each row of the table is measured."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
FEATURES = (1, 2, 3, 8, 13, 32, 100, 128, 1000, 1024)
TYPES = {"f64": 8, "f32": 4}
LAYOUTS = ("row", "column")
VARIANTS = (("f64", "row"), ("f64", "column"), ("f32", "row"), ("f32", "column"))


@dataclass(frozen=True)
class Cell:
    """One contest. `work` is as in contestant.hpp."""

    row: int
    work: str
    rows: int
    features: int
    dtype: str = "f64"
    layout: str = "row"
    offset: int = 0  # Values between a cache line's start and the data's.
    points: int = 1
    batch: int = 0

    @property
    def bytes(self) -> int:
        return self.rows * (self.features + 1) * TYPES[self.dtype]

    def __str__(self) -> str:
        words = [self.work] * (self.row == 14) + [f"{self.rows}×{self.features}", self.dtype]
        words += ["column-major"] * (self.layout == "column") + ["unaligned"] * (self.offset > 0)
        words += [f"{self.points} vectors"] * (self.points > 1)
        words += ["8 parameters"] * (self.work == "peaks")
        words += [f"batch {self.batch}"] * (self.batch > 1)
        return " ".join(words)


@dataclass(frozen=True)
class Coverage:
    """Feature counts. Each is run on row-major doubles, and on `variants` other kinds in turn."""

    features: Sequence[int]
    variants: int = 0


# "brief" is for the further instruction set and thread count of a full run.
COVERAGE: dict[str, dict[int, Coverage]] = {
    "full": {
        1: Coverage(FEATURES, 2),
        2: Coverage(FEATURES, 2),
        3: Coverage(FEATURES, 2),
        4: Coverage((8, 32, 100, 1024), 1),
        5: Coverage((3, 32, 100), 1),
        7: Coverage((1, 13, 32, 1024), 1),
        8: Coverage((1, 32, 1024), 1),
        10: Coverage((1, 32, 1024)),
    },
    "quick": {
        1: Coverage((1, 13, 32, 1000), 1),
        2: Coverage((1, 3, 13, 32, 1000), 1),
        3: Coverage((1, 3, 13, 32, 1000), 1),
        4: Coverage((32,)),
        5: Coverage((32,)),
        7: Coverage((1, 32, 1024)),
        8: Coverage((1, 32, 1024)),
        10: Coverage((1, 32, 1024)),
    },
    "brief": {
        1: Coverage((3, 32, 1000)),
        2: Coverage((3, 32, 1000), 1),
        4: Coverage((32,)),
    },
}
ROWS = tuple(range(1, 15))


@dataclass(frozen=True)
class Plan:
    """What to measure. An empty list leaves the choice to the mode."""

    mode: str = "full"
    rows: Sequence[int] = ()
    features: Sequence[int] = ()
    types: Sequence[str] = ()
    layouts: Sequence[str] = ()
    batches: Sequence[int] = ()
    sizes: Sequence[int] = ()
    shrink: float = 1
    random_shapes: int = 0
    seed: int = 0
    peers: Sequence[str] = ()

    def cells(self) -> list[Cell]:
        rows = self.rows or (tuple(COVERAGE["brief"]) if self.mode == "brief" else ROWS)
        return [cell for row in rows for cell in self._cells_of(row)]

    def _shrunk(self, rows: int) -> int:
        """Never round, and with a nearly full last batch at any batch size up to 4,096."""
        return max(1, int(rows / self.shrink) // 4096) * 4096 - 3

    def _shapes(self, row: int) -> Iterator[Cell]:
        coverage = COVERAGE[self.mode].get(row, Coverage((32,)))
        draw = random.Random(f"{self.seed} {row}")
        drawn = [round(2 ** draw.uniform(0, 10.5)) for _ in range(self.random_shapes)]
        others = itertools.cycle(VARIANTS[1:])
        for features in [*self.features, *drawn] or coverage.features:
            variants = [VARIANTS[0], *itertools.islice(others, coverage.variants)]
            if self.types or self.layouts:
                variants = list(itertools.product(self.types or ["f64"], self.layouts or ["row"]))
            for dtype, layout in variants:
                # One feature has the same bytes in either layout.
                if features == 1 and layout == "column" and (dtype, "row") in variants:
                    continue
                offset = 1 if features in (3, 13, 100, 1000) or features in drawn else 0
                yield Cell(row, "gradient", 0, features, dtype, layout, offset)

    def _cells_of(self, row: int) -> list[Cell]:
        if row in COVERAGE["full"] or row in (9, 11):
            return [cell for shape in self._shapes(row) for cell in self._sized(shape)]
        four_million = self._shrunk(4 * MIB)
        curve = Cell(row, "curve", four_million, 1)
        if row == 6:
            return [Cell(row, "slopes", self._shrunk(10**7), 1)]
        if row == 12:
            return [Cell(row, "csv", max(1, int(50 / self.shrink)) * 20_000, 32)]
        if row == 13:
            return [curve, replace(curve, work="peaks")]
        gradient = Cell(row, "gradient", four_million, 32)
        others = [replace(gradient, work=work) for work in ("numerical", "fit", "generate")]
        return [gradient, replace(gradient, points=16), *others, curve]

    def _sized(self, shape: Cell) -> list[Cell]:
        row_bytes = (shape.features + 1) * TYPES[shape.dtype]
        large = replace(shape, rows=self._shrunk(min(8 * MIB, GIB // 8 // shape.features)))
        match shape.row:
            case 1:
                sizes = self.sizes or [int(GIB / self.shrink)]
                return [replace(shape, rows=size // row_bytes | 1) for size in sizes]
            case 2:
                sizes = self.sizes or [64 * KIB, 700 * KIB, 8 * MIB]
                return [replace(shape, rows=size // row_bytes | 1) for size in sizes]
            case 3:
                return [replace(shape, rows=rows) for rows in (30, 256, 1000)]
            case 4:
                many = replace(large, rows=self._shrunk(MIB * 8 // shape.features), points=256)
                wanted = shape.features in (32, 1024) and self.mode != "brief"
                return [replace(large, points=16)] + [many] * wanted
            case 5:
                return [replace(large, work="numerical", rows=large.rows // 4)]
            case 7:
                return [replace(large, work="descent", batch=1)]
            case 8:
                plain = (shape.dtype, shape.layout) == VARIANTS[0] and self.mode == "full"
                batches = self.batches or ((32, 256, 4096) if plain else (256,))
                return [replace(large, work="descent", batch=batch) for batch in batches]
            case 11:
                return [replace(large, work="generate", rows=large.rows // 4, layout="row")]
            case _:
                return [replace(large, work="moments" if shape.row == 9 else "fit")]
