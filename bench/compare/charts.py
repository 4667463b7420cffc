"""Results as SVG charts."""

import statistics
from pathlib import Path
from typing import Any

from .cells import Cell
from .contests import OURS, READ_LIMIT, REFERENCE
from .peers import library
from .race import Result, Role
from .report import Run, figure
from .targets import WORK

BLUE, RED, GREY = "#0072b2", "#d55e00", "#777777"
STYLE = {
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "legend.frameon": False,
}


def draw_ratios(canvas: Any, run: Run) -> None:
    """Every cell as a dot: how many times faster than the fastest stock peer."""
    ratios: dict[int, list[float]] = {}
    for result in run.results:
        peer = result.fastest(Role.PEER)
        if peer and OURS in result.timings:
            ratio = result.seconds(peer) / result.seconds(OURS)
            ratios.setdefault(result.cell.row, []).append(ratio)
    axes = canvas.subplots()
    for place, values in enumerate(ratios.values()):
        colours = [BLUE if value >= 1 else RED for value in values]
        axes.scatter(values, [place] * len(values), c=colours, s=28, alpha=0.6, linewidths=0)
        mean = statistics.geometric_mean(values)
        axes.plot(mean, place, "|", color="black", markersize=14)
        beside = axes.get_yaxis_transform()
        axes.text(1.01, place, f"{figure(mean)}×", transform=beside, va="center", weight="bold")
    axes.axvline(1, color=GREY)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.xaxis.set_minor_formatter("")
    axes.set_yticks(range(len(ratios)), [WORK[row] for row in ratios])
    axes.invert_yaxis()
    axes.set_xlabel("A dot for each shape; the bar and the figure give their geometric mean")
    canvas.suptitle(f"isograd's speed over the fastest peer's ({run})")


def draw_throughput(axes: Any, results: list[Result], title: str) -> None:
    names = dict.fromkeys(name for each in results for name in each.timings if name != REFERENCE)
    others = iter(["#e69f00", "#009e73", "#cc79a7", RED, "#56b4e9", "#8c6d31", GREY, "#9467bd"])
    special: dict[str, dict[str, object]] = {
        OURS: {"color": BLUE, "linewidth": 3, "marker": "o", "zorder": 3},
        READ_LIMIT: {"color": "black", "linestyle": "--"},
    }
    for name in names:
        timed = [each for each in results if name in each.timings]
        speeds = [each.cell.bytes / each.seconds(name) / 1e9 for each in timed]
        style = special.get(name) or {"color": next(others), "linewidth": 1.2, "marker": "."}
        axes.plot([each.cell.features for each in timed], speeds, label=name, **style)
    axes.set(xscale="log", xlabel="Features", ylabel="GB/s", title=title, ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:g}")


def draw_gradients(canvas: Any, run: Run) -> None:
    """Each contestant's throughput on row-major doubles, from memory and from the cache."""

    def plain(cell: Cell) -> bool:
        return (cell.dtype, cell.layout) == ("f64", "row")

    panels = canvas.subplots(1, 2)
    for row, axes in zip((1, 2), panels, strict=True):
        own = [each for each in run.results if each.cell.row == row and plain(each.cell)]
        own.sort(key=lambda each: (each.cell.features, each.cell.rows))
        largest = list({each.cell.features: each for each in own}.values())
        size = max((each.cell.bytes for each in largest), default=0)
        draw_throughput(axes, largest, f"{size / 2**20:,.0f} MiB of data")
    legend = max((axes.get_legend_handles_labels() for axes in panels), key=lambda x: len(x[0]))
    canvas.legend(*legend, loc="outside lower center", ncols=5)
    canvas.suptitle(f"One loss and gradient, row-major doubles ({run})")


def write_charts(run: Run, folder: Path) -> None:
    with library("matplotlib").rc_context(STYLE):
        for name, draw in (("ratios", draw_ratios), ("gradient", draw_gradients)):
            canvas = library("matplotlib.figure").Figure(figsize=(9, 4.8), layout="constrained")
            draw(canvas, run)
            canvas.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})
