#pragma once

#include <cstddef>
#include <vector>

#include "data/row_order.hpp"
#include "data/source.hpp"
#include "runtime/tree.hpp"

// A pass takes rows from a source, through a leaf kernel, up the reduction tree.
namespace isograd::data {

// Each feature, then each target, then the weight, is read as (value − centre)·scale. Both are
// empty for the columns as they are.
struct Frame {
  std::vector<double> centre;
  std::vector<double> scale;

  bool empty() const { return centre.empty(); }

  void apply_to(kernels::Rows& rows) const {
    rows.centre = empty() ? nullptr : centre.data();
    rows.scale = empty() ? nullptr : scale.data();
  }
};

inline constinit const Frame as_given;

// The rows of a pass: those of `rows` or, with an order, the ones at those positions of it.
struct Selection {
  RowSet rows;
  const RowOrder* order = nullptr;

  static Selection all(const Source& source) { return {{0, source.shape().rows}}; }

  Selection part(std::size_t first, std::size_t count) const {
    return {{rows.first + first, count, rows.index != nullptr ? rows.index + first : nullptr,
             rows.ahead + rows.count - first - count},
            order};
  }
};

struct Pass {
  const Engine& engine;
  const Source& source;
  const Frame& frame;
  Selection selection;
};

struct LeafKernel {
  runtime::Reduction reduction;
  // How many times longer than reading it the kernel takes over a row, roughly.
  std::size_t effort;
  runtime::FunctionRef<std::size_t(const kernels::Rows&)> scratch_bytes;
  // Fills `partial` for one leaf, whose first row is at `position` of the selection's rows.
  runtime::FunctionRef<void(const kernels::Rows& leaf, std::size_t position, double* partial,
                            void* scratch)>
      run;
};

// How processes that each hold some leaves of a source share a pass.
class Distribution {
 public:
  // Reduces a part of the selection that this process holds.
  using ReduceHere = runtime::FunctionRef<void(const Selection& part, double* result)>;

  virtual ~Distribution() = default;

  // Gives every process the root of the tree over the whole selection.
  virtual void reduce(const Engine& engine, const Selection& selection,
                      const runtime::Reduction& reduction, ReduceHere here,
                      double* result) const = 0;
};

// What a leaf costs, in the units of runtime::worth_threads.
std::size_t leaf_cost(std::size_t row_bytes, std::size_t effort, bool in_place);

// The reduction that adds `width` doubles.
runtime::Reduction sum_of(const Engine& engine, std::size_t width);

// The root of the tree over the selection, which is not empty.
void reduce_leaves(const Pass& pass, const LeafKernel& kernel, double* result);

// Visits every leaf that this process holds, in parallel, for kernels that write a value for each
// row.
void for_each_leaf(const Pass& pass, std::size_t effort,
                   runtime::FunctionRef<std::size_t(const kernels::Rows&)> scratch_bytes,
                   runtime::FunctionRef<void(const kernels::Rows&, std::size_t, void*)> visit);

}  // namespace isograd::data
