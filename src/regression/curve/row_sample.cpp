#include "regression/curve/row_sample.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "data/inspect.hpp"
#include "data/leaf_values.hpp"
#include "kernels/contract.hpp"

namespace isograd::regression::curve {
namespace {

using contract::leaf_rows;

// One row from each of up to `max_row_count` equal strata, in ascending order.
std::vector<std::size_t> choose_rows(std::size_t row_count) {
  const std::size_t strata = std::min(row_count, RowSample::max_row_count);
  std::vector<std::size_t> rows;
  for (std::size_t stratum = 0; stratum < strata; ++stratum) {
    const std::size_t first = stratum * row_count / strata;
    const std::size_t end = (stratum + 1) * row_count / strata;
    rows.push_back(first + data::hash(0, stratum) % (end - first));
  }
  return rows;
}

// Up to `max_row_count` random rows of positive weight, in ascending order: those of least hash.
std::vector<std::size_t> choose_weighted_rows(const Input& input) {
  constexpr std::size_t width = RowSample::max_row_count;
  static constexpr double no_row = -1;
  static constexpr auto get_key = [](double row) {
    return row == no_row ? UINT64_MAX : data::hash(0, static_cast<std::uint64_t>(row));
  };
  const auto merge = [](double* into, const double* from, std::size_t) {
    std::array<double, 2 * width> merged{};
    std::ranges::merge(std::span(into, width), std::span(from, width), merged.begin(), {}, get_key,
                       get_key);
    std::copy_n(merged.begin(), width, into);
  };
  const auto list_rows = [&](const kernels::Rows& leaf, std::size_t position, double* rows) {
    const data::LeafValues values(input.source, leaf);
    std::fill_n(rows, width, no_row);
    for (std::size_t row = 0; row < leaf.count; ++row) {
      rows[row] = values.get_weight(row) > 0 ? static_cast<double>(position + row) : no_row;
    }
    std::ranges::sort(std::span(rows, leaf.count), {}, get_key);
  };
  std::vector<double> rows(width);
  data::scan_leaves(input.engine, input.source, data::Selection::all(input.source), {width, merge},
                    list_rows, rows.data());
  std::erase(rows, no_row);
  std::ranges::sort(rows);
  return {rows.begin(), rows.end()};
}

// The rows in row-major order. Ranks own whole leaves, so each leaf is read by a pass of its own.
std::vector<double> gather_rows(const Input& input, std::span<const std::size_t> rows) {
  const data::TermSource doubles(input.source, 1, nullptr);
  const Shape& shape = doubles.shape();
  std::vector<double> table(rows.size() * shape.columns());
  for (double* output = table.data(); !rows.empty();) {
    const std::size_t first = rows.front() / leaf_rows * leaf_rows;
    const auto in_leaf =
        rows.first(std::ranges::lower_bound(rows, first + leaf_rows) - rows.begin());
    const auto copy_rows = [&](const kernels::Rows& leaf, std::size_t, double* values, void*) {
      for (const std::size_t row : in_leaf) {
        for (const auto& [matrix, column_count] : {std::pair{leaf.x, shape.features},
                                                   {leaf.y, 1},
                                                   {leaf.weights, shape.weighted ? 1 : 0}}) {
          for (std::size_t column = 0; column < column_count; ++column) {
            *values++ = static_cast<const double*>(
                matrix.data)[leaf.first + row - first + column * matrix.column_stride];
          }
        }
      }
    };
    const std::size_t width = in_leaf.size() * shape.columns();
    data::reduce_leaves(
        {input.engine, doubles, data::as_given, {{first, std::min(leaf_rows, shape.rows - first)}}},
        {data::sum_of(input.engine, width), 1, [](const kernels::Rows&) { return std::size_t{0}; },
         copy_rows},
        output);
    output += width;
    rows = rows.subspan(in_leaf.size());
  }
  return table;
}

DatasetView<double> make_view(const Shape& shape, const double* values) {
  const auto get_columns = [&](std::size_t first, std::size_t count) {
    return MatrixView<double>::column_major(values + first * shape.rows, shape.rows, count);
  };
  return {get_columns(0, shape.features), get_columns(shape.features, 1),
          shape.weighted ? get_columns(shape.features + 1, 1) : MatrixView<double>{}};
}

}  // namespace

std::unique_ptr<const RowSample> RowSample::draw(const Problem& problem) {
  Shape shape = problem.input().source.shape();
  const std::size_t width = shape.columns();
  const Input& input = problem.input();
  const std::vector<double> table = gather_rows(
      input, input.masked_row_count == 0 ? choose_rows(shape.rows) : choose_weighted_rows(input));
  std::vector<const double*> rows;
  for (const double* row = table.data(); row != table.data() + table.size(); row += width) {
    rows.push_back(row);
  }
  std::ranges::sort(rows, {}, [](const double* row) { return std::pair{row[0], row}; });
  std::vector<double> values;
  values.reserve(rows.size() * width);
  for (std::size_t column = 0; column < width; ++column) {
    for (const double* row : rows) {
      values.push_back(row[column]);
    }
  }
  shape.rows = rows.size();
  return std::make_unique<const RowSample>(problem, shape, std::move(values));
}

RowSample::RowSample(const Problem& problem, const Shape& shape, std::vector<double> values)
    : values_(std::move(values)),
      source_(make_view(shape, values_.data())),
      problem_({problem.input().engine, source_, source_, {}}, problem.curve(), problem.size(),
               {problem.lower(), problem.upper()}) {
  problem_.skip_jacobian_validation();
}

std::vector<double> RowSample::predict(const Point& point, const double* features) const {
  const std::size_t row_count = get_row_count();
  std::vector<double> predictions(row_count);
  for (std::size_t first = 0; first < row_count; first += leaf_rows) {
    const std::size_t count = std::min(leaf_rows, row_count - first);
    problem_.curve().predict({count, get_feature_count(), features + first, row_count}, point,
                             std::span(predictions).subspan(first, count));
  }
  return predictions;
}

double RowSample::compute_oscillation(const Point& point) const {
  constexpr std::size_t points_per_interval = 6;
  if (get_feature_count() != 1) {
    return 1;
  }
  const std::size_t row_count = get_row_count();
  const std::vector<double> at_rows = predict(point);
  std::vector<double> previous = at_rows;
  std::vector<double> features(row_count, values_[row_count - 1]);
  double variation = 0;
  for (std::size_t node = 0; node < points_per_interval; ++node) {
    for (std::size_t row = 0; row + 1 < row_count; ++row) {
      // Jittered, so that no frequency is in phase with the points.
      const double jitter = static_cast<double>(data::hash(node, row) >> 11) * 0x1p-53;
      const double fraction = (static_cast<double>(node) + jitter) / points_per_interval;
      features[row] = values_[row] + fraction * (values_[row + 1] - values_[row]);
    }
    std::vector<double> current = predict(point, features.data());
    for (std::size_t row = 0; row + 1 < row_count; ++row) {
      variation += std::abs(current[row] - previous[row]);
    }
    previous = std::move(current);
  }
  double row_variation = 0;
  for (std::size_t row = 0; row + 1 < row_count; ++row) {
    variation += std::abs(at_rows[row + 1] - previous[row]);
    row_variation += std::abs(at_rows[row + 1] - at_rows[row]);
  }
  return variation > row_variation ? variation / row_variation : 1;
}

// The predictions change direction at a row beside a pole. In the intervals that end at such a row,
// bisection follows the largest deviation from the mean prediction, to see if it has a bound.
std::optional<double> RowSample::find_pole(const Point& point) const {
  constexpr int bisection_count = 40;
  constexpr double unbounded_ratio = 1e6;
  if (get_feature_count() != 1) {
    return std::nullopt;
  }
  std::vector<std::pair<double, double>> graph;
  double mean = 0;
  double max_magnitude = 0;
  for (std::size_t row = 0; const double prediction : predict(point)) {
    const double x = values_[row++];
    mean += prediction / static_cast<double>(get_row_count());
    max_magnitude = std::max(max_magnitude, std::abs(prediction));
    if (graph.empty() || x != graph.back().first) {
      graph.emplace_back(x, prediction);
    }
  }
  const auto is_turning_point = [&](std::size_t index) {
    if (index == 0 || index + 1 == graph.size()) {
      return false;
    }
    const auto [low, high] = std::minmax(graph[index - 1].second, graph[index + 1].second);
    return graph[index].second < low || graph[index].second > high;
  };
  const auto compute_deviation = [&](double x) {
    double prediction = 0;
    problem_.curve().predict({1, 1, &x, 1}, point, {&prediction, 1});
    return std::abs(prediction - mean);
  };
  for (std::size_t left = 0; left + 1 < graph.size(); ++left) {
    if (!is_turning_point(left) && !is_turning_point(left + 1)) {
      continue;
    }
    double x = std::midpoint(graph[left].first, graph[left + 1].first);
    double radius = x - graph[left].first;
    double deviation = compute_deviation(x);
    for (int bisection = 0; bisection < bisection_count; ++bisection) {
      radius /= 2;
      for (const double neighbor : {x - radius, x + radius}) {
        if (const double candidate = compute_deviation(neighbor); candidate > deviation) {
          x = neighbor;
          deviation = candidate;
        }
      }
    }
    if (deviation > unbounded_ratio * max_magnitude) {
      return x;
    }
  }
  return std::nullopt;
}

}  // namespace isograd::regression::curve
