"""The command line. Run it through compare.sh, which installs and builds what it needs."""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from .cells import KIB, LAYOUTS, ROWS, TYPES, Plan
from .charts import write_charts
from .native import Shim
from .race import UnavailableError
from .report import Run, markdown, write_csv
from .worker import environment, measure


def among(choices: Sequence[object]) -> Callable[[str], list[object]]:
    by_name = {str(choice): choice for choice in choices}

    def read(text: str) -> list[object]:
        if not set(text.split(",")) <= by_name.keys():
            raise argparse.ArgumentTypeError(f"expected some of {','.join(by_name)}")
        return [by_name[word] for word in text.split(",")]

    return read


def counts(text: str) -> list[int]:
    values = [int(word) for word in text.split(",")]
    if min(values) < 1:
        raise argparse.ArgumentTypeError("expected whole numbers from 1 up")
    return values


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("compare.sh", description="Time isograd beside its peers.")
    add = parser.add_argument
    add(
        "--quick", action="store_true", help="fewer shapes, on one instruction set and thread count"
    )
    add("--rows", type=among(ROWS), default=[], help="rows of the table of targets, such as 1,2,7")
    add("--features", type=counts, default=[], help="feature counts")
    add("--random", type=int, default=0, metavar="N", help="draw N fresh feature counts a row")
    add("--seed", type=int, default=random.randrange(10**6), help="repeat those draws")
    add("--types", type=among(list(TYPES)), default=[], help="f64,f32")
    add("--layouts", type=among(LAYOUTS), default=[], help="row,column")
    add("--batches", type=counts, default=[], help="batch sizes, for row 8")
    add("--kib", type=counts, default=[], help="sizes of the data, for rows 1 and 2")
    add("--shrink", type=float, default=1, metavar="N", help="make large data N times smaller")
    add("--isa", type=among(["avx2", "avx512", "neon"]), default=[], help="instruction sets")
    add("--threads", type=among(range(1, len(os.sched_getaffinity(0)) + 1)), default=[])
    add("--peers", type=lambda text: text.split(","), default=[], help="such as eigen,jax or none")
    add("--build", type=Path, required=True, help="the build tree; compare.sh supplies it")
    add("--output", type=Path, help="the folder for the report; by default BUILD/report")
    return parser.parse_args()


def main() -> int:
    options = parse()
    build, shim = options.build.resolve(), Shim(options.build.resolve())
    output = options.output or build / "report"
    output.mkdir(parents=True, exist_ok=True)
    plan = Plan(
        mode="quick" if options.quick else "full",
        rows=options.rows,
        features=options.features,
        types=options.types,
        layouts=options.layouts,
        batches=options.batches,
        sizes=[size * KIB for size in options.kib],
        shrink=options.shrink,
        random_shapes=options.random,
        seed=options.seed,
        peers=options.peers,
    )
    if options.random:
        print(f"Random shapes from --seed {options.seed}", file=sys.stderr)
    fastest, cores = shim.fastest_isa(), len(os.sched_getaffinity(0))
    isas, thread_counts = options.isa or [fastest], options.threads or [cores]
    stages = [(isa, threads, plan) for isa in isas for threads in thread_counts]
    if not (options.quick or options.rows or options.isa or options.threads):
        brief = replace(plan, mode="brief")
        stages += [("avx2", cores, brief)] * (fastest == "avx512")
        stages += [(fastest, 1, brief)] * (cores > 1)

    runs: list[Run] = []
    for isa, threads, stage in stages:
        # Libraries read their settings as they load, so each stage has a process of its own.
        spawn = multiprocessing.get_context("spawn")
        with (
            environment(threads, held_to_avx2=isa == "avx2" != fastest),
            tempfile.TemporaryDirectory(dir=build) as scratch,
            ProcessPoolExecutor(1, spawn) as pool,
        ):
            runs.append(pool.submit(measure, stage, isa, threads, build, Path(scratch)).result())

    text = markdown(runs, shim.machine(), whole=not options.rows)
    print(text)
    (output / "targets.md").write_text(text)
    write_csv(runs, output / "cells.csv")
    try:
        write_charts(runs[0], output)
    except UnavailableError:
        print("No charts: Matplotlib is not installed", file=sys.stderr)
    print(f"The report is in {output}", file=sys.stderr)
    return 0 if all(result.sound() for run in runs for result in run.results) else 1


if __name__ == "__main__":
    sys.exit(main())
