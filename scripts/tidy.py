"""Runs clang-tidy on every C++ source: tidy.py BUILD_DIRECTORY [FILE ...].

clang-tidy spends most of its time parsing headers, so files with the same flags are joined
and checked as one. A file whose private names clash with another's goes into a later batch.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"
DIRECTORIES = ("src", "tests", "bench", "examples")
# For the projects of their own under tests/, which the main build does not know.
OTHER_FLAGS = ("-std=c++23", f"-I{ROOT}/include", f"-I{ROOT}/src")
OTHER_PROJECTS = (ROOT / "tests/consumer", ROOT / "tests/fuzz")
# Compiled only for another processor.
NEON = ROOT / "src/kernels/neon.cpp"
NEON_FLAGS = ("-std=c++23", f"-I{ROOT}/src", "--target=aarch64-linux-gnu")


@dataclass
class Batch:
    flags: tuple[str, ...]
    files: list[Path]


def batches_of(build: Path) -> list[Batch]:
    groups: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        words = shlex.split(entry["command"])
        flags = tuple(word for word in words[1 : words.index("-o")] if not word.startswith("-O"))
        # The library's files may hold code for each instruction set; a peer's is always the same.
        if file.is_relative_to(ROOT / "src") or not any(file in group for group in groups.values()):
            groups[flags].append(file)
    for project in OTHER_PROJECTS:
        groups[OTHER_FLAGS] += sorted(project.glob("*.cpp"))
    if not any(NEON in files for files in groups.values()):
        groups[NEON_FLAGS].append(NEON)
    return [Batch(flags, files) for flags, files in groups.items() if files]


def problems(batch: Batch) -> str:
    """What clang-tidy says if it fails on the batch's joined text."""
    lines = [
        (f"{file}:{number}", line)
        for file in batch.files
        for number, line in enumerate(file.read_text().splitlines(keepends=True), 1)
    ]
    quoted = [f"-iquote{folder}" for folder in {file.parent for file in batch.files}]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(line for _, line in lines)
        joined.flush()
        command = [TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", joined.name, "--"]
        # Warnings are the builds' to report; here one file's names would shadow another's.
        command += [*batch.flags, *quoted, "-w", "-ferror-limit=0"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    output = f"{result.stdout}{result.stderr}{TIDY} failed\n"
    place = re.compile(re.escape(joined.name) + r":(\d+)")
    return place.sub(lambda match: lines[int(match[1]) - 1][0], output)


def findings(batch: Batch) -> str:
    """The batch's problems, after splitting it into parts that compile."""
    report = problems(batch)
    blamed = set(re.findall(r"^(.+?):\d+:\d+: .*\[clang-diagnostic-error\]$", report, re.MULTILINE))
    if not blamed or len(batch.files) == 1:
        return report
    later = [file for file in batch.files[1:] if str(file) in blamed]
    later = later or batch.files[len(batch.files) // 2 :]
    first = [file for file in batch.files if file not in later]
    return findings(Batch(batch.flags, first)) + findings(Batch(batch.flags, later))


def main(build: str, *chosen: str) -> int:
    batches = batches_of(Path(build))
    wanted = {Path(file).resolve() for file in chosen} or {
        file for directory in DIRECTORIES for file in (ROOT / directory).rglob("*.cpp")
    }
    unknown = wanted - {file for batch in batches for file in batch.files}
    for file in sorted(unknown):
        print(f"{file}: no target compiles this, so it cannot be checked")
    batches = [Batch(batch.flags, [f for f in batch.files if f in wanted]) for batch in batches]
    batches = sorted((batch for batch in batches if batch.files), key=lambda b: -len(b.files))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = False
        for report in pool.map(findings, batches):
            print(report, end="", flush=True)
            failed = failed or bool(report)
    print(f"clang-tidy: {len(wanted - unknown)} files")
    return 1 if failed or unknown else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
