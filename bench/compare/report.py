"""Results as Markdown and CSV."""

import csv
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from .contests import FMA_PEAK, OURS, READ_LIMIT
from .race import Result, Role
from .targets import WORK, Verdict, gain, judge


@dataclass(frozen=True)
class Run:
    """The results of one instruction set and thread count."""

    isa: str
    threads: int
    results: list[Result]
    versions: dict[str, str]

    def __str__(self) -> str:
        return f"{self.isa}, {self.threads} thread{'s' * (self.threads > 1)}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def duration(seconds: float) -> str:
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    size, unit = next((pair for pair in units if seconds >= pair[0]), units[-1])
    return f"{figure(seconds / size)} {unit}"


def limit_of(result: Result) -> str | None:
    return next((name for name in (READ_LIMIT, FMA_PEAK) if name in result.timings), None)


def describe(result: Result) -> str:
    """One cell, with each contestant's time and its ratio to ours."""
    ours = result.timings.get(OURS)
    parts = [
        f"{name} {duration(timing.seconds)}"
        + (f" ({figure(timing.seconds / ours.seconds)})" if ours and name != OURS else "")
        for name, timing in sorted(result.timings.items(), key=lambda item: item[1].seconds)
    ]
    parts += [f"{name} missing ({reason})" for name, reason in result.missing.items()]
    flag = "" if result.sound() else " FAILED ITS CHECKS"
    return f"row {result.cell.row}, {result.cell}{flag}: " + "; ".join(parts)


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [heading, ["---"] * len(heading), *rows]
    return ["| " + " | ".join(line) + " |" for line in lines] + [""]


def verdict_line(verdict: Verdict) -> list[str]:
    target, scores = verdict.target, verdict.scores
    start = [str(target.row), WORK[target.row], target.text]
    if not scores:
        return [*start, "", "", "", "", "", "not measured"]
    shown = scores if target.mean else scores[:1]

    def mean_time(names: Sequence[str | None]) -> str:
        times = [s.result.seconds(name) for s, name in zip(shown, names, strict=True) if name]
        return duration(statistics.geometric_mean(times)) if times else ""

    against = [score.against for score in shown]
    cell = f"mean of {len(scores)}" if target.mean else str(shown[0].result.cell)
    name = against[0] if len(set(against)) == 1 else "fastest peer"
    count = f" ({sum(s.met for s in scores)} of {len(scores)} cells)"
    figures = [
        f"{name} {mean_time(against)}",
        mean_time([limit_of(score.result) for score in shown]),
        mean_time([score.ours for score in shown]),
    ]
    if target.row == 14:
        figures = [name, *(f"gains {figure(gain(shown[0].result, n))}×" for n in (name, OURS))]
    return [
        *start,
        cell,
        *figures,
        figure(verdict.ratio),
        ("yes" if verdict.met else "**no**") + count * (len(scores) > 1 and not target.mean),
    ]


def target_table(run: Run, whole: bool) -> list[str]:
    lines = [verdict_line(verdict) for verdict in judge(run.results) if whole or verdict.scores]
    counts = [each.allocations for each in run.results if each.allocations is not None]
    if counts:
        met = "**no**" if any(counts) else "yes"
        lines.append(["3", WORK[3], "no allocation", "all", "", "", str(sum(counts)), "", met])
    heading = ["Row", "Work", "Target", "Cell", "Against", "Limit", "isograd", "Ratio", "Met"]
    return table(heading, sorted(lines, key=lambda line: int(line[0])))


def losses(runs: Sequence[Run]) -> list[list[str]]:
    lines = []
    for run in runs:
        for result in run.results:
            rivals = [n for n, t in result.timings.items() if t.role not in (Role.OURS, Role.LIMIT)]
            best = min(rivals, key=result.seconds, default=None)
            if best and OURS in result.timings and result.seconds(best) < result.seconds(OURS):
                theirs, ours = result.seconds(best), result.seconds(OURS)
                place = [str(result.cell.row), str(result.cell), str(run)]
                times = [f"{best} {duration(theirs)}", duration(ours), figure(theirs / ours)]
                lines.append(place + times)
    return lines


def checks(results: Sequence[Result]) -> list[str]:
    checked = [each.same_bits for each in results if each.same_bits is not None]
    lines = [f"- Bits equal the reference's in {sum(checked)} of {len(checked)} cells."]
    apart: dict[tuple[str, str], list[float]] = {}
    for result in results:
        if not result.sound():
            lines.append(f"- **Failed:** row {result.cell.row}, {result.cell}.")
        for name in result.dissenters():
            apart.setdefault((name, result.cell.dtype), []).append(result.differences[name])
    lines += [
        f"- {name} differs from isograd in {len(sizes)} {dtype} cells, by up to {max(sizes):.1e}."
        for (name, dtype), sizes in apart.items()
    ]
    lines.append("- All other answers agree with isograd's." if apart else "- All answers agree.")
    missing = {name: reason for each in results for name, reason in each.missing.items()}
    return lines + [f"- **Missing:** {name} ({reason})." for name, reason in missing.items()]


def markdown(runs: Sequence[Run], machine: str, whole: bool) -> str:
    """With `whole`, the first table also lists the targets that were not measured."""
    versions = ", ".join(f"{name} {version}" for name, version in runs[0].versions.items())
    lines = [
        f"{machine}. {versions}.",
        "",
        "A ratio is the other side's time over isograd's. Each line shows its worst cell, or the",
        "geometric mean where that is the target. The limit is the time to read the data or, for",
        "many gradients, to do their arithmetic at the FMA peak.",
        "",
    ]
    for run in runs:
        lines += [f"### Targets: {run}", "", *target_table(run, whole and run is runs[0])]
    lost = losses(runs)
    lines += ["### Cells that isograd loses", ""]
    heading = ["Row", "Cell", "Engine", "Winner", "isograd", "Ratio"]
    lines += table(heading, lost) if lost else ["None.", ""]
    lines += ["### Checks", "", *checks([each for run in runs for each in run.results]), ""]
    return "\n".join(lines)


def write_csv(runs: Sequence[Run], path: Path) -> None:
    """A line for each contestant in each cell."""
    records: list[dict[str, object]] = []
    for run in runs:
        for result in run.results:
            cell = asdict(result.cell) | {"isa": run.isa, "threads": run.threads}
            ours = result.timings.get(OURS)
            for name in [*result.timings, *result.missing]:
                timing = result.timings.get(name)
                measured = {
                    "contestant": name,
                    "role": timing.role.value if timing else "missing",
                    "seconds": timing and f"{timing.seconds:.4g}",
                    "spread": timing and f"{timing.spread:.3f}",
                    "samples": timing and timing.samples,
                    "ratio": timing and ours and f"{timing.seconds / ours.seconds:.4g}",
                    "difference": result.differences.get(name),
                    "same_bits": result.same_bits if name == OURS else None,
                }
                records.append(cell | measured)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)
