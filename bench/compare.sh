#!/bin/sh
# Times isograd beside its peers: installs them under the build tree, builds the C++ contestants and
# writes a report. Options go to the harness; see --help.
#
#   ISOGRAD_BUILD  the build tree, by default build/compare
#   ISOGRAD_PEERS  the conda environment, by default peers in the build tree
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
build=$(realpath -m "${ISOGRAD_BUILD:-$root/build/compare}")
peers=$(realpath -m "${ISOGRAD_PEERS:-$build/peers}")

say() {
  echo "compare: $*" >&2
}

install_from_conda_forge() {
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    say "the peers from conda-forge need micromamba, mamba or conda, and none is on the PATH"
    return
  }
  say "installing the peers from conda-forge into $peers"
  set -- --yes --quiet --prefix "$peers" --override-channels --channel conda-forge
  "$conda" create "$@" python=3.12 numpy scipy scikit-learn matplotlib-base \
    'libblas=*=*openblas' 'libopenblas=*=*pthreads*' >&2
  # Not every platform has these.
  for package in 'jax jaxlib=*=cpu*' polars ensmallen mkl scikit-learn-intelex; do
    # shellcheck disable=SC2086
    (set -f && "$conda" install "$@" $package >&2) || say "$package could not be installed"
  done
  touch "$peers/installed"
}

"$root/scripts/packages.sh" program bench >&2
# An environment that the user names is theirs, and is taken as it is.
if [ ! -e "$peers/installed" ] && { [ -z "${ISOGRAD_PEERS:-}" ] || [ ! -e "$peers" ]; }; then
  install_from_conda_forge
fi

python=$peers/bin/python
[ -x "$python" ] || python=python3
"$python" -c 'import sys, numpy; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || {
  say "the harness needs Python 3.11 or later with NumPy; installing micromamba provides both"
  exit 2
}

cmake -S "$root" -B "$build" -DCMAKE_BUILD_TYPE=Release -DISOGRAD_BUILD_BENCHMARKS=ON \
  -DISOGRAD_PEERS="$peers" >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target bench_modules isograd_program >&2
PYTHONPATH=$root/bench exec "$python" -m compare --build "$build" "$@"
