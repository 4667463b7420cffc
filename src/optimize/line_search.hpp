#pragma once

#include <optional>

namespace isograd::optimize {

// Looks along a line for a step that meets the strong Wolfe conditions or, where values no longer
// differ, the approximate ones of Hager and Zhang (2005). The caller makes the evaluations, so
// that several runs can share them. On a parabola the second trial is exact.
class LineSearch {
 public:
  struct Trial {
    double step = 0;
    double value = 0;
    double slope = 0;
  };

  enum class Verdict { accept, retry, fail };

  LineSearch() = default;

  // A value up to `noise` above the origin's may be rounding error. The slope must shrink to
  // `flatness` times the origin's, which is negative.
  LineSearch(Trial origin, double first_step, double noise, double flatness);

  // The step to evaluate next.
  double step() const { return step_; }

  // Whether every trial so far was lower and still steep.
  bool expanding() const { return !far_ && near_.step > 0; }

  Verdict judge(double value, double slope);

 private:
  double extrapolate(const Trial& last) const;
  double interpolate(const Trial& far, bool crept) const;

  Trial origin_;
  // A minimum lies between these two; `near_` is low and slopes down.
  Trial near_;
  std::optional<Trial> far_;
  double step_ = 0;
  double noise_ = 0;
  double flatness_ = 0;
  int trials_ = 0;
  bool settling_ = false;
};

}  // namespace isograd::optimize
