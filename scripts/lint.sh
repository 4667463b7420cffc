#!/bin/bash
# Checks the format and runs the linters on all C++, Python and shell in the tree.
set -euo pipefail
cd "$(dirname "$0")/.."

find include src tests bench examples -name '*.[ch]pp' -print0 |
  xargs -0 clang-format-22 --dry-run --Werror
shellcheck .ci/run scripts/*.sh bench/*.sh

tools=$PWD/build/tools
scripts/conda.sh "$tools" python=3.11 'ruff=0.16' 'mypy=2.3' numpy ensmallen
"$tools/bin/ruff" format --check --quiet bench scripts
"$tools/bin/ruff" check --quiet bench scripts
"$tools/bin/mypy" bench scripts

cmake --preset lint -DISOGRAD_PEERS="$tools" >/dev/null
"$tools/bin/python" scripts/tidy.py build/lint
