#include "data/pass.hpp"

#include <algorithm>

#include "kernels/contract.hpp"
#include "kernels/lookahead.hpp"
#include "runtime/isa.hpp"
#include "runtime/scratch.hpp"

namespace isograd::data {
namespace {

using contract::leaf_rows;

void push_rows(const Pass& pass, const RowSet& wanted, std::size_t position,
               const LeafKernel& kernel, runtime::Tree& tree) {
  const auto push_fetched = [&](void* buffer) {
    kernels::Rows rows = pass.source.fetch(pass.engine, wanted, buffer);
    pass.frame.apply_to(rows);
    const runtime::Scratch scratch(kernel.scratch_bytes(rows));
    const kernels::Rows all = rows;
    for (std::size_t first = 0; first < all.count; first += leaf_rows) {
      kernels::narrow_to(rows, all, first, std::min(leaf_rows, all.count - first));
      kernel.run(rows, position + first, tree.next(), scratch.as<void>());
      tree.push();
    }
  };
  if (const std::size_t bytes = pass.source.fetch_bytes(wanted.count); bytes != 0) {
    push_fetched(runtime::Scratch(bytes).as<void>());
  } else {
    push_fetched(nullptr);
  }
}

void push_ordered(const Pass& pass, const Selection& piece, const LeafKernel& kernel,
                  runtime::Tree& tree) {
  const RowSet& positions = piece.rows;
  const std::size_t block = piece.order->block_rows();
  if (positions.first % block + positions.count <= block) {
    std::uint64_t first = 0;
    piece.order->fill(pass.engine, positions.first, 1, &first);
    const std::size_t rest = block - positions.first % block - positions.count;
    push_rows(pass, {first, positions.count, nullptr, std::min(rest, positions.ahead)},
              positions.first, kernel, tree);
    return;
  }
  const std::size_t ahead = std::min(positions.ahead, leaf_rows);
  const runtime::Scratch index((positions.count + ahead) * sizeof(std::uint64_t));
  piece.order->fill(pass.engine, positions.first, positions.count + ahead,
                    index.as<std::uint64_t>());
  push_rows(pass, {0, positions.count, index.as<std::uint64_t>(), ahead}, positions.first, kernel,
            tree);
}

void reduce_here(const Pass& pass, const Selection& selection, const LeafKernel& kernel,
                 double* result) {
  const std::size_t rows = selection.rows.count;
  const auto push_leaves = [&](std::size_t first_leaf, std::size_t leaves, runtime::Tree& tree) {
    std::size_t piece_rows = pass.source.fetch_leaves() * leaf_rows;
    if (selection.order != nullptr && selection.order->block_rows() >= leaf_rows) {
      piece_rows = std::min(piece_rows, selection.order->block_rows());
    }
    const std::size_t end = std::min(rows, (first_leaf + leaves) * leaf_rows);
    for (std::size_t first = first_leaf * leaf_rows; first < end; first += piece_rows) {
      const Selection piece = selection.part(first, std::min(piece_rows, end - first));
      if (piece.order != nullptr) {
        push_ordered(pass, piece, kernel, tree);
      } else {
        push_rows(pass, piece.rows, piece.rows.first, kernel, tree);
      }
    }
  };
  if (rows <= leaf_rows) {
    runtime::Tree tree(kernel.reduction, result, nullptr);
    push_leaves(0, 1, tree);
    return;
  }
  const bool in_place = pass.source.fetch_bytes(1) == 0 && selection.rows.index == nullptr;
  runtime::reduce(pass.engine, (rows + leaf_rows - 1) / leaf_rows,
                  leaf_cost(pass.source.row_bytes(), kernel.effort, in_place), kernel.reduction,
                  push_leaves, result);
}

}  // namespace

std::size_t leaf_cost(std::size_t row_bytes, std::size_t effort, bool in_place) {
  // Rows that must be made, read or sought cost several times more than rows that lie in order.
  return leaf_rows * (row_bytes + 4) * (effort + (in_place ? 0 : 4));
}

runtime::Reduction sum_of(const Engine& engine, std::size_t width) {
  return {width, runtime::kernels_of(engine).add};
}

void reduce_leaves(const Pass& pass, const LeafKernel& kernel, double* result) {
  const auto here = [&](const Selection& part, double* partial) {
    reduce_here(pass, part, kernel, partial);
  };
  if (const Distribution* distribution = pass.source.distribution()) {
    distribution->reduce(pass.engine, pass.selection, kernel.reduction, here, result);
  } else {
    here(pass.selection, result);
  }
}

void for_each_leaf(const Pass& pass, std::size_t effort,
                   runtime::FunctionRef<std::size_t(const kernels::Rows&)> scratch_bytes,
                   runtime::FunctionRef<void(const kernels::Rows&, std::size_t, void*)> visit) {
  const auto run = [&](const kernels::Rows& leaf, std::size_t position, double* partial,
                       void* scratch) {
    visit(leaf, position, scratch);
    *partial = 0;
  };
  double nothing = 0;
  reduce_leaves(pass, {sum_of(pass.engine, 1), effort, scratch_bytes, run}, &nothing);
}

}  // namespace isograd::data
