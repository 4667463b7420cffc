"""The process that measures one instruction set and thread count."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .cells import Plan
from .contests import Arena
from .native import Shim
from .peers import library
from .problems import Problems
from .race import UnavailableError
from .report import Run, describe

PACKAGES = {
    "libopenblas": "OpenBLAS",
    "mkl": "MKL",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "jax": "JAX",
    "scikit-learn": "scikit-learn",
    "dal": "oneDAL",
    "ensmallen": "ensmallen",
    "polars": "polars",
}


@contextlib.contextmanager
def environment(threads: int, held_to_avx2: bool) -> Iterator[None]:
    """The variables that give the peers of a new process the same hardware as isograd."""
    saved = os.environ.copy()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = str(threads)
    # Idle threads still spin between consecutive calls, but for milliseconds, not for 200.
    os.environ.update(KMP_BLOCKTIME="2", OPENBLAS_THREAD_TIMEOUT="23")
    os.environ.update(JAX_ENABLE_X64="1", JAX_PLATFORMS="cpu")
    if held_to_avx2:
        os.environ.update(
            OPENBLAS_CORETYPE="Haswell",
            MKL_ENABLE_INSTRUCTIONS="AVX2",
            NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR",
            XLA_FLAGS="--xla_cpu_max_isa=AVX2",
        )
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)


def versions() -> dict[str, str]:
    """Of the peers in this conda environment."""
    records = (json.loads(path.read_text()) for path in Path(sys.prefix).glob("conda-meta/*.json"))
    installed = {record["name"]: record["version"] for record in records}
    return {name: installed[package] for package, name in PACKAGES.items() if package in installed}


def measure(plan: Plan, isa: str, threads: int, build: Path, scratch: Path) -> Run:
    # JAX, polars and oneDAL start a thread for each core that they may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    # SciPy must bind to OpenBLAS before MKL brings the same names into the process.
    with contextlib.suppress(UnavailableError):
        library("scipy.optimize")
    start = time.monotonic()
    cells = [cell for cell in plan.cells() if cell.row != 14 or threads > 1]
    problems = Problems(cells, scratch)
    arena = Arena(Shim(build), build, isa, threads, plan.peers, thorough=plan.mode == "full")
    run = Run(isa, threads, [], versions())
    for number, cell in enumerate(cells, 1):
        run.results.append(arena.run(problems.make(cell)))
        place = f"{run}: {number}/{len(cells)}, {time.monotonic() - start:.0f} s"
        print(f"[{place}] {describe(run.results[-1])}", file=sys.stderr)
    return run
