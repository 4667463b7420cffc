# Baselines, hardware limits and timing, for the program and the benchmarks. Not installed.
add_library(isograd_measure STATIC
  digest.cpp limits.cpp loss_trace.cpp machine.cpp textbook.cpp timing.cpp workload.cpp)
isograd_compile_options(isograd_measure)
target_link_libraries(isograd_measure PUBLIC isograd::isograd)
set_source_files_properties(machine.cpp PROPERTIES COMPILE_DEFINITIONS
  "ISOGRAD_VERSION=\"${PROJECT_VERSION}\";ISOGRAD_BUILD_TYPE=\"$<CONFIG>\"")

set(isas baseline)
if(TARGET isograd_avx2)
  list(APPEND isas avx2 avx512)
  get_directory_property(avx2_flags DIRECTORY ../kernels DEFINITION avx2_flags)
  get_directory_property(avx512_flags DIRECTORY ../kernels DEFINITION avx512_flags)
endif()

foreach(isa IN LISTS isas)
  add_library(isograd_loops_${isa} OBJECT loops.cpp)
  isograd_compile_options(isograd_loops_${isa})
  target_compile_definitions(isograd_loops_${isa} PRIVATE ISOGRAD_LOOPS=${isa}_loops)
  # A fair baseline gets all that -O3 gives, including what the arithmetic contract forbids.
  target_compile_options(isograd_loops_${isa} PRIVATE
    ${${isa}_flags} -O3 -ffp-contract=fast -ftree-slp-vectorize)
  target_sources(isograd_measure PRIVATE $<TARGET_OBJECTS:isograd_loops_${isa}>)
endforeach()
