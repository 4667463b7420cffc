"""The arrays that all contestants share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import Cell

Array = NDArray[Any]
DTYPES: dict[str, type[np.floating[Any]]] = {"f64": np.float64, "f32": np.float32}
CSV_BLOCK_ROWS = 20_000
CSV_CHECKED_ROWS = 1000
MOMENT_EPOCHS = 1000


@dataclass(frozen=True)
class Problem:
    cell: Cell
    x: Array
    y: Array
    points: Array  # A row for each: the weights, then the intercept.
    rate: float = 0  # Of descent on the MSE, or the step of a difference.
    path: Path = Path()


@dataclass(frozen=True)
class Curve:
    """A model of curves.hpp, as NumPy code and as a typed formula."""

    function: Callable[..., Array]
    formula: str
    truth: tuple[float, ...]
    start: tuple[float, ...]
    largest_x: float
    noise: float


def saturation(x: Array, *b: float) -> Array:
    return b[0] * (1 - np.exp(-b[1] * x))


def peaks(x: Array, *b: float) -> Array:
    first, second = np.exp(-(((x - b[3]) / b[4]) ** 2)), np.exp(-(((x - b[6]) / b[7]) ** 2))
    return np.asarray(b[0] * np.exp(-b[1] * x) + b[2] * first + b[5] * second)


CURVES = {
    "curve": Curve(saturation, "b1*(1-exp(-b2*x1))", (240, 5.5e-4), (500, 1e-4), 800, 0.1),
    "peaks": Curve(
        peaks,
        "b1*exp(-b2*x1) + b3*exp(-((x1-b4)/b5)^2) + b6*exp(-((x1-b7)/b8)^2)",
        truth=(100, 0.01, 100, 68, 23, 72, 179, 18),
        start=(90, 0.012, 110, 62, 20, 65, 172, 22),
        largest_x=250,
        noise=2.5,
    ),
}


def aligned(count: int, dtype: str) -> Array:
    """Uninitialised values that start on a cache line."""
    values = np.empty(count + 16, DTYPES[dtype])
    return values[-values.ctypes.data % 64 // values.itemsize :][:count]


def descent_rate(cell: Cell) -> float:
    """Stable, and just large enough to forget the start, so that all runs end near the truth."""
    if cell.work == "moments":
        return 0.1
    return min(0.25 / (1 + cell.features / cell.batch), 10 * cell.batch / cell.rows)


class Problems:
    """Cuts every matrix from one pool of normal values, which any shape or layout can share."""

    def __init__(self, cells: list[Cell], folder: Path) -> None:
        self._random = np.random.default_rng(1)
        self._folder = folder
        self._pools: dict[str, Array] = {}
        for dtype in sorted({cell.dtype for cell in cells}):
            count = max(c.rows * (c.features + 1) + c.offset for c in cells if c.dtype == dtype)
            pool = aligned(count, dtype)
            self._random.standard_normal(dtype=pool.dtype, out=pool)
            self._pools[dtype] = pool

    def make(self, cell: Cell) -> Problem:
        values = self._pools[cell.dtype][cell.offset :]
        size = cell.rows * cell.features
        shape = (cell.rows, cell.features)
        x = values[:size].reshape(shape, order="F" if cell.layout == "column" else "C")
        noise = values[size : size + cell.rows]
        if curve := CURVES.get(cell.work):
            x = self._random.uniform(0, curve.largest_x, shape)
            y = curve.function(x[:, 0], *curve.truth) + curve.noise * noise
            return Problem(cell, x, y, np.array([curve.start]), path=self._folder / "curve.npy")
        if cell.work == "csv":
            return self._csv(cell, x)
        truth = self._random.uniform(0.5, 2, cell.features + 1).astype(x.dtype)
        y = aligned(cell.rows + cell.offset, cell.dtype)[cell.offset :]
        np.multiply(noise, 0.1, out=y)
        y += x.dot(truth[:-1])
        y += truth[-1]
        points = self._random.uniform(-1, 1, (cell.points, cell.features + 1))
        descends = cell.work in ("descent", "moments")
        return Problem(cell, x, y, points, descent_rate(cell) if descends else 1e-5)

    def _csv(self, cell: Cell, x: Array) -> Problem:
        """Its `points` are the last rows, as Python, which rounds correctly, reads them."""
        block = self._random.standard_normal((CSV_BLOCK_ROWS, cell.features + 1))
        lines = [",".join(f"{value:.6f}" for value in row) + "\n" for row in block.tolist()]
        path = self._folder / "table.csv"
        with path.open("w") as file:
            file.write(",".join(f"x{column}" for column in range(cell.features)) + ",y\n")
            file.writelines(["".join(lines)] * (cell.rows // CSV_BLOCK_ROWS))
        last = [[float(text) for text in line.split(",")] for line in lines[-CSV_CHECKED_ROWS:]]
        return Problem(cell, x, x[:, 0], np.array(last), path=path)
