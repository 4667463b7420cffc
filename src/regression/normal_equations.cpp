#include "regression/normal_equations.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "regression/cholesky.hpp"

namespace isograd::regression {
namespace {

// Below this share of its column, a pivot in double has too few digits for one refinement.
constexpr double least_double_pivot = 1e-6;
// Below this share of its column, a pivot might be no more than the rounding of the stored values.
constexpr double suspect_pivot = 1e-8;
constexpr double exact_rounding = 0x1p-94;

// A mix whose parts are this much larger, in variance, than their sum magnifies their rounding.
constexpr double most_growth = 1e4;

DoubleDouble penalised_variance(const Covariance& covariance, const std::vector<double>& ridge,
                                std::size_t term) {
  return covariance(term, term) + widened(ridge.empty() ? 0 : ridge[term]);
}

// Each term in turn is the one of which those before it leave the largest share.
std::vector<std::size_t> most_novel_first(const Covariance& covariance,
                                          const std::vector<double>& ridge, std::size_t terms) {
  struct Waiting {
    std::size_t term;
    double size;
    DoubleDouble pivot;
    // Its row of L·D so far.
    ExactPoint row = {};

    double share() const { return size == 0 ? 0 : pivot.high / size; }
  };
  std::vector<Waiting> waiting;
  waiting.reserve(terms);
  for (std::size_t term = 0; term < terms; ++term) {
    waiting.push_back({term, covariance.mean_square(term) + (ridge.empty() ? 0 : ridge[term]),
                       penalised_variance(covariance, ridge, term)});
  }
  std::vector<std::size_t> order;
  ExactPoint pivots;
  while (!waiting.empty()) {
    const auto best = std::ranges::max_element(waiting, {}, &Waiting::share);
    Waiting next = std::move(*best);
    waiting.erase(best);
    order.push_back(next.term);
    if (next.share() <= exact_rounding) {
      continue;
    }
    std::ranges::transform(next.row, pivots, next.row.begin(), std::divides());
    pivots.push_back(next.pivot);
    for (Waiting& other : waiting) {
      const DoubleDouble entry = covariance(other.term, next.term) -
                                 dot(other.row.data(), next.row.data(), next.row.size());
      other.row.push_back(entry);
      other.pivot = other.pivot - entry * entry / next.pivot;
    }
  }
  return order;
}

template <class Number>
class Factored final : public NormalEquations {
  using Vector = std::vector<Number>;

 public:
  explicit Factored(std::size_t degree) : degree_(degree) {}

  bool factor(const Covariance& covariance, const std::vector<double>& ridge,
              const std::vector<Rounding>& rounding, const std::vector<std::size_t>& order) {
    terms_ = rounding.size();
    is_pivoted_ = !std::ranges::is_sorted(order);
    for (const std::size_t term : order) {
      const double added = ridge.empty() ? 0 : ridge[term];
      const double size = covariance.mean_square(term) + added;
      if (rounding[term].is_all && added == 0) {
        mixes_.emplace_back();
        dependences_.push_back({term, {}, term % degree_ != 0});
        continue;
      }
      Vector entries;
      for (const std::size_t earlier : kept_) {
        entries.push_back(as<Number>(covariance(term, earlier)));
      }
      auto candidate =
          cholesky_.candidate(entries, as<Number>(penalised_variance(covariance, ridge, term)));
      const double pivot = widened(candidate.pivot).high;
      if (!covariance.is_exact() && size != 0 && !(pivot > least_double_pivot * size)) {
        return false;
      }
      if (pivot > suspect_pivot * size ||
          !set_aside(covariance, term, candidate, rounding, added)) {
        kept_.push_back(term);
        cholesky_.accept(std::move(candidate));
      }
    }
    factor_sharing(covariance);
    return true;
  }

  // Whether a term was set aside as a mix so large that it may have hidden what is new in it.
  bool has_doubtful_mix() const { return doubtful_; }

  ExactPoint solve(const ExactPoint& b) const override {
    Vector kept;
    for (const std::size_t term : kept_) {
      kept.push_back(as<Number>(b[term]));
    }
    kept = cholesky_.solve(std::move(kept));
    ExactPoint solution(terms_);
    if (sharing_.size() != 0) {
      kept = sharing_.solve(std::move(kept));
      for (std::size_t index = 0; index < mixes_.size(); ++index) {
        const Vector& mix = mixes_[index];
        const std::size_t term = dependences_[index].term;
        solution[term] = widened(dot(mix.data(), kept.data(), mix.size()) * freedom_[term]);
      }
      for (std::size_t index = 0; index < kept_.size(); ++index) {
        kept[index] = kept[index] * freedom_[kept_[index]];
      }
    }
    for (std::size_t index = 0; index < kept_.size(); ++index) {
      solution[kept_[index]] = widened(kept[index]);
    }
    return solution;
  }

  ExactPoint inverse_root_column(std::size_t index) const override {
    Vector column(index + 1);
    column[index] = as<Number>({1 / std::sqrt(widened(cholesky_.pivot(index)).high), 0});
    column = cholesky_.backward(std::move(column));
    ExactPoint result(terms_);
    for (std::size_t at = 0; at <= index; ++at) {
      result[kept_[at]] = widened(column[at]);
    }
    return result;
  }

  ExactPoint compute_null_vector(std::size_t index) const override {
    const Vector& mix = mixes_[index];
    if (mix.empty()) {
      return {};
    }
    ExactPoint null_vector(terms_);
    null_vector[dependences_[index].term] = {1, 0};
    for (std::size_t position = 0; position < mix.size(); ++position) {
      null_vector[kept_[position]] = -widened(mix[position]);
    }
    return null_vector;
  }

