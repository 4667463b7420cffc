#pragma once

#include <span>
#include <vector>

#include "optimize/archive.hpp"
#include "optimize/curvature.hpp"
#include "optimize/descent.hpp"
#include "optimize/line_search.hpp"
#include "optimize/penalty.hpp"
#include "optimize/sample.hpp"
#include "optimize/update_rule.hpp"

namespace isograd::optimize {

// Steps without a rate: the optimizer gives a direction, and a line search the length.
class Searcher {
 public:
  enum class Next { evaluate, accept, stuck, unbounded };

  Searcher(const Run& run, const Objective& objective);

  // Both write the point to evaluate into `trial`. `slope` is the projected gradient at `here`.
  Next begin(const Penalty& penalty, const Sample& here, std::span<const double> slope,
             Sample& trial);
  Next consider(const Penalty& penalty, const Sample& here, std::span<const double> slope,
                Sample& trial);

  void exchange(Archive& archive);

 private:
  void choose_direction(std::span<const double> slope);
  double first_length(const Sample& here, double slope_norm) const;
  double noise(double value) const;
  Next place(const Penalty& penalty, const Sample& here, std::span<const double> slope,
             Sample& trial);
  Next restart(const Penalty& penalty, const Sample& here, std::span<const double> slope,
               Sample& trial);
  bool slide_to_minimum(const Penalty& penalty, const Sample& here, Sample& trial);
  void learn(const Penalty& penalty, const Sample& here, const Sample& trial);

  const Run& run_;
  const Objective& objective_;
  double precision_;
  UpdateRule rule_;
  Curvature curvature_;
  LineSearch search_;
  std::vector<double> direction_;
  std::vector<double> scratch_;
  // Whether the direction owes nothing to earlier steps, so that a restart cannot help.
  bool fresh_ = true;
  double start_value_ = 0;
  // The first gradient's norm. The rules see gradients in this unit, whatever the function's.
  double unit_ = 0;
  // The last step's length, and the curvature along it.
  double length_ = 0;
  double bend_ = 0;
  // The gradient's error in units of one evaluation's, which interpolation can build up.
  double drift_ = 1;
};

}  // namespace isograd::optimize
