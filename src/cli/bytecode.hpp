#pragma once

#include <vector>

#include "cli/expression.hpp"

namespace mu {
struct SToken;
}

namespace isograd::cli {

// The steps of muparser's unoptimised postfix code, whose variables lie in the array `variables`.
std::vector<Operation> operations_of(const mu::SToken* code, const double* variables);

}  // namespace isograd::cli