  const std::vector<Dependence>& dependences() const override { return dependences_; }
  bool has_small_pivot() const override { return has_small_pivot_; }
  bool is_pivoted() const override { return is_pivoted_; }

 private:
  // Records the term as dependent if what is new in it is within the rounding of the mix of
  // earlier terms that comes nearest to it.
  bool set_aside(const Covariance& covariance, std::size_t term,
                 const typename Cholesky<Number>::Candidate& candidate,
                 const std::vector<Rounding>& rounding, double ridge) {
    Vector mix = cholesky_.backward(candidate.row);
    const double variance = covariance(term, term).high;
    double arithmetic = exact_rounding * covariance.mean_square(term);
    double stored = rounding[term].mean_square;
    double decimal = rounding[term].decimal_mean_square;
    double parts = 0;
    const bool constant = variance <= arithmetic;
    Dependence dependence{term, {}};
    for (std::size_t index = 0; !constant && index < mix.size(); ++index) {
      const std::size_t earlier = kept_[index];
      const double squared = widened(mix[index]).high * widened(mix[index]).high;
      arithmetic += squared * exact_rounding * covariance.mean_square(earlier);
      stored += squared * rounding[earlier].mean_square;
      decimal += squared * rounding[earlier].decimal_mean_square;
      parts += squared * covariance(earlier, earlier).high;
      if (squared * covariance(earlier, earlier).high > suspect_pivot * variance) {
        dependence.on.push_back(earlier);
      }
    }
    std::ranges::sort(dependence.on);
    const std::size_t first_power = term - term % degree_;
    dependence.surplus_power =
        term != first_power && std::ranges::all_of(dependence.on, [&](std::size_t other) {
          return other >= first_power && other < term;
        });
    stored += dependence.surplus_power ? 0 : decimal;
    has_small_pivot_ = has_small_pivot_ || !constant;
    const double pivot = widened(candidate.pivot).high;
    if (pivot > arithmetic && (ridge != 0 || pivot > stored || pivot > suspect_pivot * variance)) {
      return false;
    }
    if (constant || dependence.surplus_power) {
      mix.clear();
    } else {
      doubtful_ = doubtful_ || parts > most_growth * variance;
      dependence.residual_bound =
          std::sqrt(arithmetic + std::min(stored, suspect_pivot * variance));
    }
    mixes_.push_back(std::move(mix));
    dependences_.push_back(std::move(dependence));
    return true;
  }

  // With the dependent terms as mixes M of the kept ones and F = diag(1/variance), the shortest
  // solution is F·(I, M)ᵀ·u, where (I, M)·F·(I, M)ᵀ·u is the solution on the kept terms alone.
  void factor_sharing(const Covariance& covariance) {
    bool any_mix = false;
    for (const Vector& mix : mixes_) {
      any_mix = any_mix || !mix.empty();
    }
    if (!any_mix) {
      return;
    }
    for (std::size_t term = 0; term < terms_; ++term) {
      const double variance = covariance(term, term).high;
      freedom_.push_back(as<Number>({variance > 0 ? 1 / variance : 1, 0}));
    }
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      Vector entries(i + 1);
      entries[i] = freedom_[kept_[i]];
      for (std::size_t index = 0; index < mixes_.size(); ++index) {
        const Vector& mix = mixes_[index];
        const Number factor =
            i < mix.size() ? mix[i] * freedom_[dependences_[index].term] : Number{};
        for (std::size_t j = 0; i < mix.size() && j <= i; ++j) {
          entries[j] = entries[j] + factor * mix[j];
        }
      }
      const Number diagonal = entries.back();
      entries.pop_back();
      sharing_.accept(sharing_.candidate(std::move(entries), diagonal));
    }
  }

  std::size_t degree_;
  std::size_t terms_ = 0;
  Cholesky<Number> cholesky_;
  std::vector<std::size_t> kept_;
  std::vector<Dependence> dependences_;
  std::vector<Vector> mixes_;
  bool doubtful_ = false;
  bool has_small_pivot_ = false;
  bool is_pivoted_ = false;
  Vector freedom_;
  Cholesky<Number> sharing_;
};

template <class Number>
std::unique_ptr<NormalEquations> factor_in(const Covariance& covariance,
                                           const std::vector<double>& ridge,
                                           const std::vector<Rounding>& rounding,
                                           std::size_t degree) {
  // The columns' own order names the dependent ones as their user would, and is seldom unsound.
  std::vector<std::size_t> order(rounding.size());
  std::iota(order.begin(), order.end(), 0);
  auto equations = std::make_unique<Factored<Number>>(degree);
  if (!equations->factor(covariance, ridge, rounding, order)) {
    return nullptr;
  }
  if (equations->has_doubtful_mix()) {
    equations = std::make_unique<Factored<Number>>(degree);
    equations->factor(covariance, ridge, rounding,
                      most_novel_first(covariance, ridge, order.size()));
  }
  return equations;
}

}  // namespace

std::unique_ptr<NormalEquations> NormalEquations::factor(const Covariance& covariance,
                                                         const std::vector<double>& ridge,
                                                         const std::vector<Rounding>& rounding,
                                                         std::size_t degree) {
  return covariance.is_exact() ? factor_in<DoubleDouble>(covariance, ridge, rounding, degree)
                               : factor_in<double>(covariance, ridge, rounding, degree);
}

}  // namespace isograd::regression
