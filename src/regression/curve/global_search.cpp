#include "regression/curve/global_search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "derivative/step.hpp"

namespace isograd::regression::curve {
namespace {

using differences::infinity;

// A pass costs the square of the parameter count, and random points are no use in many dimensions.
constexpr std::size_t max_parameter_count = 32;

// For each nonlinear parameter up to GlobalSearch::get_effort(), in one round.
constexpr std::size_t draw_count = 24;
constexpr std::size_t mutation_count = 8;

// The local searches of a round.
constexpr std::size_t seed_count = 3;
constexpr std::size_t neighbor_count = 2;
constexpr std::uint64_t max_local_steps = 40;
constexpr double local_tolerance = 1e-4;

// The search ends once this many independent seeds have reached a best point of full rank.
constexpr std::size_t min_hit_count = 4;
constexpr std::size_t max_round_count = 12;

// Losses that differ by a smaller fraction belong to the same minimum.
constexpr double min_relative_gain = 1e-6;

std::size_t count_deficiency(const Marquardt& solver) {
  return solver.point().size() - solver.local().held().size() - solver.local().rank();
}

bool is_near(double value, double start) {
  const double ratio = value / start;
  return ratio >= 1.0 / 3 && ratio <= 3;
}

bool is_placeholder(double value) {
  return value == 0 || value == 1;
}

}  // namespace

GlobalSearch::GlobalSearch(const Problem& problem, const Point& start)
    : problem_(problem), start_(start), sample_(RowSample::draw(problem)) {}

std::optional<double> GlobalSearch::find_pole(const Point& point) const {
  return sample_->find_pole(point);
}

double GlobalSearch::compute_penalty(const Point& point) const {
  // The fraction of the loss that a spike or an alias can remove by fitting noise.
  const double max_penalty = std::min(1.0, 20 / static_cast<double>(sample_->get_row_count()));
  // A peak that the rows resolve stays below this.
  constexpr double max_resolved_oscillation = 1.25;
  const double oscillation = sample_->compute_oscillation(point);
  return 1 + max_penalty *
                 (find_pole(point) ? 1 : std::max(0.0, 1 - max_resolved_oscillation / oscillation));
}

void GlobalSearch::classify_parameters() {
  if (generator_) {
    return;
  }
  linear_ = find_linear_parameters(*sample_, generator_.emplace(*sample_, start_));
  for (std::size_t index = 0; index < start_.size(); ++index) {
    if (!problem_.is_fixed(index) && !std::ranges::binary_search(linear_, index)) {
      nonlinear_.push_back(index);
    }
  }
}

const Indices& GlobalSearch::get_linear_parameters() {
  classify_parameters();
  return linear_;
}

bool GlobalSearch::is_convex() {
  classify_parameters();
  return nonlinear_.empty();
}

bool GlobalSearch::has_initial_guess() {
  if (std::ranges::none_of(start_, is_placeholder)) {
    return true;
  }
  classify_parameters();
  return !std::ranges::all_of(nonlinear_,
                              [&](std::size_t index) { return is_placeholder(start_[index]); });
}

bool GlobalSearch::is_near_initial_guess(const Point& point) {
  for (std::size_t index = 0; index < start_.size(); ++index) {
    if (!is_placeholder(start_[index]) && !is_near(point[index], start_[index]) &&
        !std::ranges::binary_search(get_linear_parameters(), index)) {
      return false;
    }
  }
  return has_initial_guess();
}

bool GlobalSearch::matches_start(const Point& point) const {
  return std::ranges::equal(point, start_, [](double value, double start) {
    return start == 0 || is_near(value, start);
  });
}

const std::optional<Point>& GlobalSearch::get_best_point() {
  run();
  return best_point_;
}

std::size_t GlobalSearch::get_generic_rank() {
  run();
  return seed_ranks_.size() < 2 ? 0 : seed_ranks_[1];
}

bool GlobalSearch::confirms(const Point& point) {
  return is_convex() || (!improves_on(point) && is_corroborated_);
}

bool GlobalSearch::improves_on(const Point& point) {
  if (!get_best_point()) {
    return false;
  }
  const double loss = compute_penalty(point) * sample_->get_problem().loss(point);
  if (problem_.input().count_unmasked_rows() <= RowSample::max_row_count) {
    return best_loss_ < (1 - min_relative_gain) * loss;
  }
  // On a proper sample, the same minimum lies a little to one side, and is lower by chance.
  const double max_chance_gain =
      16 * static_cast<double>(start_.size()) / static_cast<double>(sample_->get_row_count());
  return best_loss_ < (1 - max_chance_gain) * loss ||
         best_loss_ < (1 - min_relative_gain) * minimize(make_solver(point)).loss;
}

GlobalSearch::Candidate GlobalSearch::project(Point point) const {
  const Problem& problem = sample_->get_problem();
  point = solve_linear_parameters(problem, std::move(point), linear_);
  const double loss = problem.loss(point);
  return {std::move(point), std::isfinite(loss) ? loss : infinity};
}

Marquardt GlobalSearch::make_solver(const Point& point) const {
  return {sample_->get_problem(), point, local_tolerance, linear_};
}

// The loss of the result is penalized.
GlobalSearch::Candidate GlobalSearch::minimize(Marquardt solver) const {
  solver.run(max_local_steps);
  return {solver.point(), compute_penalty(solver.point()) * solver.loss(),
          count_deficiency(solver)};
}

// Perturbs one nonlinear parameter, or redraws one or two.
GlobalSearch::Candidate GlobalSearch::mutate(const Candidate& parent) {
  Point point = parent.point;
  const std::size_t redraw_count = generator_->draw_index(2) * (1 + generator_->draw_index(2));
  for (std::size_t change = 0; change < std::max<std::size_t>(redraw_count, 1); ++change) {
    const std::size_t index = nonlinear_[generator_->draw_index(nonlinear_.size())];
    point[index] = redraw_count == 0 ? generator_->perturb_value(index, point[index])
                                     : generator_->draw_value(index);
  }
  return project(std::move(point));
}

// The best of independent draws, each then improved by random mutations. An asymptote of the model
// can outscore most draws near the answer, so `prefer_full_rank` passes over the draws on one.
std::vector<GlobalSearch::Candidate> GlobalSearch::draw_seeds(bool prefer_full_rank) {
  std::vector<Candidate> seeds;
  while (seeds.size() < draw_count * get_effort()) {
    Point point = start_;
    for (const std::size_t index : nonlinear_) {
      point[index] = generator_->draw_value(index);
    }
    seeds.push_back(project(std::move(point)));
  }
  std::ranges::stable_sort(seeds, {}, &Candidate::loss);
  if (prefer_full_rank) {
    seeds.resize(draw_count);
    for (Candidate& seed : seeds) {
      seed.deficiency =
          seed.loss < infinity ? count_deficiency(make_solver(seed.point)) : start_.size();
    }
    std::ranges::stable_sort(seeds, {}, &Candidate::deficiency);
  }
  seeds.resize(seed_count);
  for (Candidate& seed : seeds) {
    for (std::size_t trial = 0; !prefer_full_rank && trial < mutation_count * (get_effort() - 1);
         ++trial) {
      if (Candidate mutant = mutate(seed); mutant.loss < seed.loss) {
        seed = std::move(mutant);
      }
    }
  }
  return seeds;
}

std::vector<GlobalSearch::Candidate> GlobalSearch::draw_neighbors(Candidate center) {
  std::vector<Candidate> neighbors;
  while (neighbors.size() < draw_count * get_effort()) {
    neighbors.push_back(mutate(center));
    if (neighbors.back().loss < center.loss) {
      center = neighbors.back();
    }
  }
  std::ranges::stable_sort(neighbors, {}, &Candidate::loss);
  neighbors.resize(neighbor_count);
  return neighbors;
}

// Where the model is even in a parameter, as a peak is in its width, it keeps the start's sign.
void GlobalSearch::restore_signs(Candidate& best) const {
  for (const std::size_t index : nonlinear_) {
    Point mirrored = best.point;
    mirrored[index] = problem_.clamp(index, std::copysign(mirrored[index], start_[index]));
    if (mirrored == best.point) {
      continue;
    }
    Candidate candidate = project(std::move(mirrored));
    if (compute_penalty(candidate.point) * candidate.loss <= (1 + min_relative_gain) * best.loss) {
      best.point = std::move(candidate.point);
    }
  }
}

void GlobalSearch::run() {
  if (std::exchange(has_run_, true) || start_.size() > max_parameter_count || is_convex()) {
    return;
  }
  Candidate best{start_, infinity};
  std::size_t last_gain_round = 0;
  std::size_t hit_count = 0;
  std::size_t full_rank_count = 0;
  const auto has_full_rank = [&] { return best.deficiency == 0 && full_rank_count >= 2; };
  const auto search_from = [&](const Candidate& seed, std::size_t round, bool independent) {
    if (seed.loss == infinity) {
      return;
    }
    Marquardt solver = make_solver(seed.point);
    seed_ranks_.push_back(solver.local().rank());
    full_rank_count += count_deficiency(solver) == 0 ? 1 : 0;
    Candidate minimum = minimize(std::move(solver));
    if (minimum.loss < (1 - min_relative_gain) * best.loss) {
      last_gain_round = round;
      hit_count = minimum.loss < 0.99 * best.loss ? 0 : hit_count;
      best = minimum;
    }
    hit_count += independent && minimum.loss < 1.01 * best.loss ? 1 : 0;
  };
  search_from(project(start_), 0, true);
  for (std::size_t round = 0; round < max_round_count; ++round) {
    for (const Candidate& seed : draw_seeds(!has_full_rank() && round % 2 == 1)) {
      search_from(seed, round, true);
    }
    for (const Candidate& neighbor : draw_neighbors(best)) {
      search_from(neighbor, round, false);
    }
    is_corroborated_ = hit_count >= min_hit_count;
    // In a model with redundant parameters, no seed has full rank.
    const bool has_generic_rank = has_full_rank() || (full_rank_count == 0 && round >= 3);
    if (round > last_gain_round && is_corroborated_ && has_generic_rank &&
        compute_penalty(best.point) == 1) {
      break;
    }
  }
  std::ranges::sort(seed_ranks_, std::greater());
  if (best.loss < infinity) {
    restore_signs(best);
    best_point_ = std::move(best.point);
    best_loss_ = best.loss;
  }
}

}  // namespace isograd::regression::curve
