#include "regression/statistics.hpp"

#include <algorithm>
#include <cmath>

#include <isograd/error.hpp>

#include "data/inspect.hpp"
#include "kernels/workspace.hpp"

namespace isograd::regression {
namespace {

void merge_summaries(double* into, const double* from, std::size_t width) {
  for (std::size_t at = 0; at < width; at += kernels::summary_per_column) {
    const std::size_t low = at + kernels::column_low;
    const std::size_t high = at + kernels::column_high;
    const std::size_t squares = at + kernels::column_squares;
    const bool is_row_norm = at + kernels::summary_per_column == width;
    into[low] = std::min(into[low], from[low]);
    into[high] = std::max(into[high], from[high]);
    into[at + kernels::column_sum] += from[at + kernels::column_sum];
    into[squares] =
        is_row_norm ? std::max(into[squares], from[squares]) : into[squares] + from[squares];
  }
}

bool every_column_varies(const Summary& summary) {
  for (std::size_t column = 0; column < summary.weight_column(); ++column) {
    if (!(summary.low(column) < summary.high(column))) {
      return false;
    }
  }
  return true;
}

}  // namespace

void Input::refuse_values() const {
  data::require_usable_values(engine, origin, feature_names);
  throw DataError("the values are too far apart in size for their squares to be summed");
}

Summary::Summary(const data::Pass& pass) {
  const Shape& shape = pass.source.shape();
  values_.resize((shape.features + shape.targets + 1) * kernels::summary_per_column);
  const auto summary = pass.source.kernels(pass.engine).summary;
  data::reduce_leaves(pass,
                      {{values_.size(), merge_summaries},
                       4,
                       [](const kernels::Rows& rows) { return kernels::slab_bytes(rows); },
                       [&](const kernels::Rows& leaf, std::size_t, double* partial, void* scratch) {
                         summary(leaf, partial, scratch);
                       }},
                      values_.data());
  for (double& value : values_) {
    value += 0.0;
  }
}

void Summary::operator+=(const Summary& other) {
  merge_summaries(values_.data(), other.values_.data(), values_.size());
}

bool Summary::finite() const {
  return std::all_of(values_.begin(), values_.end(),
                     [](double value) { return std::isfinite(value); });
}

Summary checked_summary(const Input& input) {
  Summary summary(input.pass(data::as_given));
  if (!summary.finite() || summary.low(summary.weight_column()) < 0) {
    data::require_usable_values(input.engine, input.origin, input.feature_names);
  }
  if (summary.total_weight() == 0) {
    throw DataError("every row has a weight of zero");
  }
  return summary;
}

double norm_of(double a, double b) {
  const double large = std::max(std::abs(a), std::abs(b));
  const double ratio = large == 0 ? 0 : std::min(std::abs(a), std::abs(b)) / large;
  return large * std::sqrt(1 + ratio * ratio);
}

double scale_for(double size, const data::Source& source) {
  if (size == 0) {
    return 1;
  }
  const int limit = source.is_float() ? 126 : 1022;
  int exponent = limit;
  if (std::isfinite(size) && std::frexp(size, &exponent) < std::sqrt(0.5)) {
    --exponent;
  }
  return std::ldexp(1.0, -std::clamp(exponent, -limit, limit));
}

data::Frame frame_from(const Summary& summary, const data::Source& source, bool centred) {
  data::Frame frame;
  for (std::size_t column = 0; column < source.shape().columns(); ++column) {
    const double low = summary.low(column);
    const double high = summary.high(column);
    double centre = 0;
    if (centred && column != summary.weight_column()) {
      // The clamp makes a constant column's centre exact, and catches a sum that overflowed.
      const double mean = summary.mean(column);
      centre = std::clamp(std::isfinite(mean) ? mean : low / 2 + high / 2, low, high);
    }
    frame.centre.push_back((source.is_float() ? static_cast<float>(centre) : centre) + 0.0);
    frame.scale.push_back(scale_for(std::max(high / 2 - centre / 2, centre / 2 - low / 2), source));
  }
  return frame;
}

data::Frame settle_frame(const Input& input, bool centred,
                         runtime::FunctionRef<bool(const data::Frame&)> use) {
  constexpr std::size_t sample_rows = 1024;
  const Shape& shape = input.source.shape();
  // Weights are always read through, since a negative one shows in no sum.
  if (shape.rows > sample_rows && !shape.weighted) {
    const Summary sample({input.engine, input.source, data::as_given, {{0, sample_rows}}});
    if (sample.finite() && every_column_varies(sample)) {
      data::Frame frame = frame_from(sample, input.source, centred);
      if (use(frame)) {
        return frame;
      }
    }
  }
  data::Frame frame = frame_from(checked_summary(input), input.source, centred);
  if (!use(frame)) {
    input.refuse_values();
  }
  return frame;
}

ColumnStatistics describe(const Input& input) {
  std::optional<Summary> settled;
  const data::Frame frame = settle_frame(input, true, [&](const data::Frame& candidate) {
    return settled.emplace(input.pass(candidate)).finite();
  });
  const Summary& summary = settled.value();
  ColumnStatistics statistics;
  for (std::size_t column = 0; column < summary.weight_column(); ++column) {
    const double mean = summary.mean(column);
    const double variance = std::max(0.0, summary.mean_square(column) - mean * mean);
    statistics.mean.push_back(frame.centre[column] + mean / frame.scale[column]);
    statistics.deviation.push_back(std::sqrt(variance) / frame.scale[column]);
  }
  const Shape& shape = input.source.shape();
  if (shape.weighted) {
    statistics.mean_weight =
        summary.total_weight() / static_cast<double>(shape.rows) / frame.scale.back();
  }
  return statistics;
}

std::optional<double> explained_share(double mse, double deviation) {
  if (deviation == 0) {
    return std::nullopt;
  }
  return 1 - mse / deviation / deviation;
}

}  // namespace isograd::regression
