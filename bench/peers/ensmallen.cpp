#include <algorithm>
#include <ensmallen.hpp>

#include "contestant.hpp"

namespace isograd::bench {
namespace {

// The MSE as a separable function. Armadillo keeps a point in each column, which is row-major data.
// Shuffling an index is cheaper than the usual shuffling of the data.
template <class T>
class SeparableMse {
 public:
  explicit SeparableMse(const Job& job)
      : x_(const_cast<T*>(static_cast<const T*>(job.x)), job.features, job.rows, false, true),
        y_(const_cast<T*>(static_cast<const T*>(job.y)), job.rows, false, true) {}

  std::size_t NumFunctions() const { return x_.n_cols; }

  void Shuffle() { order_ = arma::randperm(x_.n_cols); }

  T Evaluate(const arma::Mat<T>& parameters, std::size_t first, std::size_t count) {
    const arma::uword features = x_.n_rows;
    const auto rows = order_.subvec(first, first + count - 1);
    batch_ = x_.cols(rows);
    residuals_ = batch_.t() * parameters.col(0).head(features);
    residuals_ += parameters(features) - y_.elem(rows);
    return arma::dot(residuals_, residuals_);
  }

  T EvaluateWithGradient(const arma::Mat<T>& parameters, std::size_t first, arma::Mat<T>& gradient,
                         std::size_t count) {
    const T squares = Evaluate(parameters, first, count);
    const arma::uword features = x_.n_rows;
    const T factor = 2 / static_cast<T>(count);
    gradient.set_size(features + 1, 1);
    gradient.col(0).head(features) = factor * (batch_ * residuals_);
    gradient(features) = factor * arma::accu(residuals_);
    return squares;
  }

 private:
  const arma::Mat<T> x_;
  const arma::Col<T> y_;
  arma::uvec order_;
  arma::Mat<T> batch_;
  arma::Col<T> residuals_;
};

template <class T>
Contestant one_epoch(const Job& job) {
  return [job](double* answer) {
    SeparableMse<T> function(job);
    // The optimiser would shuffle only after the epoch.
    function.Shuffle();
    ens::StandardSGD optimiser(job.rate, job.batch_size, job.rows, -1, false);
    arma::Mat<T> parameters(job.features + 1, 1, arma::fill::zeros);
    optimiser.Optimize(function, parameters);
    std::copy(parameters.begin(), parameters.end(), answer);
  };
}

}  // namespace
}  // namespace isograd::bench

isograd::bench::Contestant* enter_ensmallen(const isograd::bench::Job& job) {
  return in_precision(job, [&]<class T>(T) { return isograd::bench::one_epoch<T>(job); });
}
