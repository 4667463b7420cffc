# Cross-compiles for 64-bit Arm with Clang and Debian's cross libraries, and runs what it builds
# under qemu-user. CMAKE_FIND_ROOT_PATH names a directory of unpacked arm64 packages; see
# scripts/matrix.sh.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
