#!/bin/bash
# Checks the golden bit patterns under other compilers, flags, libraries and processors.
#
#   matrix.sh            every case
#   matrix.sh CASE...    some of them; `quick` stands for those that CI runs
set -euo pipefail
cd "$(dirname "$0")/.."

all=(gcc gcc-debug clang clang-debug fast-math current no-avx no-avx-debug avx2 aarch64)
quick=(no-avx avx2)
matrix=$PWD/build/matrix

# The test programs that hold golden results.
mapfile -t layers < <(grep -rlE '^TEST.*Golden' tests | cut -d/ -f2 | sort -u)

# build DIRECTORY CMAKE_ARGUMENTS...
build() {
  tree=$1
  cmake --preset core -B "$tree" -DISOGRAD_WARNINGS_AS_ERRORS=ON "${@:2}" >/dev/null
  cmake --build "$tree" --target "${layers[@]/%/_tests}"
}

# The main build serves if it has tests.
build_gcc() {
  tree=build
  if grep -qs '^ISOGRAD_BUILD_TESTS:BOOL=ON' build/CMakeCache.txt &&
    grep -qs '^CMAKE_BUILD_TYPE:STRING=Release' build/CMakeCache.txt &&
    grep -qs 'CMAKE_CXX_COMPILER_ID "GNU"' build/CMakeFiles/*/CMakeCXXCompiler.cmake; then
    cmake --build build --target "${layers[@]/%/_tests}"
  else
    build "$matrix/gcc" -DCMAKE_CXX_COMPILER=g++
  fi
}

build_gcc_debug() {
  build "$matrix/gcc-debug" -DCMAKE_CXX_COMPILER=g++ -DCMAKE_BUILD_TYPE=Debug
}

# golden [EMULATOR...]
golden() {
  for layer in "${layers[@]}"; do
    "$@" "$tree/tests/$layer/${layer}_tests" --gtest_brief=1 --gtest_filter='*Golden*'
  done
}

# Unpacks Debian's arm64 packages with an apt state of their own, so the system gains no architecture.
unpack_arm64() {
  [ ! -e "$1/unpacked" ] || return 0
  mkdir -p "$1/apt/lists/partial"
  touch "$1/apt/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State="$1/apt" -o Dir::State::status="$1/apt/status" -o Dir::Cache="$1/apt"
    -o APT::Sandbox::User="$(id -un)")
  # Some of the machine's sources may have no arm64; the download fails if that matters.
  "${apt[@]}" update || true
  (cd "$1/apt" && "${apt[@]}" download libtbb-dev libtbb12 libtbbmalloc2 libtbbbind-2-5 \
    libgtest-dev libgmock-dev libxsimd-dev)
  for package in "$1"/apt/*.deb; do
    dpkg-deb --extract "$package" "$1"
  done
  touch "$1/unpacked"
}

run_case() {
  case $1 in
    gcc)
      build_gcc
      golden
      ;;
    gcc-debug)
      build_gcc_debug
      golden
      ;;
    clang)
      build "$matrix/clang" -DCMAKE_CXX_COMPILER=clang++-22
      golden
      ;;
    clang-debug)
      build "$matrix/clang-debug" -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Debug
      golden
      ;;
    fast-math)
      build "$matrix/fast-math" -DCMAKE_CXX_FLAGS="-ffast-math -march=native -flto"
      golden
      ;;
    current)
      scripts/conda.sh "$matrix/conda" xsimd tbb-devel
      build "$matrix/current" -DCMAKE_PREFIX_PATH="$matrix/conda"
      golden
      ;;
    no-avx)
      build_gcc
      golden qemu-x86_64 -cpu qemu64
      ;;
    no-avx-debug)
      build_gcc_debug
      golden qemu-x86_64 -cpu qemu64
      ;;
    avx2)
      build_gcc
      golden qemu-x86_64 -cpu Nehalem,+xsave,+avx,+avx2,+fma
      ;;
    aarch64)
      unpack_arm64 "$matrix/arm64"
      build "$matrix/aarch64" --toolchain "$PWD/cmake/aarch64.cmake" \
        -DCMAKE_FIND_ROOT_PATH="$matrix/arm64"
      local qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
      golden "${qemu[@]}"
      "${qemu[@]}" "$tree/tests/kernels/kernels_tests" --gtest_brief=1
      ;;
    *)
      echo "matrix.sh: the cases are ${all[*]}, and quick" >&2
      exit 2
      ;;
  esac
  # Objects that share code would give the right bits here, and crash on some other processor.
  ctest --test-dir "$tree" --tests-regex SharesNoCode --output-on-failure --no-tests=error
}

case ${1:-all} in
  all) set -- "${all[@]}" ;;
  quick) set -- "${quick[@]}" ;;
esac
for name in "$@"; do
  echo "== $name"
  run_case "$name"
done
echo "The same bits in every case: $*"
