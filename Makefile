# A front for the CMake presets that first installs any missing packages; see docs/building.md.

PREFIX ?= /usr/local
# More arguments for `cmake --preset`, and for the benchmarks or the comparison.
CMAKE_ARGS ?=
ARGS ?=

export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell getconf _NPROCESSORS_ONLN)
export CTEST_PARALLEL_LEVEL ?= $(CMAKE_BUILD_PARALLEL_LEVEL)

.PHONY: program run test sanitize bench compare lint matrix install package clean
.NOTPARALLEL:

program:
	@scripts/packages.sh program
	cmake --preset program --log-level=WARNING $(CMAKE_ARGS)
	cmake --build --preset program

run: program
	build/isograd fit data/line30.csv
	build/isograd verify synthetic:rows=2e6,features=32

test:
	@scripts/packages.sh program test
	cmake --preset test --log-level=WARNING $(CMAKE_ARGS)
	cmake --build --preset test
	ctest --preset test

sanitize:
	@scripts/packages.sh program test clang
	cmake --preset sanitize --log-level=WARNING $(CMAKE_ARGS)
	cmake --build --preset sanitize
	ctest --preset sanitize

bench:
	@scripts/packages.sh program bench
	cmake --preset bench --log-level=WARNING $(CMAKE_ARGS)
	cmake --build --preset bench
	build/isograd-bench $(ARGS)

compare:
	@scripts/packages.sh program bench
	bench/compare.sh $(ARGS)

lint:
	@scripts/packages.sh program test bench clang lint
	scripts/lint.sh

matrix:
	@scripts/packages.sh program test clang matrix
	scripts/matrix.sh $(ARGS)

install: program
	cmake --install build --prefix "$(PREFIX)"

package: program
	cd build && cpack

clean:
	rm -rf build
