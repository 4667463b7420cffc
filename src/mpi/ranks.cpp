#include <algorithm>

#include <isograd/mpi.hpp>

#include "mpi/cores.hpp"
#include "mpi/group.hpp"
#include "mpi/partition.hpp"

namespace isograd::mpi {

Ranks::Ranks(MPI_Comm communicator) : group_(std::make_shared<Group>(communicator)) {}

std::size_t Ranks::rank() const {
  return group_->rank();
}

std::size_t Ranks::size() const {
  return group_->size();
}

RowRange Ranks::share(std::size_t rows) const {
  return even_share(rows, rank(), size());
}

std::size_t Ranks::threads() const {
  std::size_t cores = 0;
  group_->together([&] { cores = whole_cores(*group_); });
  return std::max<std::size_t>(cores, 1);
}

void Ranks::together(const std::function<void()>& work) const {
  group_->together(work);
}

}  // namespace isograd::mpi
