#pragma once

#include <functional>
#include <string>
#include <vector>

#include <isograd/isograd.hpp>

#include "support/fits.hpp"

namespace isograd::test {

// One way into the library, which gives the bits of its result.
struct Job {
  std::string name;
  std::function<Bits(const Engine&, const Data&)> run;
};

inline Job fit_job(const std::string& name, const FitOptions& options) {
  return {name,
          [=](const Engine& engine, const Data& data) { return bits(fit(engine, data, options)); }};
}

inline void straight_line(const RowBlock& block, std::span<const double> parameters,
                          std::span<double> out) {
  for (std::size_t row = 0; row < block.rows; ++row) {
    out[row] = parameters[0] * block.values[row] + parameters[1];
  }
}

// Each reads every row, and does arithmetic only while the library is running.
inline std::vector<Job> jobs(std::size_t features) {
  const Parameters point = Random(1).parameters(features);
  const Model model{point.weights, point.intercept};
  return {
      {"gradient",
       [=](const Engine& engine, const Data& data) {
         Parameters gradient;
         const double loss = mse_gradient(engine, data, point, gradient);
         return bits(loss, gradient);
       }},
      {"numerical gradient",
       [=](const Engine& engine, const Data& data) {
         Parameters gradient;
         const double loss = numerical_mse_gradient(engine, data, point, gradient);
         return bits(loss, gradient);
       }},
      {"landscape",
       [=](const Engine& engine, const Data& data) {
         return bits(mse_landscape(engine, data, point, {0, -0.1, 0.7, 4}, {1, 0.1, 0.3, 2}));
       }},
      {"predictions and scores",
       [=](const Engine& engine, const Data& data) {
         std::vector<double> values(data.shape().rows);
         predict(engine, data, model, values);
         values.push_back(score(engine, data, model).r_squared.value_or(0));
         values.push_back(r_squared(engine, data, point).value_or(0));
         return bits(values);
       }},
      {"incremental fit",
       [](const Engine& engine, const Data& data) {
         IncrementalFit chunks(engine);
         chunks.add(data);
         return bits(chunks.result());
       }},
      {"curve fit",
       [](const Engine& engine, const Data& data) {
         const Curve curve{.predict = straight_line, .thread_safe = true};
         return bits(fit_curve(engine, data, curve, {1, 1}, {.fit = {.epochs = 2}}).last_iterate);
       }},
      fit_job("exact fit", {}),
      fit_job("lasso", {.l1 = 0.01}),
      fit_job("full-batch", {.epochs = 3, .gradient = GradientMethod::stream, .history = true}),
      fit_job("mini-batch", {.driver = Driver::mini_batch, .epochs = 1, .validation = 0.1}),
      fit_job("SGD", {.driver = Driver::sgd, .epochs = 1, .shuffle = Shuffle::blocks}),
  };
}

}  // namespace isograd::test
