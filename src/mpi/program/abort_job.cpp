#include "mpi/program/abort_job.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <thread>

#include "cli/command.hpp"

// Return codes are ignored here: the job ends either way. MPI_COMM_WORLD carries no other messages.
namespace isograd::mpi {
namespace {

using namespace std::chrono_literals;

constexpr int failure_tag = 0;
constexpr int no_rank = std::numeric_limits<int>::max();

void announce_failure(int own_rank) {
  int rank_count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  for (int rank = 0; rank < rank_count; ++rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank != own_rank && MPI_Isend(nullptr, 0, MPI_BYTE, rank, failure_tag, MPI_COMM_WORLD,
                                      &request) == MPI_SUCCESS) {
      MPI_Request_free(&request);
    }
  }
}

// The lowest rank whose announcement arrives within `poll_count` polls of 10 ms, or no_rank.
int receive_announcements(int poll_count) {
  int lowest_rank = no_rank;
  while (poll_count > 0) {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, failure_tag, MPI_COMM_WORLD, &arrived, &status);
    if (arrived != 0 && MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, failure_tag,
                                 MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS) {
      lowest_rank = std::min(lowest_rank, status.MPI_SOURCE);
    } else {
      std::this_thread::sleep_for(10ms);
      --poll_count;
    }
  }
  return lowest_rank;
}

// The first rank to fail reports. Of those that fail together, the lowest does.
bool elect_reporter(int own_rank) {
  if (receive_announcements(10) != no_rank) {
    return false;
  }
  announce_failure(own_rank);
  return own_rank < receive_announcements(100);
}

}  // namespace

void abort_job(const cli::Console& console, const std::string& message) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!elect_reporter(rank)) {
    // The reporter's MPI_Abort normally ends this rank long before the timeout.
    std::this_thread::sleep_for(30s);
  }
  console.error(fmt::format("rank {}: {}", rank, message));
  MPI_Abort(MPI_COMM_WORLD, cli::exit_error);
  std::_Exit(cli::exit_error);
}

}  // namespace isograd::mpi
