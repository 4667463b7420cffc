#include <type_traits>
#include <utility>

#include <isograd/mpi.hpp>

#include "mpi/shared_options.hpp"

namespace isograd {
namespace {

using mpi::DistributedData;

// What function(all the rows) returns.
template <class Function>
auto on_all_rows(const DistributedData& data, const Function& function) {
  std::invoke_result_t<Function, const Data&> result{};
  data.together([&](const Data& all) { result = function(all); });
  return result;
}

}  // namespace

double mse_gradient(const Engine& engine, const DistributedData& data, const Parameters& parameters,
                    Parameters& gradient, const GradientOptions& options) {
  return on_all_rows(data, [&](const Data& all) {
    return mse_gradient(engine, all, parameters, gradient, options);
  });
}

std::vector<Evaluation> mse_gradients(const Engine& engine, const DistributedData& data,
                                      std::span<const Parameters> points,
                                      const GradientOptions& options) {
  return on_all_rows(data,
                     [&](const Data& all) { return mse_gradients(engine, all, points, options); });
}

double numerical_mse_gradient(const Engine& engine, const DistributedData& data,
                              const Parameters& parameters, Parameters& gradient,
                              const Perturbation& perturbation, const GradientOptions& options) {
  return on_all_rows(data, [&](const Data& all) {
    return numerical_mse_gradient(engine, all, parameters, gradient, perturbation, options);
  });
}

Score score(const Engine& engine, const DistributedData& data, const Model& model) {
  return on_all_rows(data, [&](const Data& all) { return score(engine, all, model); });
}

std::vector<FitResult> fit_each(const Engine& engine, const DistributedData& data,
                                std::span<const Variant> variants, const FitOptions& options) {
  return on_all_rows(data, [&](const Data& all) {
    return fit_each(engine, all, variants, mpi::shared_options(data, options));
  });
}

FitResult fit(const Engine& engine, const DistributedData& data, const FitOptions& options) {
  const Variant variant{options.learning_rate, options.l2, options.l1};
  return std::move(fit_each(engine, data, {&variant, 1}, options).front());
}

CurveResult fit_curve(const Engine& engine, const DistributedData& data, const Curve& curve,
                      const std::vector<double>& start, const CurveOptions& options) {
  return on_all_rows(data, [&](const Data& all) {
    CurveOptions shared = options;
    shared.fit = mpi::shared_options(data, options.fit);
    return fit_curve(engine, all, curve, start, shared);
  });
}

}  // namespace isograd
