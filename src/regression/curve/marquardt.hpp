#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "optimize/archive.hpp"
#include "regression/curve/linearisation.hpp"

namespace isograd::regression::curve {

// Levenberg–Marquardt with Moré's scaling and Nielsen's damping. Where the loss can no longer tell
// better from worse, Gauss–Newton steps go on for as long as they get shorter.
class Marquardt {
 public:
  // First dampings. Short first steps keep a poor start from leaping onto a plateau.
  static constexpr double cautious = 100;
  static constexpr double bold = 1e-4;

  // The loss must be finite at `start`. With a tolerance of 0 it goes as far as is worth a pass.
  Marquardt(const Problem& problem, const Point& start, double tolerance,
            double damping = cautious);

  // With variable projection: the `linear` parameters are solved for after every step. Such a run
  // cannot be saved.
  Marquardt(const Problem& problem, const Point& start, double tolerance, Indices linear);

  // Takes over from a run that has converged on a sample of the problem's rows.
  Marquardt(const Problem& problem, const Marquardt& sampled, double tolerance);

  // Goes on from what `save` wrote.
  Marquardt(const Problem& problem, optimize::Archive& archive, double tolerance);
  void save(optimize::Archive& archive) const;

  // False when there is no step left to take.
  bool step();

  // Steps until there is none, or for at most this many. Returns whether it is then stationary.
  bool run(std::uint64_t most_steps);

  // An offset of this much is a hundred-millionth of the loss.
  static constexpr double stationary_offset = 1e-4;

  // Once no step is left: whether the offset is as near to zero as the model lets it come.
  bool stationary() const;

  const Point& point() const { return state_.point; }
  double loss() const { return state_.loss; }
  double damping() const { return state_.damping; }
  // At the point or, after a last step too short to change it, at the one before.
  const Linearisation& local() const { return local_; }

 private:
  struct State {
    Point point;
    std::vector<Spacing> spacings;
    // The longest that each column of J has lately been.
    std::vector<double> scales;
    std::uint64_t order = central_order;
    double loss = 0;
    double damping = 0;
    // Linearisation::reach before the last step.
    double last_reach = 0;
    bool polishing = false;

    void exchange(optimize::Archive& archive);
  };

  static State fresh(const Problem& problem, const Point& start, double damping,
                     std::uint64_t order);
  static State inherited(const Problem& problem, State sampled);
  static State restored(const Problem& problem, optimize::Archive& archive);
  Marquardt(const Problem& problem, State state, double tolerance, Indices linear = {});

  Linearisation linearise(Point point, std::uint64_t order) const;
  void adopt(Linearisation local);
  void move_to(Linearisation local, std::uint64_t order);
  void recalibrate(std::uint64_t order);
  bool meets_tolerance() const;
  bool is_one_step_away() const;
  bool take_last_step();
  Linearisation corrected(Linearisation trial, double promise, std::uint64_t order) const;
  bool is_trusted(const Point& to, double ratio) const;
  bool take_damped_step();
  bool polish();

  const Problem* problem_;
  double tolerance_;
  Indices linear_;
  State state_;
  Linearisation local_;
  bool finished_ = false;
};

}  // namespace isograd::regression::curve
