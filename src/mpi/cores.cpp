#include "mpi/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <vector>

#include <isograd/engine.hpp>

#include "runtime/resource_limits.hpp"

namespace isograd::mpi {
namespace {

// 1 for each core that this process may run on.
std::vector<int> bound_cores() {
  constexpr std::size_t sets = 8;
  std::vector<cpu_set_t> mask(sets);
  sched_getaffinity(0, sets * sizeof(cpu_set_t), mask.data());
  std::vector<int> cores(sets * CPU_SETSIZE);
  for (std::size_t core = 0; core < cores.size(); ++core) {
    cores[core] = CPU_ISSET_S(core, sets * sizeof(cpu_set_t), mask.data()) ? 1 : 0;
  }
  return cores;
}

}  // namespace

std::size_t whole_cores(Group& group) {
  const std::vector<int> bound = bound_cores();
  std::vector<int> claims(bound.size());
  int node_rank_count = 1;
  group.on_node([&](MPI_Comm node) {
    check(MPI_Comm_size(node, &node_rank_count));
    check(MPI_Allreduce(bound.data(), claims.data(), static_cast<int>(bound.size()), MPI_INT,
                        MPI_SUM, node));
  });
  // Enough that three thirds make a whole.
  double cores = 1e-6;
  for (std::size_t core = 0; core < bound.size(); ++core) {
    cores += bound[core] != 0 ? 1.0 / claims[core] : 0;
  }
  return std::min<std::uint64_t>({static_cast<std::size_t>(cores), available_cores(),
                                  runtime::get_cpu_quota() / node_rank_count});
}

}  // namespace isograd::mpi
