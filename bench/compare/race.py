"""Interleaved timing."""

import enum
import math
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .cells import Cell
from .problems import Array

ROUNDS = 7
SAMPLE_SECONDS = 0.002
ENTRY_SECONDS = 0.3


class UnavailableError(Exception):
    """A contestant that is not installed, or that failed."""


class Role(enum.Enum):
    OURS = "ours"
    PEER = "peer"  # Used as its documentation advises.
    EXPERT = "expert"  # Written by hand on top of a peer.
    BASELINE = "baseline"
    LIMIT = "limit"


@dataclass(frozen=True)
class Runner:
    time: Callable[[int], float]  # Makes so many calls, and gives the seconds for one.
    answer: Callable[[], Array] | None = None  # Of the latest call.


@dataclass(frozen=True)
class Timing:
    role: Role
    seconds: float  # The median.
    spread: float  # The interquartile range over the median.
    samples: int


@dataclass
class Result:
    cell: Cell
    timings: dict[str, Timing] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # With the reason.
    differences: dict[str, float] = field(default_factory=dict)  # From isograd's answer.
    tolerance: float = 0
    same_bits: bool | None = None
    allocations: int | None = None

    def fastest(self, role: Role) -> str | None:
        names = [name for name, timing in self.timings.items() if timing.role is role]
        return min(names, key=self.seconds, default=None)

    def seconds(self, name: str) -> float:
        return self.timings[name].seconds

    def dissenters(self) -> list[str]:
        return [name for name, apart in self.differences.items() if not apart <= self.tolerance]

    def sound(self) -> bool:
        """Peers that sum millions of floats in float drift, so there one that agrees is enough."""
        dissenters = len(self.dissenters())
        excused = self.cell.dtype == "f32" and dissenters < len(self.differences)
        ran = "isograd" in self.timings
        return ran and self.same_bits is not False and (dissenters == 0 or excused)


def timed(function: Callable[[], object]) -> Runner:
    """A runner for a Python function that returns its answer."""
    latest: list[object] = [None]

    def run(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            latest[0] = function()
        return (time.perf_counter() - start) / calls

    return Runner(run, lambda: np.asarray(latest[0]))


def settle() -> None:
    """Waits until the last library's threads have stopped spinning."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.002)
        if time.process_time() - before < 0.0005:
            return


class Lane:
    """One contestant's samples. Making it runs the contestant once, which gives its answer."""

    def __init__(self, role: Role, runner: Runner) -> None:
        self.role = role
        self.runner = runner
        self.samples: list[float] = []
        self.spent = 0.0
        self._call_seconds = math.inf
        system_seconds = os.times().system
        self.sample()
        # A first call that was slowed by touching fresh memory is no measure of the contestant.
        if os.times().system - system_seconds > 0.1 * self.spent:
            self.spent = 0

    def sample(self) -> None:
        settle()
        calls = max(1, math.ceil(SAMPLE_SECONDS / self._call_seconds))
        if self._call_seconds < 5 * SAMPLE_SECONDS:
            self.runner.time(calls)  # Wakes its threads, and brings the data back to their caches.
        start = time.perf_counter()
        self.samples.append(self.runner.time(calls))
        elapsed = time.perf_counter() - start
        self._call_seconds = elapsed / calls
        self.spent += elapsed

    def timing(self) -> Timing:
        """The first call counts only where it was too slow to repeat."""
        samples = self.samples[1:] or self.samples
        median = statistics.median(samples)
        low, high = np.quantile(samples, [0.25, 0.75])
        return Timing(self.role, median, float(high - low) / median, len(samples))


def race(lanes: dict[str, Lane]) -> dict[str, Timing]:
    """Slow contestants sit out once their time is spent, unless they decide a ratio."""
    for done in range(ROUNDS):
        peers = [lane for lane in lanes.values() if lane.role is Role.PEER]
        leader = min(peers, key=lambda lane: min(lane.samples), default=None)
        for lane in lanes.values():
            decides = lane is leader or lane.role in (Role.OURS, Role.LIMIT)
            if lane.spent < ENTRY_SECONDS or (decides and (done == 0 or lane.spent < 1)):
                lane.sample()
    return {name: lane.timing() for name, lane in lanes.items()}
