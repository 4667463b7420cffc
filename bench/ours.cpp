#include <algorithm>
#include <vector>

#include <isograd/curve_fit.hpp>
#include <isograd/derivative.hpp>
#include <isograd/error.hpp>
#include <isograd/fit.hpp>
#include <isograd/gradient.hpp>
#include <isograd/io/reader.hpp>
#include <isograd/synthetic.hpp>

#include "contestant.hpp"
#include "curves.hpp"
#include "measure/limits.hpp"
#include "measure/textbook.hpp"

// isograd, through its public interface; the textbook loop; and the hardware's limits.
namespace isograd::bench {
namespace {

Engine engine_for(const Job& job) {
  for (const Isa isa : available_isas()) {
    if (name(isa) == job.isa) {
      return Engine({.threads = job.threads, .isa = isa});
    }
  }
  throw ArgumentError(std::string("this processor cannot run ") + job.isa);
}

std::vector<Parameters> points_of(const Job& job) {
  std::vector<Parameters> points;
  for (std::size_t point = 0; point < job.point_count; ++point) {
    const double* weights = job.points + point * (job.features + 1);
    points.push_back({{weights, weights + job.features}, weights[job.features]});
  }
  return points;
}

double* put(double loss, const Parameters& gradient, double* answer) {
  *answer++ = loss;
  for (const double slope : gradient.weights) {
    *answer++ = slope;
  }
  *answer++ = gradient.intercept.value_or(0);
  return answer;
}

FitOptions fit_options(const Job& job) {
  if (job.is("fit")) {
    return {};
  }
  FitOptions options = measure::plain_descent(job.batch_size, job.rate, job.epochs,
                                              job.column_major ? Shuffle::blocks : Shuffle::rows);
  if (job.is("moments")) {
    options.gradient = GradientMethod::moments;
  }
  return options;
}

Contestant gradients(const Job& job, const Engine& engine, const Data& data) {
  const std::vector<Parameters> points = points_of(job);
  if (points.size() > 1) {
    return [=](double* answer) {
      for (const Evaluation& each : mse_gradients(engine, data, points)) {
        answer = put(each.loss, each.gradient, answer);
      }
    };
  }
  if (job.is("numerical")) {
    return [=, gradient = Parameters()](double* answer) mutable {
      put(numerical_mse_gradient(engine, data, points[0], gradient), gradient, answer);
    };
  }
  return [=, gradient = Parameters()](double* answer) mutable {
    put(mse_gradient(engine, data, points[0], gradient), gradient, answer);
  };
}

void quartic(std::span<const double> points, std::span<double> values) {
  for (std::size_t index = 0; index < points.size(); ++index) {
    const double x = points[index];
    values[index] = (x * x) * (x * x) - 4 * x + 10;
  }
}

Contestant slopes(const Job& job, const Engine& engine) {
  const std::span points(static_cast<const double*>(job.x), job.rows);
  const DerivativeOptions options{
      .method = Difference::central, .step = job.rate, .engine = engine, .thread_safe = true};
  return [=](double* answer) {
    derivative_at_points(quartic, points, {answer, points.size()}, options);
  };
}

// Like its peers, isograd is given the model alone and finds the derivatives itself.
template <class Model>
Contestant curve(const Job& job, const Engine& engine, const Data& data) {
  const auto predict = [](const RowBlock& block, std::span<const double> b,
                          std::span<double> values) {
    const std::span<const double> x = block.column(0);
    for (std::size_t row = 0; row < block.rows; ++row) {
      values[row] = Model::at(x[row], b.data());
    }
  };
  return [=, start = std::vector(job.points, job.points + Model::parameters)](double* answer) {
    const CurveResult result =
        fit_curve(engine, data, {.predict = predict, .thread_safe = true}, start);
    std::copy_n(result.parameters().begin(), Model::parameters, answer);
  };
}

Contestant read_csv(const Job& job, const Engine& engine) {
  return [engine, path = std::string(job.path), kept = job.point_count](double* answer) {
    const io::Table table = io::read_table(engine, path);
    const auto& data = std::get<DatasetView<double>>(table.rows);
    for (std::size_t row = data.rows() - kept; row < data.rows(); ++row) {
      for (std::size_t feature = 0; feature < data.features(); ++feature) {
        *answer++ = data.x(row, feature);
      }
      *answer++ = data.y(row, 0);
    }
  };
}

template <class T>
Contestant ours(const Job& job) {
  const Engine engine = engine_for(job);
  const Data data = job.view<T>();
  if (job.is("gradient") || job.is("numerical")) {
    return gradients(job, engine, data);
  }
  if (job.is("slopes")) {
    return slopes(job, engine);
  }
  if (job.is("curve")) {
    return curve<Saturation>(job, engine, data);
  }
  if (job.is("peaks")) {
    return curve<Peaks>(job, engine, data);
  }
  if (job.is("csv")) {
    return read_csv(job, engine);
  }
  if (job.is("generate")) {
    const Synthetic<T> source({.rows = job.rows, .features = job.features});
    return
        [=, rows = job.rows](void* table) { source.fill(engine, 0, rows, static_cast<T*>(table)); };
  }
  return [=, options = fit_options(job)](double* answer) {
    const std::vector<double> parameters = measure::flattened(fit(engine, data, options).model());
    std::copy(parameters.begin(), parameters.end(), answer);
  };
}

template <class T>
Contestant textbook(const Job& job) {
  const measure::Textbook<T> loop(engine_for(job), job.view<T>());
  if (job.is("descent")) {
    return [=, options = fit_options(job)](double* answer) {
      const std::vector<T> parameters = loop.descend(options);
      std::copy(parameters.begin(), parameters.end(), answer);
    };
  }
  const std::vector<T> point(job.points, job.points + job.features + 1);
  return [=, gradient = point](double* answer) mutable {
    *answer++ = loop.gradient(point.data(), gradient.data());
    for (const T slope : gradient) {
      *answer++ = slope;
    }
  };
}

template <class T>
Contestant read_limit(const Job& job) {
  const measure::ReadProbe probe(engine_for(job), measure::memory_of(job.view<T>()));
  return [probe](double* answer) {
    probe.run();
    *answer = static_cast<double>(probe.bytes());
  };
}

}  // namespace
}  // namespace isograd::bench

using isograd::bench::Contestant;
using isograd::bench::Job;

Contestant* enter_isograd(const Job& job) {
  return in_precision(job, [&]<class T>(T) { return isograd::bench::ours<T>(job); });
}

Contestant* enter_textbook(const Job& job) {
  return in_precision(job, [&]<class T>(T) { return isograd::bench::textbook<T>(job); });
}

Contestant* enter_read_limit(const Job& job) {
  return in_precision(job, [&]<class T>(T) { return isograd::bench::read_limit<T>(job); });
}

Contestant* enter_arithmetic_limit(const Job& job) {
  return new Contestant(
      [engine = isograd::bench::engine_for(job), single = job.single_precision](double* answer) {
        *answer = isograd::measure::run_multiply_adds(engine, single);
      });
}
