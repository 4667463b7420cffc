#include <gtest/gtest.h>

#include <algorithm>

#include "mpi/ranks.hpp"

isograd::test::Traffic isograd::test::traffic;

namespace {

using isograd::test::traffic;

void count_message(std::size_t& total, int count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  const std::size_t bytes = static_cast<std::size_t>(count) * size;
  total += bytes;
  traffic.largest_message = std::max(traffic.largest_message, bytes);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  count_message(traffic.sent, count, type);
  return PMPI_Isend(data, count, type, to, tag, ranks, request);
}

int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm ranks,
             MPI_Status* status) {
  count_message(traffic.received, count, type);
  return PMPI_Recv(data, count, type, from, tag, ranks, status);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int from, MPI_Comm ranks) {
  count_message(traffic.collective, count, type);
  return PMPI_Bcast(data, count, type, from, ranks);
}

int MPI_Allreduce(const void* own, void* all, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks) {
  count_message(traffic.collective, count, type);
  return PMPI_Allreduce(own, all, count, type, operation, ranks);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const isograd::ThreadAllowance allowance(3);
  if (isograd::mpi::Ranks(MPI_COMM_WORLD).rank() != 0) {
    GTEST_FLAG_SET(brief, true);
  }
  testing::InitGoogleTest(&argc, argv);
  const int code = RUN_ALL_TESTS();
  MPI_Finalize();
  return code;
}
