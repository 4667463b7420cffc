#include "mpi/shared_tree.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include <isograd/error.hpp>

#include "runtime/scratch.hpp"

namespace isograd::mpi {
namespace {

using contract::leaf_rows;

std::span<std::byte> bytes_of(double* values, const runtime::Reduction& reduction) {
  return std::as_writable_bytes(std::span(values, reduction.width));
}

}  // namespace

// The leaves of a selection, numbered from 0, and the stored leaves that they are.
class SharedTree::Leaves {
 public:
  Leaves(const Engine& engine, const data::Selection& selection, const Partition& partition)
      : engine_(engine),
        partition_(partition),
        order_(selection.order),
        offset_(selection.rows.first / leaf_rows),
        count_(leaves_in(selection.rows.count)) {
    if (selection.rows.index != nullptr || selection.rows.first % leaf_rows != 0 ||
        (order_ != nullptr && order_->block_rows() % leaf_rows != 0)) {
      throw ArgumentError(
          "ranks share whole leaves of 256 rows and cannot pick single rows; leave out the chosen "
          "rows, or give the others a weight of zero");
    }
  }

  std::size_t count() const { return count_; }

  std::size_t stored(std::size_t leaf) const {
    std::uint64_t row = (offset_ + leaf) * leaf_rows;
    if (order_ != nullptr) {
      order_->fill(engine_, row, 1, &row);
    }
    return row / leaf_rows;
  }

  // Stored leaves are consecutive from `leaf` up to here.
  std::size_t run_end(std::size_t leaf) const {
    if (order_ == nullptr) {
      return count_;
    }
    const std::size_t block = order_->block_rows() / leaf_rows;
    return std::min(count_, leaf + block - (offset_ + leaf) % block);
  }

  std::size_t owner(std::size_t leaf) const { return partition_.owner(stored(leaf)); }

 private:
  const Engine& engine_;
  const Partition& partition_;
  const data::RowOrder* order_;
  std::size_t offset_;
  std::size_t count_;
};

// The fewest subtrees that cover these leaves.
void SharedTree::add_nodes(std::size_t first, std::size_t end, std::size_t all_leaves) const {
  while (first < end) {
    std::size_t size = end == all_leaves ? std::bit_ceil(end - first) : std::bit_floor(end - first);
    if (first != 0) {
      size = std::min(size, std::size_t{1} << std::countr_zero(first));
    }
    nodes_.push_back({first, size, nullptr});
    first += size;
  }
}

// Returns a digest of the selection, which all ranks must agree on.
std::uint64_t SharedTree::find_own_nodes(const Leaves& leaves) const {
  const std::size_t rank = group_.rank();
  const std::size_t own_first = partition_.first_leaf(rank);
  const std::size_t own_end = partition_.end_leaf(rank);
  // A straddling leaf lies apart from the others in memory, so it is a node of its own.
  const std::size_t apart = own_end - (partition_.straddling_leaf(rank).count != 0 ? 1 : 0);
  std::uint64_t digest = leaves.count();
  nodes_.clear();
  for (std::size_t first = 0; first < leaves.count(); first = leaves.run_end(first)) {
    const std::size_t start = leaves.stored(first);
    const std::size_t end = start + leaves.run_end(first) - first;
    const auto in_run = [&](std::size_t leaf) {
      return first + std::clamp(leaf, start, end) - start;
    };
    add_nodes(in_run(own_first), in_run(apart), leaves.count());
    add_nodes(in_run(apart), in_run(own_end), leaves.count());
    digest = data::hash(digest, start);
  }
  return digest;
}

// Merges the nodes of `size` leaves in pairs. All ranks go up the levels and along each from left
// to right, so messages are received in the order in which they were sent.
void SharedTree::climb(const Leaves& leaves, std::size_t size, const runtime::Reduction& reduction,
                       double* received) const {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const Node node = nodes_[index];
    const std::size_t sibling = node.first ^ size;
    if (sibling < node.first) {
      group_.start_send(bytes_of(node.value, reduction), leaves.owner(sibling));
      continue;
    }
    nodes_[kept++] = node;
    if (node.size > size || sibling >= leaves.count()) {
      continue;
    }
    if (index + 1 < nodes_.size() && nodes_[index + 1].first == sibling) {
      reduction.merge(node.value, nodes_[++index].value, reduction.width);
    } else {
      group_.receive(bytes_of(received, reduction), leaves.owner(sibling));
      reduction.merge(node.value, received, reduction.width);
    }
  }
  nodes_.resize(kept);
}

void SharedTree::reduce(const Engine& engine, const data::Selection& selection,
                        const runtime::Reduction& reduction, ReduceHere here,
                        double* result) const {
  const Leaves leaves(engine, selection, partition_);
  const std::uint64_t digest = find_own_nodes(leaves);
  const runtime::Scratch values(nodes_.size() * reduction.width * sizeof(double));
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    Node& node = nodes_[index];
    node.value = values.as<double>() + index * reduction.width;
    const std::size_t first = node.first * leaf_rows;
    here(selection.part(first, std::min(node.size * leaf_rows, selection.rows.count - first)),
         node.value);
  }
  group_.prepare_sends(nodes_.size(), reduction.width * sizeof(double));

  group_.meet(data::hash(digest, reduction.width));
  for (std::size_t size = 1; size < leaves.count(); size *= 2) {
    climb(leaves, size, reduction, result);
  }
  group_.finish_sends();
  if (!nodes_.empty()) {
    std::copy_n(nodes_.front().value, reduction.width, result);
  }
  group_.broadcast(bytes_of(result, reduction), leaves.owner(0));
}

}  // namespace isograd::mpi
