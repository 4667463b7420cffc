#!/bin/bash
# Uses isograd from outside the checkout in each of the ways that docs/building.md describes. Run
# `make test` first. Arguments go to CMake for the build that has isograd as a subproject;
# `quick` leaves that build out.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/packages.sh" consumers
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/tests/consumer" "$root/examples" "$root/data/line30.csv" .
# shellcheck disable=SC2016
sed -n '/^```cpp/,/^```$/{/^```/!p}' "$root/README.md" >consumer/arrays.cpp
reckless="-ffast-math -march=native -flto"

fail() {
  echo "consumers: $*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >log 2>&1 || { cat log && fail "failed: $*"; }
}

# expect WORDS COMMAND...
expect() {
  quietly "${@:2}"
  grep -qF -- "$1" log || { cat log && fail "'$1' is not in the output of ${*:2}"; }
}

# build SOURCE DIRECTORY CMAKE_ARGUMENTS...
build() {
  quietly cmake -G Ninja -S "$1" -B "$2" "${@:3}"
  quietly cmake --build "$2" --parallel "$(nproc)"
}

expect_line() {
  expect "y = 1.99 x + 1.05" "$1"
}

expect_same_bits() {
  expect_line "$1/arrays"
  for program in bits bits_shared; do
    "$1/$program" | diff reference.txt - || fail "$1/$program has other bits"
  done
}

# The least-squares slope of line30.csv.
slope=2.194

echo "find_package, from a prefix that was moved"
quietly cmake --install "$root/build" --prefix "$work/first"
mv first prefix
if grep -rIlF -e "$root" -e "$work" prefix; then
  fail "these installed files name the checkout or the prefix"
fi
build examples build-examples -DCMAKE_PREFIX_PATH="$work/prefix"
expect_line build-examples/arrays
[ -x build-examples/mpi ] || fail "the component mpi was not found"

echo "pkg-config"
export PKG_CONFIG_PATH
PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name isograd.pc)")
# shellcheck disable=SC2046
{
  c++ -std=c++23 consumer/arrays.cpp $(pkg-config --cflags --libs isograd) -o arrays
  c++ -std=c++23 consumer/table.cpp $(pkg-config --cflags --libs isograd-io) -o table
  c++ -std=c++23 consumer/{main,bits}.cpp $(pkg-config --cflags --libs isograd) -o bits
}
expect_line ./arrays
expect $slope ./table line30.csv
gzip --keep line30.csv
expect $slope ./table line30.csv.gz
expect "row 2" ./bits
mv log reference.txt
# Each instruction set prints the same lines as the first, which is the reference.
lines=$(grep -nm1 "row 2" reference.txt | cut -d: -f1)
[ "$(sort -u reference.txt)" = "$(head -n "$lines" reference.txt | sort -u)" ] ||
  fail "an instruction set differs from the reference"

echo "An installed copy under -O3 $reckless, in a program and a shared object"
build consumer build-installed -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_CXX_FLAGS="-O3 $reckless"
expect $slope build-installed/table line30.csv
expect $slope build-installed/table line30.csv.gz
expect_same_bits build-installed

echo "The archive and the Debian package"
quietly cpack --config "$root/build/CPackConfig.cmake" -B packages
mkdir archive
tar -xf packages/*.tar.gz -C archive --strip-components=1
dpkg-deb --extract packages/*.deb deb
for dependency in libtbb12 libarchive13 libarchive-dev libutf8proc-dev zlib1g-dev; do
  expect $dependency dpkg-deb --field packages/*.deb Depends
done
# The packages must run with the distribution's libstdc++ and libgcc, not only with the compiler's.
# Installing a compiler may redirect the link libstdc++.so.6, so link to the packaged file itself.
system_libraries=$work/system-libraries
mkdir "$system_libraries"
quietly dpkg --listfiles {libstdc++6,libgcc-s1}:"$(dpkg --print-architecture)"
ln -s "$(grep -E '/libstdc\+\+\.so\.6\.[0-9.]+$' log)" "$system_libraries/libstdc++.so.6"
ln -s "$(grep '/libgcc_s\.so\.1$' log)" "$system_libraries"
with_system_libraries=(env LD_LIBRARY_PATH="$system_libraries")
for prefix in archive deb/usr; do
  for program in "$prefix"/bin/*; do
    quietly "${with_system_libraries[@]}" ldd -r "$program"
    ! grep -E "not found|undefined symbol" log || fail "$program needs more than the system has"
    ! grep -E "libstdc|libgcc_s" log | grep -vF "=> $system_libraries/" ||
      fail "the RPATH of $program leads to the compiler's libraries"
    # Otherwise an exception from oneTBB would bypass the program's terminate handler.
    expect __cxa_throw nm --dynamic "$program"
  done
  expect $slope "${with_system_libraries[@]}" $prefix/bin/isograd fit line30.csv.gz --json
  build examples build-$prefix -DCMAKE_PREFIX_PATH="$work/$prefix" \
    -DCMAKE_DISABLE_FIND_PACKAGE_{MPI,Eigen3}=ON
  expect_line build-$prefix/arrays
done
if [ "${1:-}" = quick ]; then
  echo "Every consumer of an installed copy works."
  exit 0
fi

# Without optimisation nothing is inlined, so the most functions are shared with the user's code.
echo "FetchContent, under -O0 $reckless"
git init -q --bare --initial-branch=main isograd.git
snapshot=(git -C "$root" --git-dir="$work/isograd.git" --work-tree=.)
"${snapshot[@]}" add --all
"${snapshot[@]}" -c user.name=isograd -c user.email= commit -q --no-gpg-sign -m "The working tree"
absent=()
for package in fmt CLI11 FastFloat nlohmann_json muparser Iconv LibArchive utf8proc ZLIB GTest \
  benchmark MPI Eigen3; do
  absent+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON")
done
build consumer build-fetched -DREPOSITORY="file://$work/isograd.git" "${absent[@]}" \
  -DCMAKE_CXX_FLAGS="$reckless" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
expect_same_bits build-fetched
built=$(find build-fetched/_deps/isograd-build -type f \( -name '*.a' -o -perm -u+x \) -printf '%f')
[ "$built" = libisograd.a ] || fail "the subproject built $built"
flags=$(grep '"command".*consumer/arrays.cpp' build-fetched/compile_commands.json |
  grep -oE ' -[^ ]+' | grep -vE '^ -(std=.*|I.*/isograd-src/include|o|c)$' | tr -d '\n')
[ "$flags" = " $reckless" ] || fail "the user's file was compiled with$flags"

echo "Every consumer works."
