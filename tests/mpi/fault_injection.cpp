// Preloaded into a rank of isograd-mpi, so that its broadcasts fail inside MPI.

#include <mpi.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int MPI_Bcast(void* data, int count, MPI_Datatype type, int /*root*/, MPI_Comm communicator) {
  int rank_count = 0;
  MPI_Comm_size(communicator, &rank_count);
  const int invalid_root = rank_count;
  return PMPI_Bcast(data, count, type, invalid_root, communicator);
}
