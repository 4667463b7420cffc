#include <dlfcn.h>

#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "contestant.hpp"
#include "peers/descent.hpp"

// The gradient as two BLAS products: r = X·w + b − y, then Xᵀ·r. The library is loaded by path, so
// that OpenBLAS and MKL can share a process.
namespace isograd::bench {
namespace {

// CBLAS's constants.
constexpr int column_order = 102;
constexpr int as_is = 111;
constexpr int transposed = 112;

template <class T>
using Gemv = void(int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
template <class T>
using Gemm = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);

template <class T, class Function>
Function* load(const char* path, const char* routine) {
  const std::string name = std::string(std::is_same_v<T, float> ? "cblas_s" : "cblas_d") + routine;
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, name.c_str()) : nullptr;
  if (function == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return reinterpret_cast<Function*>(function);
}

template <class T>
class BlasGradient {
 public:
  explicit BlasGradient(const Job& job)
      : job_(job),
        gemv_(load<T, Gemv<T>>(job.path, "gemv")),
        gemm_(load<T, Gemm<T>>(job.path, "gemm")),
        points_(job.points, job.points + job.point_count * (job.features + 1)),
        gradients_(points_.size()),
        residuals_(job.rows * job.point_count) {}

  void operator()(double* answer) {
    const std::size_t width = job_.features + 1;
    const auto* y = static_cast<const T*>(job_.y);
    const double share = 1 / static_cast<double>(job_.rows);
    multiply(false, points_.data(), width, residuals_.data(), job_.rows);
    for (std::size_t point = 0; point < job_.point_count; ++point) {
      T* residuals = residuals_.data() + point * job_.rows;
      const T intercept = points_[point * width + job_.features];
      double squares = 0;
      double sum = 0;
#pragma omp simd reduction(+ : squares, sum)
      for (std::size_t row = 0; row < job_.rows; ++row) {
        residuals[row] += intercept - y[row];
        squares += residuals[row] * residuals[row];
        sum += residuals[row];
      }
      answer[point * (width + 1)] = squares * share;
      gradients_[point * width + job_.features] = static_cast<T>(sum);
    }
    multiply(true, residuals_.data(), job_.rows, gradients_.data(), width);
    for (std::size_t point = 0; point < job_.point_count; ++point) {
      for (std::size_t entry = 0; entry < width; ++entry) {
        answer[point * (width + 1) + 1 + entry] = 2 * share * gradients_[point * width + entry];
      }
    }
  }

 private:
  // Multiplies a column for each point by X or its transpose.
  void multiply(bool transpose, const T* in, std::size_t in_stride, T* out,
                std::size_t out_stride) const {
    const auto* x = static_cast<const T*>(job_.x);
    const auto rows = static_cast<int>(job_.rows);
    const auto features = static_cast<int>(job_.features);
    // One feature is a column in either layout, and BLAS is much faster when told so.
    const bool columns = job_.column_major || features == 1;
    const int height = columns ? rows : features;
    const int operation = transpose == columns ? transposed : as_is;
    if (job_.point_count == 1) {
      gemv_(column_order, operation, height, columns ? features : rows, 1, x, height, in, 1, 0, out,
            1);
    } else {
      gemm_(column_order, operation, as_is, transpose ? features : rows,
            static_cast<int>(job_.point_count), transpose ? rows : features, 1, x, height, in,
            static_cast<int>(in_stride), 0, out, static_cast<int>(out_stride));
    }
  }

  Job job_;
  Gemv<T>* gemv_;
  Gemm<T>* gemm_;
  std::vector<T> points_;
  std::vector<T> gradients_;
  std::vector<T> residuals_;
};

template <class T>
class BlasProducts {
 public:
  explicit BlasProducts(const Job& job)
      : features_(static_cast<int>(job.features)),
        gemv_(load<T, Gemv<T>>(job.path, "gemv")),
        dot_(load<T, Dot>(job.path, "dot")),
        axpy_(load<T, Axpy>(job.path, "axpy")) {}

  void predict(const T* x, std::size_t count, const T* weights, T* predictions) const {
    if (count == 1) {
      *predictions = dot_(features_, x, 1, weights, 1);
    } else {
      gemv_(column_order, transposed, features_, static_cast<int>(count), 1, x, features_, weights,
            1, 0, predictions, 1);
    }
  }

  void update(const T* x, std::size_t count, T factor, const T* residuals, T* weights) const {
    if (count == 1) {
      axpy_(features_, factor * *residuals, x, 1, weights, 1);
    } else {
      gemv_(column_order, as_is, features_, static_cast<int>(count), factor, x, features_,
            residuals, 1, 1, weights, 1);
    }
  }

 private:
  using Dot = T(int, const T*, int, const T*, int);
  using Axpy = void(int, T, const T*, int, T*, int);

  int features_;
  Gemv<T>* gemv_;
  Dot* dot_;
  Axpy* axpy_;
};

}  // namespace
}  // namespace isograd::bench

isograd::bench::Contestant* enter_blas(const isograd::bench::Job& job) {
  return in_precision(job, [&]<class T>(T) -> isograd::bench::Contestant {
    if (job.is("descent")) {
      return isograd::bench::descent_with<T>(job, isograd::bench::BlasProducts<T>(job));
    }
    return isograd::bench::BlasGradient<T>(job);
  });
}
