"""Who runs in each cell, and the checks on their answers."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import peers
from .cells import Cell
from .native import Shim
from .problems import CURVES, MOMENT_EPOCHS, Array, Problem
from .race import Lane, Result, Role, Runner, UnavailableError, race, timed

OURS = "isograd"
ANALYTIC = "isograd, analytic"
COMMAND = "isograd fit"
TEXTBOOK = "textbook loop"
REFERENCE = "reference"
READ_LIMIT = "read limit"
FMA_PEAK = "FMA peak"
ALONE = ", one thread"

Entry = tuple[str, Role, Callable[[], Runner]]


def tolerance(cell: Cell) -> float:
    """How far apart right answers may be, as a share of their largest entry."""
    # Each library has its own shuffle, and its own random numbers.
    loose = {"descent": 0.05, "generate": 0.05, "numerical": 1e-4, "slopes": 1e-6}
    loose |= dict.fromkeys(CURVES, 1e-5)
    return max(loose.get(cell.work, 1e-9), 1e-3 if cell.dtype == "f32" else 0)


def comparable(cell: Cell, answer: Array) -> Array:
    if cell.work == "generate":
        return np.array([answer[:, 0].mean(dtype=float), answer[:, 0].std(dtype=float)])
    return answer.astype(float).ravel()


def python(
    make: Callable[..., peers.Solver], *arguments: Any, **options: Any
) -> Callable[[], Runner]:
    return lambda: timed(make(*arguments, **options))


def rescaled(make: Callable[[], Runner], factor: Callable[[Array], float]) -> Runner:
    """Reports its time multiplied by a function of its answer, and no answer."""
    runner = make()
    return Runner(lambda calls: runner.time(calls) * factor(answer_of(runner)))


def answer_of(runner: Runner) -> Array:
    assert runner.answer is not None
    return runner.answer()


@dataclass(frozen=True)
class Arena:
    """Runs contests with one instruction set and thread count."""

    shim: Shim
    build: Path
    isa: str
    threads: int
    wanted: Sequence[str]  # Parts of the names of the peers to run; empty for all.
    thorough: bool

    def run(self, problem: Problem) -> Result:
        cell = problem.cell
        result = Result(cell, tolerance=tolerance(cell))
        lanes: dict[str, Lane] = {}
        for name, role, make in self._entries(problem):
            chosen = not self.wanted or any(word.lower() in name.lower() for word in self.wanted)
            if chosen or role not in (Role.PEER, Role.EXPERT):
                try:
                    lanes[name] = Lane(role, make())
                except UnavailableError as error:
                    result.missing[name] = str(error)
        # The last row times work that the others have checked.
        if OURS in lanes and cell.row != 14:
            self._check(problem, lanes, result)
        result.timings |= race(lanes)
        return result

    def _check(self, problem: Problem, lanes: dict[str, Lane], result: Result) -> None:
        cell, ours = problem.cell, lanes[OURS].runner
        expected = comparable(cell, answer_of(ours))
        for name, lane in lanes.items():
            if name != OURS and lane.runner.answer is not None:
                apart = np.abs(comparable(cell, lane.runner.answer()) - expected).max()
                result.differences[name] = float(apart / np.abs(expected).max())
        if cell.row == 3:
            before = self.shim.allocations()
            ours.time(10)
            result.allocations = self.shim.allocations() - before
        if cell.work == "csv":
            result.same_bits = answer_of(ours).tobytes() == problem.points.tobytes()
            return
        # The reference would take minutes over the heaviest work, so that is checked on fewer rows.
        effort = cell.features * (cell.features if cell.work in ("fit", "moments") else cell.points)
        rows = min(cell.rows, (1 << 29) // effort) if cell.work != "moments" else cell.rows
        reference = Lane(Role.BASELINE, self._native(problem, isa="reference", rows=rows)())
        if rows == cell.rows:
            result.timings[REFERENCE] = race({REFERENCE: reference})[REFERENCE]
        else:
            ours = Lane(Role.OURS, self._native(problem, rows=rows)()).runner
        result.same_bits = answer_of(ours).tobytes() == answer_of(reference.runner).tobytes()

    def _native(
        self, problem: Problem, name: str = "isograd", module: str = "bench_shim", **job: object
    ) -> Callable[[], Runner]:
        settings = {"isa": self.isa, "threads": self.threads} | job
        return partial(self.shim.enter, module, name, problem, **settings)

    def _entries(self, problem: Problem) -> Iterator[Entry]:
        cell = problem.cell
        yield OURS, Role.OURS, self._native(problem)
        if cell.row == 14:
            yield OURS + ALONE, Role.OURS, self._native(problem, threads=1)
            computes = cell.points > 1 or cell.work in ("generate", "curve")
            limit = self._fma_peak if computes else self._read_limit
            yield from (limit(problem), limit(problem, alone=True))
            return
        if cell.work not in ("slopes", "generate", "csv", *CURVES):
            yield self._read_limit(problem) if cell.points == 1 else self._fma_peak(problem)
        if cell.work in ("gradient", "descent") and cell.points == 1:
            yield TEXTBOOK, Role.BASELINE, self._native(problem, "textbook")
        if cell.work == "gradient":
            yield from self._gradient_peers(problem)
        elif cell.work == "descent":
            yield from self._epoch_peers(problem)
        else:
            yield from self._other_peers(problem)

    def _read_limit(self, problem: Problem, alone: bool = False) -> Entry:
        threads = 1 if alone else self.threads
        make = self._native(problem, "read_limit", work="limit", threads=threads)
        return READ_LIMIT + ALONE * alone, Role.LIMIT, partial(rescaled, make, lambda _: 1)

    def _fma_peak(self, problem: Problem, alone: bool = False) -> Entry:
        """As the time that the cell's gradients would take at the peak."""
        cell, threads = problem.cell, 1 if alone else self.threads
        make = self._native(problem, "arithmetic_limit", work="limit", threads=threads)
        operations = 4 * cell.rows * cell.features * cell.points
        scaled = partial(rescaled, make, lambda done: operations / float(done[0]))
        return FMA_PEAK + ALONE * alone, Role.LIMIT, scaled

    def _held_back(self) -> bool:
        return self.isa == "avx2" != self.shim.fastest_isa()

    def _blas(self, problem: Problem, pattern: str) -> Runner:
        found = sorted(Path(sys.prefix, "lib").glob(pattern))
        if not found:
            raise UnavailableError("not installed")
        module = "blas_avx2" if self._held_back() else "blas_native"
        return self._native(problem, "blas", module, path=str(found[0]))()

    def _gradient_peers(self, problem: Problem) -> Iterator[Entry]:
        eigen = "eigen_avx2" if self._held_back() else "eigen_native"
        yield "Eigen", Role.PEER, self._native(problem, "eigen", eigen)
        yield "OpenBLAS", Role.PEER, partial(self._blas, problem, "libopenblas.so*")
        yield "MKL", Role.PEER, partial(self._blas, problem, "libmkl_rt.so*")
        if problem.cell.points == 1:
            yield "blocked Eigen", Role.EXPERT, self._native(problem, "blocked_eigen", eigen)
        if problem.cell.row != 3:
            yield "NumPy", Role.PEER, python(peers.numpy_gradient, problem)
            yield "JAX", Role.PEER, python(peers.jax_gradient, problem)

    def _epoch_peers(self, problem: Problem) -> Iterator[Entry]:
        cell = problem.cell
        yield self._read_limit(problem, alone=True)
        yield "JAX", Role.PEER, python(peers.jax_epoch, problem)
        if cell.batch == 1:
            yield "scikit-learn", Role.PEER, python(peers.sklearn_epoch, problem)
        else:
            yield "NumPy", Role.PEER, python(peers.numpy_epoch, problem)
        if cell.layout == "row" and not self._held_back():
            yield "ensmallen", Role.PEER, self._native(problem, "ensmallen", "ensmallen_peer")

    def _other_peers(self, problem: Problem) -> Iterator[Entry]:
        cell = problem.cell
        match cell.work:
            case "numerical":
                yield ANALYTIC, Role.OURS, self._native(problem, work="gradient")
                if cell.dtype == "f64":
                    yield "SciPy", Role.PEER, python(peers.scipy_numerical, problem)
            case "slopes":
                yield "NumPy", Role.PEER, python(peers.numpy_slopes, problem, lambda x: x**4)
                squared_twice = python(peers.numpy_slopes, problem, lambda x: (x**2) ** 2)
                yield "NumPy without pow", Role.EXPERT, squared_twice
            case "moments":
                yield "NumPy from moments", Role.EXPERT, python(peers.numpy_moments, problem)
                once = replace(problem, cell=replace(cell, work="gradient"))
                for name, role, make in self._gradient_peers(once):
                    if role is Role.PEER:
                        scaled = partial(rescaled, make, lambda _: MOMENT_EPOCHS)
                        yield f"{name}, one epoch × {MOMENT_EPOCHS}", role, scaled
            case "fit":
                fit = partial(python, peers.estimator, problem)
                yield "scikit-learn Ridge", Role.PEER, fit("sklearn.linear_model", "Ridge", alpha=0)
                if self.thorough and cell.features <= 32:
                    exact = fit("sklearn.linear_model", "LinearRegression")
                    yield "scikit-learn LinearRegression", Role.PEER, exact
                if not self._held_back():
                    yield "oneDAL", Role.PEER, fit("sklearnex.linear_model", "LinearRegression")
            case "generate":
                yield "NumPy", Role.PEER, python(peers.numpy_normals, problem, self.threads)
            case "csv":
                yield COMMAND, Role.OURS, partial(self._command_load, problem)
                yield "polars", Role.PEER, python(peers.polars_csv, problem)
            case "curve" | "peaks":
                yield COMMAND, Role.OURS, partial(self._command_formula, problem)
                yield "SciPy", Role.PEER, python(peers.scipy_curve, problem)
                yield "Ceres", Role.PEER, self._native(problem, "ceres", "ceres_peer")

    def _fit_command(self, *arguments: str) -> Any:
        engine = ["--isa", self.isa, "--threads", str(self.threads)]
        command = [str(self.build / "isograd"), "fit", *arguments, *engine, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise UnavailableError(done.stderr.strip() or f"exit code {done.returncode}")
        return json.loads(done.stdout)

    def _command_load(self, problem: Problem) -> Runner:
        """The time that the program reports for reading the file."""
        return Runner(lambda _: float(self._fit_command(str(problem.path))["seconds"]["load"]))

    def _command_formula(self, problem: Problem) -> Runner:
        """The time that the program reports for the fit, without reading the file."""
        np.save(problem.path, np.column_stack([problem.x, problem.y]))
        start = ",".join(f"b{number}={value}" for number, value in enumerate(problem.points[0], 1))
        formula = CURVES[problem.cell.work].formula
        arguments = [str(problem.path), "--model", formula, "--start", start]
        latest: dict[str, Any] = {}

        def run(_: int) -> float:
            latest.update(self._fit_command(*arguments))
            return float(latest["seconds"]["fit"])

        return Runner(run, lambda: np.array(latest["coefficients"]))
