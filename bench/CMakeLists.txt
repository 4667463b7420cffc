set(ISOGRAD_PEERS "" CACHE PATH "A conda environment that holds peers; see compare.sh")

find_package(OpenMP QUIET)
find_package(Eigen3 QUIET NO_MODULE)
find_package(benchmark QUIET)
find_library(ISOGRAD_OPENBLAS NAMES libopenblas.so.0 openblas)
if(ISOGRAD_PEERS)
  find_package(Ceres QUIET)
endif()

add_library(bench_ours OBJECT ours.cpp)
isograd_compile_options(bench_ours)
target_link_libraries(bench_ours PUBLIC isograd_measure isograd::io)

# Everything that compare.sh loads.
add_custom_target(bench_modules)

add_library(bench_shim MODULE EXCLUDE_FROM_ALL shim.cpp)
isograd_compile_options(bench_shim)
target_link_libraries(bench_shim PRIVATE bench_ours)
target_link_options(bench_shim PRIVATE LINKER:-Bsymbolic-functions)
add_dependencies(bench_modules bench_shim)

# A peer is built as its users would build it, free of isograd's arithmetic rules. Each is a shared
# library with hidden symbols, so that code for one instruction set never stands in for another's.
function(add_peer name)
  add_library(${name} SHARED EXCLUDE_FROM_ALL ${ARGN})
  target_compile_features(${name} PRIVATE cxx_std_23)
  target_compile_definitions(${name} PRIVATE NDEBUG)
  target_compile_options(${name} PRIVATE -O3)
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  add_dependencies(bench_modules ${name})
endfunction()

set(native_flags -march=native)
set(avx2_flags -mavx2 -mfma)
set(tunings native)
if(ISOGRAD_PEERS AND TARGET isograd_avx2)
  list(APPEND tunings avx2)
endif()

foreach(tuning IN LISTS tunings)
  add_peer(blas_${tuning} peers/blas.cpp)
  target_compile_options(blas_${tuning} PRIVATE ${${tuning}_flags} -fopenmp-simd)
  target_link_libraries(blas_${tuning} PRIVATE ${CMAKE_DL_LIBS})
  if(TARGET Eigen3::Eigen)
    add_peer(eigen_${tuning} peers/eigen.cpp)
    target_compile_options(eigen_${tuning} PRIVATE ${${tuning}_flags})
    target_link_libraries(eigen_${tuning} PRIVATE Eigen3::Eigen
                          $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  endif()
endforeach()

if(TARGET Ceres::ceres)
  # No -march: Eigen's alignment must match that of the installed library.
  add_peer(ceres_peer peers/ceres.cpp)
  target_link_libraries(ceres_peer PRIVATE Ceres::ceres)
endif()

if(ISOGRAD_PEERS AND EXISTS ${ISOGRAD_PEERS}/include/ensmallen.hpp)
  add_peer(ensmallen_peer peers/ensmallen.cpp)
  target_compile_options(ensmallen_peer PRIVATE ${native_flags})
  target_compile_definitions(ensmallen_peer PRIVATE
    ARMA_NO_DEBUG ARMA_DONT_USE_WRAPPER ENS_DISABLE_TYPE_CHECKS)
  target_include_directories(ensmallen_peer SYSTEM PRIVATE ${ISOGRAD_PEERS}/include)
  target_link_libraries(ensmallen_peer PRIVATE ${ISOGRAD_PEERS}/lib/libopenblas.so.0)
endif()

if(TARGET benchmark::benchmark)
  add_executable(isograd_bench benchmarks.cpp)
  isograd_compile_options(isograd_bench)
  target_link_libraries(isograd_bench PRIVATE bench_ours benchmark::benchmark)
  set_target_properties(isograd_bench PROPERTIES
    OUTPUT_NAME isograd-bench
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(TARGET eigen_native)
    target_link_libraries(isograd_bench PRIVATE eigen_native)
    target_compile_definitions(isograd_bench PRIVATE ISOGRAD_EIGEN)
  endif()
  if(ISOGRAD_OPENBLAS)
    target_link_libraries(isograd_bench PRIVATE blas_native)
    target_compile_definitions(isograd_bench PRIVATE ISOGRAD_OPENBLAS="${ISOGRAD_OPENBLAS}")
  endif()
else()
  message(STATUS "Google Benchmark was not found, so there is no isograd-bench")
endif()
