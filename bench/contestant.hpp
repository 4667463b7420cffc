#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include <isograd/dataset.hpp>

// What the C++ contestants have in common. Each exports a function that sets a job up and
// returns a contestant, which the caller owns.
namespace isograd::bench {

// Mirrored by Job in compare/native.py.
struct Job {
  // What to do, and the answer that it gives. Parameters are the weights, then the intercept.
  //   gradient, numerical   the MSE, then its gradient, at each point
  //   descent, moments      the parameters after plain descent from zero, by that kind of gradient
  //   fit                   the least-squares parameters
  //   curve, peaks          the parameters of a model in curves.hpp, from the first point
  //   slopes                the central difference of the quartic at each x
  //   generate              a table of normal features and a target, in the data's type
  //   csv                   the last `point_count` rows of the file
  const char* work = "gradient";
  const char* isa = "";
  // The CSV file to read, or the BLAS library to load.
  const char* path = "";
  const void* x = nullptr;
  const void* y = nullptr;
  const double* points = nullptr;
  std::size_t rows = 0;
  std::size_t features = 0;
  std::size_t point_count = 1;
  std::size_t threads = 1;
  // 0 for full-batch.
  std::size_t batch_size = 0;
  std::uint64_t epochs = 1;
  double rate = 0;
  bool single_precision = false;
  bool column_major = false;

  bool is(std::string_view name) const { return name == work; }

  template <class T>
  DatasetView<T> view() const {
    const auto* first = static_cast<const T*>(x);
    return {column_major ? MatrixView<T>::column_major(first, rows, features)
                         : MatrixView<T>::row_major(first, rows, features),
            MatrixView<T>::column_major(static_cast<const T*>(y), rows, 1)};
  }
};

// Does the job once and writes its answer.
using Contestant = std::function<void(double* answer)>;

// Calls make(float{}) or make(double{}), and moves the contestant to the heap.
template <class Make>
Contestant* in_precision(const Job& job, Make make) {
  return new Contestant(job.single_precision ? make(float{}) : make(double{}));
}

}  // namespace isograd::bench

#pragma GCC visibility push(default)
extern "C" {
isograd::bench::Contestant* enter_isograd(const isograd::bench::Job& job);
isograd::bench::Contestant* enter_textbook(const isograd::bench::Job& job);
// The answer is the bytes read, or the operations done.
isograd::bench::Contestant* enter_read_limit(const isograd::bench::Job& job);
isograd::bench::Contestant* enter_arithmetic_limit(const isograd::bench::Job& job);
isograd::bench::Contestant* enter_blas(const isograd::bench::Job& job);
isograd::bench::Contestant* enter_eigen(const isograd::bench::Job& job);
isograd::bench::Contestant* enter_blocked_eigen(const isograd::bench::Job& job);
isograd::bench::Contestant* enter_ensmallen(const isograd::bench::Job& job);
isograd::bench::Contestant* enter_ceres(const isograd::bench::Job& job);
}
#pragma GCC visibility pop
