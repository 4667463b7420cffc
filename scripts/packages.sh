#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing from the given groups. On another system
# it names them and leaves the finding to CMake.
set -eu

packages_of() {
  case $1 in
    program)
      echo ninja-build libxsimd-dev libtbb-dev libcli11-dev libfmt-dev \
        nlohmann-json3-dev libfast-float-dev libmuparser-dev libarchive-dev libutf8proc-dev \
        zlib1g-dev
      ;;
    test) echo libgtest-dev libopenmpi-dev openmpi-bin libeigen3-dev gnuplot-nox python3 ;;
    bench) echo libbenchmark-dev libeigen3-dev libopenblas-dev libceres-dev ;;
    clang) echo clang-22 libclang-rt-22-dev ;;
    lint) echo clang-format-22 clang-tidy-22 shellcheck g++-aarch64-linux-gnu ;;
    matrix) echo qemu-user g++-aarch64-linux-gnu ;;
    consumers) echo git pkg-config dpkg-dev file ;;
    *)
      echo "packages.sh: there is no group called $1" >&2
      exit 2
      ;;
  esac
}

wanted=$(for group in "$@"; do packages_of "$group"; done)

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This needs your system's equivalents of these Debian packages:"
  echo "$wanted" | sed 's/^/  /'
  exit 0
fi

missing=
for package in $wanted; do
  # Every build of gnuplot will do, and they replace one another.
  if [ "$package" = gnuplot-nox ] && command -v gnuplot >/dev/null; then
    continue
  fi
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing the missing packages:$missing"
sudo=
if [ "$(id -u)" != 0 ]; then
  sudo=sudo
  command -v sudo >/dev/null || {
    echo "There is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
  }
fi
# A broken third-party source fails the update, but need not fail the install.
$sudo apt-get update -qq || true
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
