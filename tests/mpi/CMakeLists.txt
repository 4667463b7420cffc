# Real ranks, on this machine alone: data goes through shared memory, and start-up over loopback.
set(mpirun ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe --bind-to none
  --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none
  --mca oob_tcp_if_include lo --mca plm_rsh_agent false --mca mpi_yield_when_idle 1
  --mca odls_base_sigkill_timeout 0)

add_executable(mpi_tests bits_test.cpp failure_test.cpp main.cpp)
isograd_compile_options(mpi_tests)
target_compile_options(mpi_tests PRIVATE -O0)
target_include_directories(mpi_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mpi_tests PRIVATE isograd::mpi GTest::gtest)

foreach(ranks IN ITEMS 1 2 3 5)
  add_test(NAME Mpi.LibraryOn${ranks}Ranks COMMAND ${mpirun} -n ${ranks} $<TARGET_FILE:mpi_tests>)
  # Open MPI never frees some of its memory.
  set_tests_properties(Mpi.LibraryOn${ranks}Ranks PROPERTIES
    TIMEOUT 300
    ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
endforeach()

if(TARGET isograd_mpi_program)
  add_library(mpi_fault_injection MODULE fault_injection.cpp)
  isograd_compile_options(mpi_fault_injection)
  target_link_libraries(mpi_fault_injection PRIVATE MPI::MPI_CXX)

  isograd_add_tests(mpi_program program_test.cpp ../cli/run.cpp)
  find_package(nlohmann_json REQUIRED)
  target_link_libraries(mpi_program_tests PRIVATE isograd_cli nlohmann_json::nlohmann_json)
  list(JOIN mpirun "\", \"" mpirun_words)
  target_compile_definitions(mpi_program_tests PRIVATE
    ISOGRAD_MPIRUN="${mpirun_words}"
    ISOGRAD_MPI_FAULT_INJECTION="$<TARGET_FILE:mpi_fault_injection>"
    ISOGRAD_MPI_PROGRAM="$<TARGET_FILE:isograd_mpi_program>"
    ISOGRAD_PROGRAM="$<TARGET_FILE:isograd_program>")
  add_dependencies(mpi_program_tests isograd_mpi_program isograd_program mpi_fault_injection)
endif()
