#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/pass.hpp"
#include "mpi/group.hpp"
#include "mpi/partition.hpp"

namespace isograd::mpi {

// The one reduction tree, over leaves that lie on several ranks. Each node is computed by the rank
// that owns its first leaf, which is sent the right-hand child when another rank owns that. For
// consecutive rows, a rank thus sends and receives at most one node on each level.
class SharedTree final : public data::Distribution {
 public:
  SharedTree(Group& group, const Partition& partition) : group_(group), partition_(partition) {}

  void reduce(const Engine& engine, const data::Selection& selection,
              const runtime::Reduction& reduction, ReduceHere here, double* result) const override;

 private:
  class Leaves;

  // A subtree over `size` leaves from `first` on, or as many of those as there are.
  struct Node {
    std::size_t first;
    std::size_t size;
    double* value;
  };

  std::uint64_t find_own_nodes(const Leaves& leaves) const;
  void add_nodes(std::size_t first, std::size_t end, std::size_t all_leaves) const;
  void climb(const Leaves& leaves, std::size_t size, const runtime::Reduction& reduction,
             double* received) const;

  Group& group_;
  const Partition& partition_;
  // This rank's nodes, from left to right. Kept between passes only to save allocating it.
  mutable std::vector<Node> nodes_;
};

}  // namespace isograd::mpi
