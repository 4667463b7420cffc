#include <map>

#include <isograd/derivative.hpp>

#include "derivative/adaptive.hpp"
#include "derivative/settings.hpp"
#include "runtime/float_mode.hpp"

namespace isograd {

using namespace differences;

namespace {

// The outputs along one variable. Each output chooses its own steps, but from one lattice, so most
// of its evaluations are already here.
class Column {
 public:
  Column(const VectorFunction& function, std::span<const double> point, std::size_t variable,
         std::size_t outputs)
      : function_(function),
        point_(point.begin(), point.end()),
        variable_(variable),
        outputs_(outputs) {}

  std::size_t evaluations() const { return evaluations_; }

  double at(double x, std::size_t output) {
    if (const auto known = values_.find(x); known != values_.end()) {
      return known->second[output];
    }
    if (values_.size() == capacity) {
      values_.clear();
    }
    std::vector<double>& values = values_.try_emplace(x, outputs_).first->second;
    point_[variable_] = x;
    function_(point_, values);
    ++evaluations_;
    return values[output];
  }

 private:
  static constexpr std::size_t capacity = 512;

  const VectorFunction& function_;
  std::vector<double> point_;
  std::size_t variable_;
  std::size_t outputs_;
  std::map<double, std::vector<double>> values_;
  std::size_t evaluations_ = 0;
};

// Proving that roughness is noise takes evaluations that no other output shares. After this many
// proofs in a column, roughness like theirs is believed, so the work stays linear in the outputs.
constexpr std::size_t proofs_before_trust = 16;

void fill_column(Column& column, double x, std::span<const double> values, const Settings& settings,
                 Derivative* entry, std::size_t stride) {
  std::size_t proofs = 0;
  double proved_noise = 0;
  for (std::size_t output = 0; output < values.size(); ++output) {
    const auto along = [&](double moved) { return column.at(moved, output); };
    if (settings.method() != Difference::automatic || !std::isfinite(values[output])) {
      entry[output * stride] = slope(along, x, values[output], settings);
      continue;
    }
    const Curve curve{along, x, values[output], settings.precision(),
                      proofs >= proofs_before_trust ? proved_noise : 0};
    const Neighbourhood near = survey(curve);
    if (near.roughness == Roughness::proved_noise) {
      ++proofs;
      proved_noise = std::max(proved_noise, near.noise);
    }
    entry[output * stride] = adaptive_slope(curve, near);
  }
}

}  // namespace

Derivatives jacobian(const VectorFunction& function, std::span<const double> point,
                     std::size_t outputs, const DerivativeOptions& options) {
  const runtime::FloatMode mode;
  const Settings settings(options);
  require_finite(point);
  std::vector<double> values(outputs);
  function(point, values);
  std::vector<Derivative> entries(outputs * point.size());
  const auto fill = [&](std::size_t first, std::size_t last) {
    std::size_t evaluations = 0;
    for (std::size_t variable = first; variable < last && outputs > 0; ++variable) {
      Column column(function, point, variable, outputs);
      fill_column(column, point[variable], values, settings, &entries[variable], point.size());
      evaluations += column.evaluations();
    }
    return evaluations;
  };
  const std::size_t evaluations = 1 + settings.share_out(point.size(), fill);
  return gather(entries, outputs, point.size(), evaluations);
}

}  // namespace isograd
