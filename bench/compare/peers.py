"""The Python peers. Each takes a problem and returns a function that solves it once.

Whatever a user could prepare once (compiling, moving data to JAX) is done outside that function.
"""

import importlib
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .problems import CSV_CHECKED_ROWS, CURVES, MOMENT_EPOCHS, Array, Problem
from .race import UnavailableError

Solver = Callable[[], object]


def library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise UnavailableError("not installed") from error


def loss_and_gradient(xp: Any, x: Any, residuals: Any) -> Any:
    """For NumPy or JAX. `residuals` is one vector, or a row for each of many points."""
    squares = (residuals[..., None, :] @ residuals[..., None])[..., 0]
    sums = residuals.sum(axis=-1, keepdims=True)
    return xp.concatenate([squares / 2, residuals @ x, sums], axis=-1) * (2 / len(x))


def points_of(problem: Problem) -> tuple[Array, Array]:
    """The weights and the intercepts."""
    points = problem.points.astype(problem.x.dtype)
    points = points[0] if len(points) == 1 else points
    return points[..., :-1].copy(), points[..., -1:].copy()


def numpy_gradient(problem: Problem) -> Solver:
    x, (weights, intercepts) = problem.x, points_of(problem)
    residuals = np.zeros((*weights.shape[:-1], len(x)), x.dtype)

    def solve() -> Any:
        # matmul leaves BLAS for a slow loop when there is one feature.
        product: Any = np.dot if problem.cell.features == 1 else np.matmul
        product(weights, x.T, out=residuals)
        np.add(residuals, intercepts, out=residuals)
        np.subtract(residuals, problem.y, out=residuals)
        return loss_and_gradient(np, x, residuals)

    return solve


def jax_solver(problem: Problem, function: Callable[..., Any], last: Callable[[], Any]) -> Solver:
    """Compiles function(x, y, last()). JAX is row-major, so it gets columns as a transpose."""
    jax = library("jax")
    columns = problem.cell.layout == "column"
    data = jax.device_put((problem.x.T if columns else problem.x, problem.y))
    traced = jax.jit(lambda x, y, extra: function(x.T if columns else x, y, extra))
    compiled = traced.lower(*data, last()).compile()
    return lambda: compiled(*data, last()).block_until_ready()


def jax_gradient(problem: Problem) -> Solver:
    jax = library("jax")
    points = jax.device_put(points_of(problem))

    def gradient(x: Any, y: Any, points: Any) -> Any:
        weights, intercepts = points
        return loss_and_gradient(jax.numpy, x, weights @ x.T + intercepts - y)

    return jax_solver(problem, gradient, lambda: points)


def scipy_numerical(problem: Problem) -> Solver:
    """Forward differences, which take half the evaluations of isograd's central ones."""
    optimize = library("scipy.optimize")
    point = problem.points[0]

    def mse(point: Array) -> float:
        residuals = problem.x.dot(point[:-1])
        residuals += point[-1]
        residuals -= problem.y
        return float(residuals.dot(residuals)) / len(residuals)

    return lambda: np.append(mse(point), optimize.approx_fprime(point, mse, 1e-6))


def numpy_slopes(problem: Problem, fourth_power: Callable[[Array], Array]) -> Solver:
    x, step = problem.x[:, 0], problem.rate

    def quartic(x: Array) -> Any:
        return fourth_power(x) - 4 * x + 10

    return lambda: (quartic(x + step) - quartic(x - step)) / (2 * step)


