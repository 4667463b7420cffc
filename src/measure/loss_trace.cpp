#include "measure/loss_trace.hpp"

#include <chrono>

#include "measure/textbook.hpp"

namespace isograd::measure {

std::optional<double> LossTrace::seconds_to(double loss) const {
  for (std::size_t moment = 0; moment < losses.size(); ++moment) {
    if (losses[moment] <= loss) {
      return seconds[moment];
    }
  }
  return std::nullopt;
}

LossTrace trace_loss(const Engine& engine, const Data& data, FitOptions options,
                     double most_seconds) {
  // Moments at least this factor apart keep a long run's trace short.
  constexpr double spacing = 1.05;
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [start] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  LossTrace trace{{0}, {}};
  std::vector<Parameters> points{{std::vector<double>(data.shape().features), 0.0}};
  const auto keep = [&](std::span<const double> parameters) {
    trace.seconds.push_back(elapsed());
    points.push_back({{parameters.begin(), parameters.end() - 1}, parameters.back()});
  };
  options.score = false;
  options.callback = [&](const Progress& progress) {
    if (elapsed() >= spacing * trace.seconds.back()) {
      keep(progress.parameters);
    }
    return elapsed() < most_seconds;
  };
  keep(flattened(fit(engine, data, options).targets.front().last_iterate));
  for (const Parameters& point : points) {
    trace.losses.push_back(score(engine, data, {point.weights, point.intercept}).mse);
  }
  return trace;
}

}  // namespace isograd::measure
