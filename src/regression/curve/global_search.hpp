#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "regression/curve/marquardt.hpp"
#include "regression/curve/projection.hpp"

namespace isograd::regression::curve {

// A multistart search with variable projection on a sample of the rows. Each result is computed on
// first use and depends only on the problem and the start, so a checkpoint need not hold it.
class GlobalSearch {
 public:
  // Both must outlive it.
  GlobalSearch(const Problem& problem, const Point& start);

  std::optional<double> find_pole(const Point& point) const;

  // A factor from 1 to 2 on the loss of a curve that has a pole or oscillates between the rows, so
  // that it is preferred only if it fits better than chance allows.
  double compute_penalty(const Point& point) const;

  const Indices& get_linear_parameters();

  // Whether some nonlinear parameter starts from a value other than the placeholders 0 and 1.
  bool has_initial_guess();

  // Whether the start has such guesses, and each is within a factor of 3 of its value at `point`.
  bool is_near_initial_guess(const Point& point);

  // Whether every parameter that does not start at 0 is within that factor of its start.
  bool matches_start(const Point& point) const;

  // The best point found, if any has a finite loss.
  const std::optional<Point>& get_best_point();

  // Whether the best point is another minimum than `point`, and fits the sample better.
  bool improves_on(const Point& point);

  // Whether the minimum at `point` is the global one: the model is linear, or independent seeds
  // agree on a best point that is no better.
  bool confirms(const Point& point);

  // The highest rank that the Jacobian has at two of the seeds, or 0.
  std::size_t get_generic_rank();

 private:
  struct Candidate {
    Point point;
    double loss;
    // The columns of the Jacobian that are zero or dependent, where that was measured.
    std::size_t deficiency = 0;
  };

  std::size_t get_effort() const { return std::min<std::size_t>(nonlinear_.size(), 6); }
  void classify_parameters();
  // Whether every free parameter is linear.
  bool is_convex();
  void run();
  Candidate project(Point point) const;
  Marquardt make_solver(const Point& point) const;
  Candidate minimize(Marquardt solver) const;
  Candidate mutate(const Candidate& parent);
  std::vector<Candidate> draw_seeds(bool prefer_full_rank);
  std::vector<Candidate> draw_neighbors(Candidate center);
  void restore_signs(Candidate& best) const;

  const Problem& problem_;
  const Point& start_;
  std::unique_ptr<const RowSample> sample_;
  // Present once the parameters are classified.
  std::optional<PointGenerator> generator_;
  Indices linear_;
  Indices nonlinear_;
  bool has_run_ = false;
  bool is_corroborated_ = false;
  std::optional<Point> best_point_;
  double best_loss_ = 0;
  // In descending order.
  std::vector<std::size_t> seed_ranks_;
};

}  // namespace isograd::regression::curve
