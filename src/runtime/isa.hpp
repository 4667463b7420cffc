#pragma once

#include <isograd/engine.hpp>

#include "kernels/table.hpp"

namespace isograd::runtime {

const kernels::Table& kernels_of(const Engine& engine);

}  // namespace isograd::runtime
