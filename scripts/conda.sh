#!/bin/sh
# conda.sh DIRECTORY PACKAGE...: makes an environment of conda-forge's packages, unless it is there.
set -eu

prefix=$1
shift
if [ "$(cat "$prefix/packages" 2>/dev/null)" = "$*" ]; then
  exit 0
fi
conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "Installing $* from conda-forge needs micromamba, mamba or conda on the PATH." >&2
  exit 1
}
echo "Installing from conda-forge into $prefix: $*"
"$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
echo "$*" >"$prefix/packages"
