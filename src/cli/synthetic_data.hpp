#pragma once

#include <optional>
#include <string_view>

#include <isograd/io/reader.hpp>
#include <isograd/synthetic.hpp>

#include "cli/values.hpp"

namespace isograd::cli {

std::string_view dtype_name(io::Dtype dtype);
Reader<io::Dtype> dtype_choice();

struct SyntheticRecipe {
  SyntheticOptions options;
  std::optional<io::Dtype> dtype;
};

// Reads "synthetic:rows=1e8,features=32,seed=1". Anything else is a file's name, and gives nothing.
std::optional<SyntheticRecipe> synthetic_recipe(std::string_view argument);

}  // namespace isograd::cli
