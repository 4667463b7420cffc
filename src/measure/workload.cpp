#include "measure/workload.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "data/pass.hpp"
#include "kernels/contract.hpp"
#include "measure/textbook.hpp"
#include "runtime/tree.hpp"

namespace isograd::measure {
namespace {

// Fixed points whose weights differ in size and sign, so that no error can hide in a zero.
std::vector<Parameters> points_for(Work work, std::size_t features) {
  std::vector<Parameters> points(work == Work::batched ? batched_points : 1);
  std::size_t counter = 0;
  for (Parameters& point : points) {
    for (std::size_t feature = 0; feature < features; ++feature) {
      point.weights.push_back((static_cast<double>(counter++ * 7 % 19) - 9.5) / 13);
    }
    point.intercept = 0.3;
  }
  return points;
}

// A trial that keeps its state between runs, and reads its answer from it.
template <class State, class Run, class Answer>
Trial trial_with(State initial, const Run& run, const Answer& answer) {
  const auto state = std::make_shared<State>(std::move(initial));
  return {[state, run] { run(*state); }, [state, answer] { return answer(*state); }};
}

constexpr auto as_doubles = [](const auto& values) {
  return std::vector<double>(values.begin(), values.end());
};

Trial gradient_trial(const Engine& engine, const Data& data, Work work) {
  const auto run = [=, points = points_for(work, data.shape().features)](auto& results) {
    Evaluation& first = results.front();
    if (work == Work::batched) {
      results = mse_gradients(engine, data, points);
    } else if (work == Work::numerical) {
      first.loss = numerical_mse_gradient(engine, data, points.front(), first.gradient);
    } else {
      first.loss = mse_gradient(engine, data, points.front(), first.gradient);
    }
  };
  return trial_with(std::vector<Evaluation>(1), run, [](const auto& results) {
    std::vector<double> values;
    for (const Evaluation& result : results) {
      values.push_back(result.loss);
      values.insert(values.end(), result.gradient.weights.begin(), result.gradient.weights.end());
      values.push_back(result.gradient.intercept.value_or(0));
    }
    return values;
  });
}

template <Scalar T>
Trial textbook_on(const Engine& engine, const DatasetView<T>& data, const Workload& workload) {
  const Textbook<T> loop(engine, data);
  if (is_descent(workload.work)) {
    const auto run = [loop, options = workload.descent()](auto& parameters) {
      parameters = loop.descend(options);
    };
    return trial_with(std::vector<T>(), run, as_doubles);
  }
  std::vector<std::vector<T>> points;
  for (const Parameters& point : points_for(workload.work, data.features())) {
    points.emplace_back(point.weights.begin(), point.weights.end());
    points.back().push_back(static_cast<T>(point.intercept.value_or(0)));
  }
  const auto run = [loop, points](std::vector<T>& results) {
    T* result = results.data();
    for (const std::vector<T>& point : points) {
      *result = loop.gradient(point.data(), result + 1);
      result += point.size() + 1;
    }
  };
  return trial_with(std::vector<T>(points.size() * (data.features() + 2)), run, as_doubles);
}

template <Scalar T>
Trial generation_of(const Engine& engine, const SyntheticOptions& options) {
  constexpr std::size_t block_values = std::size_t{1} << 22;
  const std::size_t columns = options.features + 1;
  const std::size_t block_rows = std::clamp<std::size_t>(block_values / columns, 1, options.rows);
  const auto run = [=, source = Synthetic<T>(options)](std::vector<T>& block) {
    for (std::size_t first = 0; first < options.rows; first += block_rows) {
      source.fill(engine, first, std::min(block_rows, options.rows - first), block.data());
    }
  };
  return trial_with(std::vector<T>(block_rows * columns), run, as_doubles);
}

}  // namespace

std::string_view name(Work work) {
  constexpr std::array<std::string_view, 8> names{
      "gradient", "batched", "numerical", "full-batch", "mini-batch", "sgd", "fit", "generate"};
  return names[static_cast<std::size_t>(work)];
}

bool is_descent(Work work) {
  return work == Work::full_batch || work == Work::mini_batch || work == Work::sgd;
}

FitOptions Workload::descent() const {
  FitOptions options = plain_descent(work == Work::full_batch ? 0
                                     : work == Work::sgd      ? 1
                                                              : batch_size,
                                     rate, epochs, shuffle);
  options.gradient = gradient;
  return options;
}

std::optional<double> Workload::operations(const Shape& shape) const {
  // A multiply-add for the residual and another for the gradient.
  const double pass = 4 * static_cast<double>(shape.rows) * static_cast<double>(shape.features + 1);
  if (work == Work::batched) {
    return pass * batched_points;
  }
  if (work == Work::gradient || (is_descent(work) && gradient == GradientMethod::stream)) {
    return pass * static_cast<double>(passes());
  }
  return std::nullopt;
}

bool Workload::can_use_threads(const Shape& shape, std::size_t value_bytes) const {
  const std::size_t rows = std::min(shape.rows, work == Work::sgd          ? 1
                                                : work == Work::mini_batch ? batch_size
                                                                           : shape.rows);
  const bool plain = work == Work::gradient || work == Work::full_batch ||
                     (work == Work::mini_batch && shuffle == Shuffle::none);
  return runtime::worth_threads((rows + contract::leaf_rows - 1) / contract::leaf_rows,
                                data::leaf_cost(shape.columns() * value_bytes, 1, plain));
}

Trial engine_trial(const Engine& engine, const Data& data, const Workload& workload) {
  if (workload.work != Work::fit && !is_descent(workload.work)) {
    return gradient_trial(engine, data, workload.work);
  }
  const FitOptions options = workload.work == Work::fit ? FitOptions() : workload.descent();
  const auto run = [=](Model& model) { model = fit(engine, data, options).model(); };
  return trial_with(Model(), run, flattened);
}

std::optional<Trial> textbook_trial(const Engine& engine, const Data& data,
                                    const Workload& workload) {
  if (data.shape().weighted || !workload.operations(data.shape())) {
    return std::nullopt;
  }
  if (const auto* view = std::get_if<DatasetView<double>>(&data.rows())) {
    return textbook_on(engine, *view, workload);
  }
  if (const auto* view = std::get_if<DatasetView<float>>(&data.rows())) {
    return textbook_on(engine, *view, workload);
  }
  return std::nullopt;
}

Trial generation_trial(const Engine& engine, const SyntheticOptions& options,
                       bool single_precision) {
  return single_precision ? generation_of<float>(engine, options)
                          : generation_of<double>(engine, options);
}

double stable_rate(const DatasetView<double>& rows) {
  double largest = 0;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    double square = 0;
    for (std::size_t feature = 0; feature < rows.features(); ++feature) {
      square += rows.x(row, feature) * rows.x(row, feature);
    }
    largest = std::max(largest, square);
  }
  return 0.5 / (1 + largest);
}

}  // namespace isograd::measure
