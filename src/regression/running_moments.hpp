#pragma once

#include <cstddef>

#include "regression/coordinates.hpp"
#include "regression/moments.hpp"

namespace isograd::regression {

// Exact moments of rows that are seen once. The first rows may say nothing of the range of the
// rest, as when they are sorted, so the moments move to new coordinates as that range grows.
class RunningMoments {
 public:
  // Here and in `add`, some row has weight. `summary` is the chunk's checked_summary. Both throw
  // DataError for values that cannot be fitted.
  RunningMoments(const Input& first, const Summary& summary, std::size_t degree, bool intercept,
                 TermKind kind);

  // If it throws, nothing was added.
  void add(const Input& more, const Summary& summary);

  // The moments hold every power, because a later chunk may show that a feature is no indicator.
  // These coordinates omit the powers of the features that are indicators in all rows so far.
  Coordinates make_coordinates() const;
  const Moments& moments() const { return moments_; }

 private:
  bool suit(const Summary& summary) const;
  Moments moved_to(const Coordinates& next) const;

  TermKind kind_;
  // Of all the rows so far, and of those that the coordinates were chosen for.
  Summary seen_;
  Summary covered_;
  Coordinates coordinates_;
  Moments moments_;
};

}  // namespace isograd::regression
