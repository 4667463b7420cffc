#include "regression/scoring.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include <isograd/error.hpp>

#include "data/views.hpp"
#include "kernels/workspace.hpp"
#include "regression/basis.hpp"
#include "regression/checks.hpp"
#include "regression/sums.hpp"

namespace isograd {
namespace regression {
namespace {

// A model as a point over the terms of some rows.
class BoundModel {
 public:
  // With `widen`, float rows are turned to double even when they are their own terms.
  BoundModel(const data::Source& rows, const Model& model, bool widen)
      : rows_(rows), expansion_(expansion_of(model, rows.shape().features)) {
    const std::size_t features = rows.shape().features;
    if (model.degree > 1 || (widen && rows.is_float())) {
      terms_.emplace(rows, model.degree, model.degree > 1 ? &expansion_ : nullptr);
    }
    point_.resize(features * model.degree + 1);
    flatten(expansion_.parameters, features * model.degree, point_.data());
  }

  BoundModel(const BoundModel&) = delete;
  BoundModel& operator=(const BoundModel&) = delete;

  const data::Source& source() const { return terms_ ? *terms_ : rows_; }
  const std::vector<double>& point() const { return point_; }

 private:
  const data::Source& rows_;
  Expansion expansion_;
  std::optional<data::TermSource> terms_;
  std::vector<double> point_;
};

}  // namespace

double squaring_unit(double size) {
  return size == 0 || std::abs(std::ilogb(size)) < 300
             ? 1
             : std::ldexp(1.0, std::min(1022, -std::ilogb(size)));
}

double model_mse(const Engine& engine, const data::Source& rows, const Model& model,
                 std::size_t target, double unit) {
  const BoundModel bound(rows, model, true);
  const data::Source& terms = bound.source();
  const std::size_t columns = terms.shape().columns();
  std::vector<double> point = bound.point();
  data::Frame frame;
  if (unit != 1) {
    frame = {std::vector<double>(columns, 0), std::vector<double>(columns, 1)};
    frame.scale[terms.shape().features + target] = unit;
    std::ranges::transform(point, point.begin(), [&](double value) { return value * unit; });
  }
  std::vector<double> sums(sums_width(terms));
  target_sums({engine, terms, frame, data::Selection::all(terms)}, point.data(), target,
              sums.data());
  const double* after = &sums[terms.shape().features];
  return Mean(Loss::mse, after[kernels::weight_sum]).loss(after[kernels::squares_sum]);
}

Score model_score(const Engine& engine, const data::Source& rows, const Model& model,
                  std::size_t target, double deviation) {
  const double unit = squaring_unit(deviation);
  const double mse = model_mse(engine, rows, model, target, unit);
  return {mse / unit / unit, explained_share(mse, deviation * unit)};
}

ColumnStatistics describe_targets(const Input& input) {
  const data::TargetSource targets(input.source);
  return describe(input.with(targets));
}

}  // namespace regression

void predict(const Engine& engine, const Data& data, const Model& model,
             std::span<double> predictions) {
  data::with_source(data, [&](const data::Source& rows) {
    if (predictions.size() != rows.shape().rows) {
      throw ArgumentError("there is room for " + std::to_string(predictions.size()) +
                          " predictions, but the data has " + std::to_string(rows.shape().rows) +
                          " rows");
    }
    const regression::BoundModel bound(rows, model, false);
    const data::Pass pass{engine, bound.source(), data::as_given, data::Selection::all(rows)};
    const auto kernel = pass.source.kernels(engine).predict;
    if (!predictions.empty()) {
      data::for_each_leaf(
          pass, 2,
          [](const kernels::Rows& leaf) { return kernels::moments_bytes(leaf, leaf.x.columns); },
          [&](const kernels::Rows& leaf, std::size_t position, void* scratch) {
            kernel(leaf, bound.point().data(), &predictions[position], scratch);
          });
    }
  });
}

void predict(const Engine& engine, const Data& data, const Parameters& parameters,
             std::span<double> predictions) {
  predict(engine, data, Model{parameters.weights, parameters.intercept}, predictions);
}

Score score(const Engine& engine, const Data& data, const Model& model) {
  Score result;
  data::with_source(data, [&](const data::Source& rows) {
    regression::require_rows(rows.shape().rows);
    regression::require_one_target(rows.shape());
    const data::MaskedSource masked(engine, rows);
    const auto statistics = regression::describe_targets({engine, masked.get_rows(), rows, {}});
    result = regression::model_score(engine, masked.get_rows(), model, 0, statistics.deviation[0]);
  });
  return result;
}

std::optional<double> r_squared(const Engine& engine, const Data& data,
                                const Parameters& parameters) {
  return score(engine, data, Model{parameters.weights, parameters.intercept}).r_squared;
}

}  // namespace isograd
