#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/double_double.hpp"

namespace isograd::regression {

using kernels::DoubleDouble;

// Solvers are written once, for double and for DoubleDouble.
template <class Number>
Number as(DoubleDouble value) {
  if constexpr (std::is_same_v<Number, double>) {
    return value.high;
  } else {
    return value;
  }
}

inline DoubleDouble widened(double value) {
  return {value, 0};
}

inline DoubleDouble widened(DoubleDouble value) {
  return value;
}

// Four partial sums, so that no addition waits for the one before.
template <class Number>
Number dot(const Number* a, const Number* b, std::size_t count) {
  Number sums[4] = {};
  std::size_t at = 0;
  for (; at + 4 <= count; at += 4) {
    for (std::size_t lane = 0; lane < 4; ++lane) {
      sums[lane] = sums[lane] + a[at + lane] * b[at + lane];
    }
  }
  for (; at < count; ++at) {
    sums[0] = sums[0] + a[at] * b[at];
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

// A = L·D·Lᵀ, grown a column at a time so that the caller can turn one down. On a Gram matrix this
// is Gram–Schmidt: a pivot is the squared length of what is new in its column.
template <class Number>
class Cholesky {
 public:
  using Vector = std::vector<Number>;

  struct Candidate {
    Vector row;
    Number pivot;
  };

  std::size_t size() const { return pivots_.size(); }
  Number pivot(std::size_t index) const { return pivots_[index]; }

  // The next row of L and its pivot, from the new column's entries against those already here.
  Candidate candidate(Vector entries, Number diagonal) const {
    forward(entries);
    Vector row = divided(entries);
    const Number pivot = diagonal - dot(row.data(), entries.data(), size());
    return {std::move(row), pivot};
  }

  void accept(Candidate candidate) {
    rows_.push_back(std::move(candidate.row));
    pivots_.push_back(candidate.pivot);
  }

  // Takes a column out. What it explained of the later ones goes back to them as an update of rank
  // one (Gill, Golub, Murray and Saunders 1974, method C1).
  void remove(std::size_t index) {
    const auto at = static_cast<std::ptrdiff_t>(index);
    Number weight = pivots_[index];
    rows_.erase(rows_.begin() + at);
    pivots_.erase(pivots_.begin() + at);
    Vector leads(size());
    Vector gains(size());
    for (std::size_t i = index; i < size(); ++i) {
      Vector& row = rows_[i];
      Number lead = row[index];
      row.erase(row.begin() + at);
      for (std::size_t j = index; j < i; ++j) {
        lead = lead - leads[j] * row[j];
        row[j] = row[j] + gains[j] * lead;
      }
      const Number pivot = pivots_[i] + weight * lead * lead;
      leads[i] = lead;
      gains[i] = weight * lead / pivot;
      weight = weight * pivots_[i] / pivot;
      pivots_[i] = pivot;
    }
  }

  // L⁻ᵀ·v. Of a candidate's row, this gives the mix of earlier columns that comes nearest to it.
  Vector backward(Vector v) const {
    for (std::size_t i = v.size(); i-- > 0;) {
      const Number known = v[i];
      for (std::size_t j = 0; j < i; ++j) {
        v[j] = v[j] - rows_[i][j] * known;
      }
    }
    return v;
  }

  // A⁻¹·v
  Vector solve(Vector v) const {
    forward(v);
    return backward(divided(std::move(v)));
  }

 private:
  void forward(Vector& v) const {
    for (std::size_t i = 0; i < size(); ++i) {
      v[i] = v[i] - dot(rows_[i].data(), v.data(), i);
    }
  }

  Vector divided(Vector v) const {
    for (std::size_t i = 0; i < size(); ++i) {
      v[i] = v[i] / pivots_[i];
    }
    return v;
  }

  std::vector<Vector> rows_;
  Vector pivots_;
};

}  // namespace isograd::regression
