#pragma once

#include <cstddef>

#include "derivative/noise.hpp"

namespace isograd::differences {

// Whether the difference quotients of `order` 1 or 2 on a side of x fail to converge before
// rounding error hides them. With order 1 they do so at a jump, and for 1 + sqrt(x) or 1 + x·log(x)
// at 0.
bool is_singular(const Curve& curve, const Neighbourhood& near, std::size_t order);

}  // namespace isograd::differences
