add_library(isograd_mpi STATIC
  collectives.cpp
  cores.cpp
  distributed_data.cpp
  group.cpp
  partition.cpp
  ranks.cpp
  shared_options.cpp
  shared_tree.cpp)
add_library(isograd::mpi ALIAS isograd_mpi)
isograd_compile_options(isograd_mpi)
target_link_libraries(isograd_mpi PUBLIC isograd::isograd MPI::MPI_CXX)
set_target_properties(isograd_mpi PROPERTIES EXPORT_NAME mpi)
isograd_public_archive(isograd_mpi)

if(ISOGRAD_BUILD_PROGRAM)
  add_subdirectory(program)
endif()
