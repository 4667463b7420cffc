"""The C++ contestants, through the shim."""

import ctypes
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from .problems import MOMENT_EPOCHS, Array, Problem
from .race import Runner, UnavailableError


class Job(ctypes.Structure):
    """Mirrors Job in contestant.hpp."""

    _fields_ = (
        ("work", ctypes.c_char_p),
        ("isa", ctypes.c_char_p),
        ("path", ctypes.c_char_p),
        ("x", ctypes.c_void_p),
        ("y", ctypes.c_void_p),
        ("points", ctypes.c_void_p),
        ("rows", ctypes.c_size_t),
        ("features", ctypes.c_size_t),
        ("point_count", ctypes.c_size_t),
        ("threads", ctypes.c_size_t),
        ("batch_size", ctypes.c_size_t),
        ("epochs", ctypes.c_uint64),
        ("rate", ctypes.c_double),
        ("single_precision", ctypes.c_bool),
        ("column_major", ctypes.c_bool),
    )


def answer_buffer(problem: Problem, job: Job) -> Array:
    match job.work:
        case b"gradient" | b"numerical":
            return np.zeros(job.point_count * (job.features + 2))
        case b"slopes":
            return np.zeros(job.rows)
        case b"generate":
            return np.zeros((job.rows, job.features + 1), problem.x.dtype)
        case b"csv":
            return np.zeros_like(problem.points)
        case b"curve" | b"peaks":
            return np.zeros(problem.points.size)
        case _:
            return np.zeros(job.features + 1)


class Shim:
    def __init__(self, build: Path) -> None:
        self._folder = build / "bench"
        self._library = ctypes.CDLL(str(self._folder / "libbench_shim.so"))
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        signatures: dict[str, tuple[Any, list[Any]]] = {
            "shim_enter": (pointer, [pointer, pointer]),
            "shim_time": (ctypes.c_double, [pointer, pointer, size]),
            "shim_release": (None, [pointer]),
            "shim_allocations": (size, []),
            "shim_error": (ctypes.c_char_p, []),
            "shim_machine": (ctypes.c_char_p, []),
            "shim_fastest_isa": (ctypes.c_char_p, []),
        }
        for name, (returns, takes) in signatures.items():
            function = getattr(self._library, name)
            function.restype, function.argtypes = returns, takes

    def machine(self) -> str:
        return str(self._library.shim_machine().decode())

    def fastest_isa(self) -> str:
        return str(self._library.shim_fastest_isa().decode())

    def allocations(self) -> int:
        """How many isograd has made so far."""
        return int(self._library.shim_allocations())

    def enter(self, module: str, name: str, problem: Problem, **settings: object) -> Runner:
        """Calls enter_NAME in libMODULE.so. `settings` are fields of the job."""
        path = self._folder / f"lib{module}.so"
        if not path.exists():
            raise UnavailableError("not installed")
        cell = problem.cell
        fields = {
            "work": cell.work,
            "path": str(problem.path),
            "x": problem.x.ctypes.data,
            "y": problem.y.ctypes.data,
            "points": problem.points.ctypes.data,
            "rows": cell.rows,
            "features": cell.features,
            "point_count": len(problem.points),
            "batch_size": cell.batch,
            "epochs": MOMENT_EPOCHS if cell.work == "moments" else 1,
            "rate": problem.rate,
            "single_precision": cell.dtype == "f32",
            "column_major": cell.layout == "column",
        } | settings
        job = Job(**{k: v.encode() if isinstance(v, str) else v for k, v in fields.items()})
        entry = getattr(ctypes.CDLL(str(path)), f"enter_{name}")
        handle = self._checked(self._library.shim_enter(entry, ctypes.byref(job)))
        answer = answer_buffer(problem, job)
        address = answer.ctypes.data
        runner = Runner(
            lambda calls: float(self._checked(self._library.shim_time(handle, address, calls))),
            lambda: answer,
        )
        # The job's strings and the answer must live as long as the contestant can be called.
        weakref.finalize(runner.time, lambda *_: self._library.shim_release(handle), job, answer)
        return runner

    def _checked(self, value: float | None) -> float:
        if not value:
            raise UnavailableError(self._library.shim_error().decode())
        return value