def batch_order(problem: Problem, random: np.random.Generator) -> Array:
    """For whole batches: the rows of each or, on column-major data, the first row of each.

    Like isograd, peers shuffle column-major data in blocks of 256 rows or more.
    """
    rows, batch = problem.cell.rows, problem.cell.batch
    if problem.cell.layout == "row":
        return random.permutation(rows)[: rows // batch * batch].reshape(-1, batch)
    block = max(1, 256 // batch) * batch
    starts: Array = random.permutation(rows // block)[:, None] * block + np.arange(0, block, batch)
    return starts.ravel()


def numpy_epoch(problem: Problem) -> Solver:
    random = np.random.default_rng(0)
    batch, factor = problem.cell.batch, 2 * problem.rate / problem.cell.batch

    def solve() -> Array:
        weights, intercept = np.zeros(problem.cell.features, problem.x.dtype), 0.0
        for rows in batch_order(problem, random):
            if problem.cell.layout == "row":
                x, y = problem.x.take(rows, axis=0), problem.y.take(rows)
            else:
                x, y = problem.x[rows : rows + batch], problem.y[rows : rows + batch]
            residuals = x @ weights + intercept - y
            weights -= factor * (residuals @ x)
            intercept -= factor * float(residuals.sum())
        return np.append(weights, intercept)

    return solve


def jax_epoch(problem: Problem) -> Solver:
    """One compiled scan. NumPy shuffles, since it does so much faster than JAX."""
    jax = library("jax")
    random = np.random.default_rng(0)
    batch, factor = problem.cell.batch, 2 * problem.rate / problem.cell.batch

    def take(values: Any, rows: Any) -> Any:
        if problem.cell.layout == "row":
            return values.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)
        # Slicing the stored transpose keeps XLA from copying all of it to row-major order.
        return jax.lax.dynamic_slice_in_dim(values.T, rows, batch, values.ndim - 1).T

    def epoch(all_x: Any, all_y: Any, order: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            weights, intercept = state
            x = take(all_x, rows)
            scaled = factor * (x @ weights + intercept - take(all_y, rows))
            return (weights - scaled @ x, intercept - scaled.sum()), None

        zeros = jax.numpy.zeros(problem.cell.features + 1, all_x.dtype)
        return jax.numpy.append(*jax.lax.scan(step, (zeros[:-1], zeros[-1]), order)[0])

    return jax_solver(problem, epoch, lambda: batch_order(problem, random))


def estimator(problem: Problem, module: str, name: str, **options: object) -> Solver:
    """A linear model with scikit-learn's interface, spared its search for NaN."""
    model = getattr(library(module), name)(**options)
    configured = library("sklearn").config_context

    def solve() -> Array:
        with configured(assume_finite=True), warnings.catch_warnings(action="ignore"):
            model.fit(problem.x, problem.y)
        return np.append(model.coef_, model.intercept_)

    return solve


def sklearn_epoch(problem: Problem) -> Solver:
    """Its loss is half the squared error, so it takes twice the rate."""
    return estimator(
        problem,
        "sklearn.linear_model",
        "SGDRegressor",
        penalty=None,
        learning_rate="constant",
        eta0=2 * problem.rate,
        max_iter=1,
        tol=None,
        shuffle=problem.cell.layout == "row",
    )


def numpy_moments(problem: Problem) -> Solver:
    x, y = problem.x, problem.y

    def solve() -> Array:
        sums = np.ones_like(y).dot(x)
        gram = np.block([[x.T @ x, sums[:, None]], [sums, len(y)]])
        products = np.append(y.dot(x), y.sum())
        parameters = np.zeros(len(products))
        for _ in range(MOMENT_EPOCHS):
            parameters -= 2 * problem.rate / len(y) * (gram @ parameters - products)
        return parameters

    return solve


def numpy_normals(problem: Problem, threads: int) -> Solver:
    """A generator for each thread, filling its own part of the table."""
    table = np.zeros((problem.cell.rows, problem.cell.features + 1), problem.x.dtype)
    generators = np.random.default_rng(0).spawn(threads)

    def fill(generator: np.random.Generator, part: Array) -> None:
        generator.standard_normal(dtype=part.dtype, out=part)

    def solve() -> Array:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, generators, np.array_split(table, threads)))
        return table

    return solve


def polars_csv(problem: Problem) -> Solver:
    polars = library("polars")
    return lambda: polars.read_csv(problem.path).tail(CSV_CHECKED_ROWS).to_numpy()


def scipy_curve(problem: Problem) -> Solver:
    optimize = library("scipy.optimize")
    model = CURVES[problem.cell.work].function
    x, start = problem.x[:, 0], problem.points[0]
    return lambda: optimize.curve_fit(model, x, problem.y, start, check_finite=False)[0]
