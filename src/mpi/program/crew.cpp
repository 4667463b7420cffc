#include "mpi/program/crew.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include "mpi/group.hpp"

namespace isograd::mpi {
namespace {

constexpr int wake_tag = 1;

}  // namespace

Crew::Crew(Ranks all, std::size_t size) : all_(std::move(all)), size_(size) {
  all_.group().meet(size);
  MPI_Comm first = MPI_COMM_NULL;
  check(MPI_Comm_split(all_.group().communicator(), all_.rank() < size ? 0 : MPI_UNDEFINED, 0,
                       &first));
  if (first != MPI_COMM_NULL) {
    members_.emplace(first);
    check(MPI_Comm_free(&first));
  }
}

void Crew::run(runtime::FunctionRef<void(const Ranks&)> work) const {
  all_.group().meet(size_);
  if (!members_) {
    sleep();
    return;
  }
  try {
    members_->group().together([&] { work(*members_); });
  } catch (...) {
    wake_others();
    throw;
  }
  wake_others();
}

void Crew::sleep() const {
  MPI_Comm all = all_.group().communicator();
  for (int called = 0; called == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    check(MPI_Iprobe(0, wake_tag, all, &called, MPI_STATUS_IGNORE));
  }
  check(MPI_Recv(nullptr, 0, MPI_BYTE, 0, wake_tag, all, MPI_STATUS_IGNORE));
}

void Crew::wake_others() const {
  for (std::size_t rank = size_; all_.rank() == 0 && rank < all_.size(); ++rank) {
    check(MPI_Send(nullptr, 0, MPI_BYTE, static_cast<int>(rank), wake_tag,
                   all_.group().communicator()));
  }
}

}  // namespace isograd::mpi
