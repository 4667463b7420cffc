#include "regression/lasso.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "regression/cholesky.hpp"

// Coordinate descent guesses which terms are in, and with which signs. An active-set method then
// solves for them exactly and mends the guess, so the answer does not rest on slow convergence.
namespace isograd::regression {
namespace {

struct Problem {
  const Covariance& covariance;
  std::size_t target;
  const std::vector<double>& ridge;
  const std::vector<double>& l1;

  std::size_t terms() const { return l1.size(); }

  // A trace of ridge, far below the data's own rounding, keeps dependent terms solvable.
  DoubleDouble diagonal(std::size_t term) const {
    return covariance(term, term) + widened(ridge.empty() ? 0 : ridge[term]) +
           widened(0x1p-88 * covariance.mean_square(term));
  }
};

std::vector<double> guess(const Problem& problem) {
  constexpr int sweeps = 200;
  std::vector<double> point(problem.terms());
  // c − C·θ
  std::vector<double> pull(problem.terms());
  for (std::size_t term = 0; term < pull.size(); ++term) {
    pull[term] = problem.covariance(problem.target, term).high;
  }
  bool signs_changed = true;
  for (int sweep = 0; sweep < sweeps && (signs_changed || sweep < 8); ++sweep) {
    signs_changed = false;
    for (std::size_t term = 0; term < point.size(); ++term) {
      const double free_pull = pull[term] + problem.covariance(term, term).high * point[term];
      const double excess = std::abs(free_pull) - problem.l1[term] / 2;
      const double next =
          excess > 0 ? std::copysign(excess, free_pull) / problem.diagonal(term).high : 0;
      signs_changed =
          signs_changed || (next > 0) != (point[term] > 0) || (next < 0) != (point[term] < 0);
      for (std::size_t other = 0; next != point[term] && other < point.size(); ++other) {
        pull[other] -= problem.covariance(term, other).high * (next - point[term]);
      }
      point[term] = next;
    }
  }
  return point;
}

template <class Number>
class ActiveSet {
 public:
  // A guess may hold far more terms than the data has rank, and each would take a round to drop. So
  // the largest go in first, and only while they bring something new.
  ActiveSet(const Problem& problem, const std::vector<double>& start) : problem_(problem) {
    std::vector<std::pair<double, std::size_t>> by_size;
    for (std::size_t term = 0; term < start.size(); ++term) {
      if (start[term] != 0) {
        by_size.emplace_back(-start[term] * start[term] * problem.diagonal(term).high, term);
      }
    }
    std::ranges::sort(by_size);
    for (const auto& [size, term] : by_size) {
      auto candidate = candidate_of(term);
      if (widened(candidate.pivot).high > 1e-6 * problem.diagonal(term).high) {
        cholesky_.accept(std::move(candidate));
        members_.push_back({term, start[term] > 0 ? 1.0 : -1.0, as<Number>({start[term], 0})});
      }
    }
  }

  std::optional<ExactPoint> solve() {
    for (std::size_t round = 0; round < 20 * problem_.terms() + 100; ++round) {
      if (move_towards(solve_with_signs()) && !admit_one()) {
        ExactPoint point(problem_.terms());
        for (const Member& member : members_) {
          point[member.term] = widened(member.value);
        }
        return point;
      }
    }
    return std::nullopt;
  }

 private:
  struct Member {
    std::size_t term;
    double sign;
    Number value;
  };

  std::vector<Number> entries_of(std::size_t term) const {
    std::vector<Number> entries(members_.size());
    for (std::size_t index = 0; index < entries.size(); ++index) {
      entries[index] = as<Number>(problem_.covariance(term, members_[index].term));
    }
    return entries;
  }

  typename Cholesky<Number>::Candidate candidate_of(std::size_t term) const {
    return cholesky_.candidate(entries_of(term), as<Number>(problem_.diagonal(term)));
  }

  // With the signs fixed, the penalty is linear.
  std::vector<Number> solve_with_signs() const {
    std::vector<Number> b;
    b.reserve(members_.size());
    for (const Member& member : members_) {
      b.push_back(as<Number>(problem_.covariance(problem_.target, member.term) -
                             widened(member.sign * problem_.l1[member.term] / 2)));
    }
    return cholesky_.solve(std::move(b));
  }

  // Goes as far as the signs hold, and drops the term that reaches zero. True if none did.
  bool move_towards(const std::vector<Number>& goal) {
    std::size_t blocking = members_.size();
    Number share = as<Number>({1, 0});
    for (std::size_t index = 0; index < members_.size(); ++index) {
      const Member& member = members_[index];
      if (widened(goal[index]).high * member.sign < 0) {
        const Number reach = member.value / (member.value - goal[index]);
        if (blocking == members_.size() || widened(reach - share).high < 0) {
          share = reach;
          blocking = index;
        }
      }
    }
    const bool arrives = blocking == members_.size();
    for (std::size_t index = 0; index < members_.size(); ++index) {
      Number& value = members_[index].value;
      value = arrives ? goal[index] : value + share * (goal[index] - value);
    }
    if (!arrives) {
      members_.erase(members_.begin() + static_cast<std::ptrdiff_t>(blocking));
      cholesky_.remove(blocking);
    }
    return arrives;
  }

  // Brings in the term whose pull most exceeds its penalty. False if none does.
  bool admit_one() {
    const double rounding = problem_.covariance.is_exact() ? 0x1p-80 : 0x1p-44;
    std::vector<Number> values;
    std::vector<bool> is_member(problem_.terms());
    double size = std::sqrt(problem_.covariance.mean_square(problem_.target));
    for (const Member& member : members_) {
      values.push_back(member.value);
      is_member[member.term] = true;
      size += std::abs(widened(member.value).high) *
              std::sqrt(problem_.covariance.mean_square(member.term));
    }
    double largest = rounding * size;
    std::optional<Member> best;
    for (std::size_t term = 0; term < problem_.terms(); ++term) {
      const double length = std::sqrt(problem_.covariance.mean_square(term));
      if (is_member[term] || length == 0) {
        continue;
      }
      const Number fitted = dot(entries_of(term).data(), values.data(), values.size());
      const double pull = (problem_.covariance(problem_.target, term) - widened(fitted)).high;
      const double excess = (std::abs(pull) - (1 + 0x1p-48) * problem_.l1[term] / 2) / length;
      if (excess > largest) {
        largest = excess;
        best = Member{term, pull > 0 ? 1.0 : -1.0, Number{}};
      }
    }
    if (best) {
      cholesky_.accept(candidate_of(best->term));
      members_.push_back(*best);
    }
    return best.has_value();
  }

  const Problem& problem_;
  std::vector<Member> members_;
  Cholesky<Number> cholesky_;
};

}  // namespace

std::optional<ExactPoint> solve_lasso(const Covariance& covariance, std::size_t target,
                                      const std::vector<double>& ridge,
                                      const std::vector<double>& l1) {
  const Problem problem{covariance, target, ridge, l1};
  return covariance.is_exact() ? ActiveSet<DoubleDouble>(problem, guess(problem)).solve()
                               : ActiveSet<double>(problem, guess(problem)).solve();
}

}  // namespace isograd::regression
