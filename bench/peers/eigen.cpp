#include <Eigen/Core>
#include <algorithm>

#include "contestant.hpp"
#include "peers/descent.hpp"

namespace isograd::bench {
namespace {

template <class T, int order = Eigen::ColMajor>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, order>;

template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

template <class T, int order>
struct Problem {
  explicit Problem(const Job& job)
      : rows(static_cast<Eigen::Index>(job.rows)),
        features(static_cast<Eigen::Index>(job.features)),
        x(static_cast<const T*>(job.x), rows, features),
        y(static_cast<const T*>(job.y), rows),
        points(Matrix<double>::Map(job.points, features + 1,
                                   static_cast<Eigen::Index>(job.point_count))
                   .cast<T>()) {}

  // The residuals of some rows at the first point, and their product with the features.
  void pass(Eigen::Index first, Eigen::Ref<Vector<T>> residuals, Vector<T>& products) const {
    const auto block = x.middleRows(first, residuals.size());
    residuals = points(features, 0) - y.segment(first, residuals.size()).array();
    residuals.noalias() += block * points.col(0).head(features);
    products.noalias() = block.transpose() * residuals;
  }

  template <class Products>
  double* put(double squares, const Products& products, double sum, double* answer) const {
    const double share = 1 / static_cast<double>(rows);
    answer[0] = squares * share;
    Vector<double>::Map(answer + 1, features) = products.template cast<double>() * (2 * share);
    answer[features + 1] = sum * 2 * share;
    return answer + features + 2;
  }

  Eigen::Index rows;
  Eigen::Index features;
  Eigen::Map<const Matrix<T, order>> x;
  Eigen::Map<const Vector<T>> y;
  Matrix<T> points;
};

template <class T>
struct Products {
  using Rows = Matrix<T, Eigen::RowMajor>;

  void predict(const T* x, Eigen::Index count, const T* weights, T* predictions) const {
    Vector<T>::Map(predictions, count).noalias() =
        Rows::Map(x, count, features) * Vector<T>::Map(weights, features);
  }

  void update(const T* x, Eigen::Index count, T factor, const T* residuals, T* weights) const {
    auto sum = Vector<T>::Map(weights, features);
    if (count == 1) {
      sum += factor * *residuals * Vector<T>::Map(x, features);
    } else {
      sum.noalias() +=
          factor * Rows::Map(x, count, features).transpose() * Vector<T>::Map(residuals, count);
    }
  }

  Eigen::Index features;
};

// Whole-matrix expressions, with no temporaries. Eigen threads only matrix-matrix products.
struct Stock {
  template <class T, int order>
  static Contestant make(const Job& job) {
    if (job.is("descent")) {
      return descent_with<T>(job, Products<T>{static_cast<Eigen::Index>(job.features)});
    }
    const Problem<T, order> problem(job);
    Eigen::setNbThreads(static_cast<int>(job.threads));
    if (job.point_count == 1) {
      return [problem, residuals = Vector<T>(problem.rows),
              products = Vector<T>(problem.features)](double* answer) mutable {
        problem.pass(0, residuals, products);
        problem.put(residuals.squaredNorm(), products, residuals.sum(), answer);
      };
    }
    return [problem, residuals = Matrix<T>(), products = Matrix<T>()](double* answer) mutable {
      residuals.noalias() = problem.x * problem.points.topRows(problem.features);
      for (Eigen::Index point = 0; point < residuals.cols(); ++point) {
        residuals.col(point).array() += problem.points(problem.features, point) - problem.y.array();
      }
      products.noalias() = problem.x.transpose() * residuals;
      for (Eigen::Index point = 0; point < residuals.cols(); ++point) {
        answer = problem.put(residuals.col(point).squaredNorm(), products.col(point),
                             residuals.col(point).sum(), answer);
      }
    };
  }
};

// What an expert would write: both products on a block of rows while it is in the cache, and the
// blocks shared among threads.
struct Blocked {
  template <class T, int order>
  static Contestant make(const Job& job) {
    const Problem<T, order> problem(job);
    // Rows fit the first cache. Columns need long runs, and so take the second.
    const std::size_t row_bytes = (job.features + 2) * sizeof(T);
    const auto block_rows = static_cast<Eigen::Index>(
        order == Eigen::RowMajor ? std::max<std::size_t>((32 << 10) / row_bytes / 16 * 16, 16)
                                 : std::max<std::size_t>((256 << 10) / row_bytes / 16 * 16, 256));
    const int threads = job.rows * row_bytes < (128 << 10) ? 1 : static_cast<int>(job.threads);
    return [problem, block_rows, threads](double* answer) {
      Vector<double> total = Vector<double>::Zero(problem.features);
      double squares = 0;
      double sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : squares, sum)
      {
        Vector<T> buffer(block_rows);
        Vector<T> products(problem.features);
        Vector<double> own = Vector<double>::Zero(problem.features);
#pragma omp for schedule(static) nowait
        for (Eigen::Index first = 0; first < problem.rows; first += block_rows) {
          auto residuals = buffer.head(std::min(block_rows, problem.rows - first));
          problem.pass(first, residuals, products);
          own += products.template cast<double>();
          squares += residuals.squaredNorm();
          sum += residuals.sum();
        }
#pragma omp critical
        total += own;
      }
      problem.put(squares, total, sum, answer);
    };
  }
};

template <class Style>
Contestant* enter(const Job& job) {
  return in_precision(job, [&]<class T>(T) {
    // One feature is a column in either layout.
    if (job.column_major || job.features == 1) {
      return Style::template make<T, Eigen::ColMajor>(job);
    }
    return Style::template make<T, Eigen::RowMajor>(job);
  });
}

}  // namespace
}  // namespace isograd::bench

isograd::bench::Contestant* enter_eigen(const isograd::bench::Job& job) {
  return isograd::bench::enter<isograd::bench::Stock>(job);
}

isograd::bench::Contestant* enter_blocked_eigen(const isograd::bench::Job& job) {
  return isograd::bench::enter<isograd::bench::Blocked>(job);
}
