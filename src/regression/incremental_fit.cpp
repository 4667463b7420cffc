#include <optional>
#include <utility>

#include <isograd/error.hpp>
#include <isograd/fit.hpp>

#include "regression/checks.hpp"
#include "regression/decimal_rounding.hpp"
#include "regression/exact_fit.hpp"
#include "regression/outliers.hpp"
#include "regression/running_moments.hpp"
#include "regression/settings.hpp"
#include "runtime/float_mode.hpp"

namespace isograd {

struct IncrementalFit::State {
  Engine engine;
  FitOptions options;
  // Absent until a row has weight.
  std::optional<regression::RunningMoments> running = {};
  regression::RunningOutlier outlier = {};
  Shape shape = {};
  std::size_t counted_rows = 0;
  bool any_float = false;

  void require_fit_for(const Shape& chunk) const {
    if (regression::resolve(options, chunk).driver != Driver::automatic ||
        options.validation != 0) {
      throw ArgumentError(
          "an incremental fit is exact and takes no descent options or validation; "
          "to descend chunk by chunk, give each fit the last one's model as its start");
    }
    if (chunk.features * options.degree + chunk.targets > regression::max_moment_columns) {
      throw ArgumentError("an incremental fit takes at most 2,048 terms and targets");
    }
    if (shape.rows != 0 && (chunk.features != shape.features || chunk.targets != shape.targets ||
                            chunk.weighted != shape.weighted)) {
      throw ArgumentError("a chunk has other columns than the first");
    }
  }

  void add_unmasked_rows(const regression::Input& input) {
    const regression::Summary summary = regression::checked_summary(input);
    regression::RunningOutlier next_outlier = outlier;
    next_outlier.add_chunk(input, summary, shape.rows);
    if (running) {
      running->add(input, summary);
    } else {
      running.emplace(input, summary, options.degree, options.intercept,
                      regression::best_terms(regression::Penalty::of(options).any()));
    }
    outlier = std::move(next_outlier);
  }

  void add(const data::Source& source) {
    const Shape& chunk = source.shape();
    require_fit_for(chunk);
    const data::MaskedSource masked(engine, source);
    const regression::Input input =
        regression::Input{engine, source, source, options.feature_names}.with_mask(masked);
    const std::size_t counted = input.count_unmasked_rows();
    if (counted != 0) {
      add_unmasked_rows(input);
    }
    shape = {shape.rows + chunk.rows, chunk.features, chunk.targets, chunk.weighted};
    counted_rows += counted;
    any_float = any_float || source.is_float();
  }
};

IncrementalFit::IncrementalFit(const Engine& engine, const FitOptions& options)
    : state_(std::make_unique<State>(State{engine, options})) {}

IncrementalFit::IncrementalFit(IncrementalFit&&) noexcept = default;
IncrementalFit& IncrementalFit::operator=(IncrementalFit&&) noexcept = default;
IncrementalFit::~IncrementalFit() = default;

void IncrementalFit::add(const Data& chunk) {
  data::with_source(chunk, [&](const data::Source& source) {
    if (source.shape().rows != 0) {
      state_->add(source);
    }
  });
}

FitResult IncrementalFit::result() const {
  const runtime::FloatMode mode;
  regression::require_rows(state_->counted_rows);
  const regression::RunningMoments& running = state_->running.value();
  const auto penalty = regression::Penalty::of(state_->options);
  regression::DirectSolution solution = regression::solve_exact(
      running.make_coordinates(), running.moments(), penalty, state_->any_float);
  state_->outlier.require_no_precision_loss(solution);
  solution = regression::merge_rounded_columns(std::move(solution), penalty, state_->any_float,
                                               state_->counted_rows);
  FitResult result = regression::report(solution, state_->options, state_->counted_rows);
  result.rows = state_->shape.rows;
  result.zero_weight_rows = result.rows - state_->counted_rows;
  result.settings.batch_size = result.rows;
  return result;
}

}  // namespace isograd
