# No version is asked of xsimd: its package file rejects every other major release.
find_package(xsimd REQUIRED)
find_package(TBB REQUIRED)

add_library(isograd STATIC)
add_library(isograd::isograd ALIAS isograd)
isograd_compile_options(isograd)
target_include_directories(isograd PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(isograd PRIVATE TBB::tbb)
isograd_public_archive(isograd)

foreach(layer IN ITEMS reference kernels runtime data derivative optimize regression)
  add_subdirectory(${layer})
endforeach()

if(ISOGRAD_BUILD_IO OR ISOGRAD_BUILD_PROGRAM OR ISOGRAD_BUILD_BENCHMARKS)
  add_subdirectory(io)
endif()
if(ISOGRAD_BUILD_PROGRAM OR ISOGRAD_BUILD_BENCHMARKS)
  add_subdirectory(measure)
endif()
if(ISOGRAD_BUILD_PROGRAM)
  add_subdirectory(cli)
endif()
if(ISOGRAD_BUILD_MPI)
  add_subdirectory(mpi)
endif()

if(ISOGRAD_SANITIZE)
  # Instrumented, the tests' inner loops take minutes to run at -O0, and the kernels take minutes to
  # compile at -O3 or with a message for each check. A failed check in them is a trap, and object
  # sizes are left to the address sanitizer.
  foreach(isa IN ITEMS avx2 avx512 neon)
    if(TARGET isograd_${isa} AND isa IN_LIST ISOGRAD_UNSANITIZED)
      target_compile_options(isograd_${isa} PRIVATE -O1 -fno-sanitize=all)
    elseif(TARGET isograd_${isa})
      target_compile_options(isograd_${isa} PRIVATE -O1 -fno-unroll-loops
        -fsanitize-undefined-trap-on-error -fno-sanitize=object-size -fno-sanitize-address-use-after-scope
        $<$<CXX_COMPILER_ID:Clang>:-fsanitize-address-outline-instrumentation>)
    endif()
  endforeach()
  set_source_files_properties(reference/reference.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()

isograd_precompile_headers(isograd)
# Each of these files would spend longer on <filesystem>, <chrono> and fmt than on its own code.
foreach(target IN ITEMS isograd_io isograd_measure isograd_cli isograd_mpi_program)
  if(ISOGRAD_QUICK_BUILD AND TARGET ${target})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
