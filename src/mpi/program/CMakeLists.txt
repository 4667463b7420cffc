add_executable(isograd_mpi_program
  abort_job.cpp
  crew.cpp
  heat.cpp
  main.cpp
  scale.cpp
  shared_schema.cpp
  spread_rows.cpp)
isograd_compile_options(isograd_mpi_program)
target_link_libraries(isograd_mpi_program PRIVATE isograd_cli isograd::mpi)
set_target_properties(isograd_mpi_program PROPERTIES
  OUTPUT_NAME isograd-mpi
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
