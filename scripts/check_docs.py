#!/usr/bin/env python3
"""Runs the commands and the C++ that the manual shows: check_docs.py [PAGE ...].

It needs the build of `make test`. docs/building.md says which blocks are run, and how.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FENCE = re.compile(r"^( *)```(sh|cpp)( [^\n]*)?\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^ *#include.*$", re.MULTILINE)

# What a fragment of C++ may use without declaring it.
SURROUNDINGS = """
#include <cmath>
#include <cstdio>
#include <iostream>
#include <isograd/isograd.hpp>
int main() {
  const isograd::Engine engine;
  const auto stored_rows = isograd::Synthetic<double>({.rows = 1000, .features = 2}).store(engine);
  const isograd::DatasetView<double> data = stored_rows.view;
"""

# Any number of ranks, as any user, and on this machine alone.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",
}


@dataclass
class Block:
    page: Path
    line: int
    language: str
    mark: str
    text: str

    def code(self) -> str:
        return f'#line {self.line} "{self.page}"\n{self.text}'


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    return [
        Block(page, text.count("\n", 0, match.start(4)) + 1, match[2], match[3] or "", match[4])
        for match in FENCE.finditer(text)
    ]


def program_of(fragments: list[Block]) -> str:
    """One main() in which each fragment sees the names of those before it."""
    includes = [line for block in fragments for line in INCLUDE.findall(block.text)]
    body = ""
    for block in fragments:
        code = INCLUDE.sub("", block.code())
        body += f"if (false) {{\n{code}}}\n" if "no-run" in block.mark else f"{{\n{code}"
    closing = "}" * sum("no-run" not in block.mark for block in fragments)
    return "\n".join(includes) + SURROUNDINGS + body + closing + "}\n"


def compile_script(source: str, run: bool) -> str:
    mpi = "isograd/mpi.hpp" in source
    compiler = "mpicxx -DOMPI_SKIP_MPICXX" if mpi else "c++"
    modules = "isograd-mpi isograd-io" if mpi else "isograd-io"
    return (
        f"{compiler} -std=c++23 -x c++ - $(pkg-config --cflags --libs {modules} eigen3) -o example"
        f" <<'END_OF_SOURCE'\n{source}END_OF_SOURCE\n{'./example' if run else ''}"
    )


def scripts_of(page: Path) -> list[tuple[int, str]]:
    """Each check of the page, as its line and a shell script."""
    blocks = [block for block in blocks_of(page) if "sketch" not in block.mark]
    scripts = []
    fragments = []
    for block in blocks:
        run = "no-run" not in block.mark
        if block.language == "sh":
            scripts += [(block.line, block.text)] if run else []
        elif "int main(" in block.text:
            scripts.append((block.line, compile_script(block.code(), run)))
        else:
            fragments.append(block)
    if fragments:
        scripts.append((fragments[0].line, compile_script(program_of(fragments), True)))
    return scripts


def failures_of(page: Path, directory: Path, environment: dict[str, str]) -> int:
    shutil.copytree(ROOT / "data", directory / "data")
    shutil.copytree(ROOT / "examples", directory / "examples")
    (directory / "build").symlink_to(ROOT / "build")
    scripts = scripts_of(page)
    failures = 0
    for line, script in scripts:
        result = subprocess.run(
            ["timeout", "120", "bash", "-e", "-c", script],
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            failures += 1
            print(f"{page}:{line}: exit code {result.returncode}\n{result.stdout}{result.stderr}")
    print(f"{page.name}: {len(scripts) - failures} of {len(scripts)} checks pass")
    return failures


def main(*chosen: str) -> int:
    pages = [Path(page) for page in chosen] or sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    with tempfile.TemporaryDirectory() as work:
        prefix = Path(work, "prefix")
        install = ["cmake", "--install", str(ROOT / "build"), "--prefix", str(prefix)]
        subprocess.run(install, stdout=subprocess.DEVNULL, check=True)
        environment = {
            **os.environ,
            **OPEN_MPI,
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(next(prefix.rglob("isograd.pc")).parent),
        }
        failures = sum(failures_of(page, Path(work, page.name), environment) for page in pages)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
