#include "regression/sparse_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "data/views.hpp"
#include "regression/elastic_net.hpp"
#include "regression/exact_fit.hpp"
#include "regression/lasso.hpp"
#include "regression/sums.hpp"
#include "regression/terms.hpp"

namespace isograd::regression {
namespace {

using Indices = std::vector<std::size_t>;

constexpr std::size_t most_rounds = 1000;
constexpr std::size_t least_newcomers = 32;

// For rows whose features are the model's terms, and one target.
class WorkingSet {
 public:
  WorkingSet(const Input& input, bool intercept, const Penalty& penalty)
      : input_(input),
        penalty_(penalty),
        doubles_(input.source, 1, nullptr),
        statistics_(describe(input)),
        coordinates_(
            Terms(input, 1, intercept, TermKind::raw_powers).standard_coordinates(statistics_, 0)),
        l1_(coordinates_.l1_by_term(penalty.l1, 0)) {}

  // Adds its passes and its rounds to `result`.
  std::optional<TargetFit> solve(FitResult& result) {
    // With more members than rows, moments are singular but for the L2 penalty, and slow to solve.
    const std::size_t dense_member_count =
        std::clamp<std::size_t>(input_.count_unmasked_rows(), 256, 1024);
    bool can_try_dual = penalty_.l2 != 0;
    for (std::size_t round = 0; round < most_rounds; ++round) {
      const data::FeatureSource members(input_.source, members_);
      const DirectSolution solution =
          solve_least_squares(input_.with(members), 1, coordinates_.intercept(), penalty_);
      TargetFit fit = widened_fit(solution);
      const Indices wanted = wanted_terms(fit.last_iterate);
      result.epochs += solution.passes + 1;
      ++result.steps;
      if (wanted.empty() && solution.settled) {
        return fit;
      }
      std::erase_if(members_,
                    [&](std::size_t term) { return fit.last_iterate.coefficients[term] == 0; });
      if ((!solution.settled || members_.size() > dense_member_count) &&
          std::exchange(can_try_dual, false)) {
        if (auto dense_fit = solve_elastic_net(get_double_rows(), coordinates_.intercept(),
                                               statistics_, penalty_, result)) {
          result.settings.solver = "conjugate gradients";
          result.settings.gradient = GradientMethod::stream;
          result.message = "solved by conjugate gradients on the terms that the L1 penalty keeps";
          return dense_fit;
        }
      }
      if (!solution.settled || members_.size() + least_newcomers >= max_moment_columns) {
        break;
      }
      const std::size_t newcomers =
          std::min({wanted.size(), std::max(least_newcomers, members_.size() / 2),
                    max_moment_columns - 1 - members_.size()});
      members_.insert(members_.end(), wanted.begin(),
                      wanted.begin() + static_cast<std::ptrdiff_t>(newcomers));
      std::ranges::sort(members_);
    }
    return std::nullopt;
  }

 private:
  Input get_double_rows() const {
    return input_.source.is_float() ? input_.with(doubles_) : input_;
  }

  // With a zero for each term that is no member.
  TargetFit widened_fit(const DirectSolution& solution) const {
    TargetFit fit = target_fit(solution, 0);
    std::vector<double> coefficients(coordinates_.terms());
    for (std::size_t at = 0; at < members_.size(); ++at) {
      coefficients[members_[at]] = fit.last_iterate.coefficients[at];
    }
    fit.last_iterate.coefficients = std::move(coefficients);
    return fit;
  }

  // The other terms whose pull exceeds their penalty by more than rounding, the strongest first.
  Indices wanted_terms(const Model& model) const {
    const std::size_t terms = coordinates_.terms();
    const Input rows = get_double_rows();
    std::vector<double> sums(sums_width(rows.source));
    target_sums(rows.pass(coordinates_.frame()), coordinates_.from_model(model, 0).data(), 0,
                sums.data());
    const Mean mean(Loss::mse, sums[terms + kernels::weight_sum]);
    // The intercept's rounding would otherwise pull on a column whose centre is not its mean.
    const double common = coordinates_.intercept() ? sums[terms + kernels::intercept_sum] : 0;
    std::vector<double> excess(terms);
    Indices wanted;
    for (std::size_t term = 0; term < terms; ++term) {
      const double offset =
          (statistics_.mean[term] - coordinates_.centre(term)) * coordinates_.scale(term);
      excess[term] = compute_l1_violation(mean.gradient(sums[term] - offset * common), l1_[term]);
      if (excess[term] > 0 && !std::ranges::binary_search(members_, term)) {
        wanted.push_back(term);
      }
    }
    std::ranges::sort(wanted, {}, [&](std::size_t term) { return std::pair(-excess[term], term); });
    return wanted;
  }

  Input input_;
  Penalty penalty_;
  data::TermSource doubles_;
  ColumnStatistics statistics_;
  Coordinates coordinates_;
  std::vector<double> l1_;
  // In rising order.
  Indices members_;
};

}  // namespace

std::optional<FitResult> fit_sparse(const Input& input, const FitOptions& options) {
  const Terms terms(input, options.degree, options.intercept, TermKind::unscaled_powers);
  FitResult result;
  result.status = Status::converged;
  result.settings.solver = "working set";
  result.settings.gradient = GradientMethod::moments;
  result.message = "solved from the moments of the terms that the L1 penalty keeps";
  result.gradient_norm = NAN;
  for (std::size_t target = 0; target < input.source.shape().targets; ++target) {
    const data::TargetRangeSource one(terms.input().source, target, 1);
    std::optional<TargetFit> fit =
        WorkingSet(input.with(one), options.intercept, Penalty::of(options)).solve(result);
    if (!fit) {
      return std::nullopt;
    }
    fit->last_iterate.degree = options.degree;
    fit->last_iterate.indicator_features = terms.get_indicator_features();
    result.targets.push_back(std::move(*fit));
  }
  return result;
}

}  // namespace isograd::regression
