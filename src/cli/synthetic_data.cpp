#include "cli/synthetic_data.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <isograd/error.hpp>

#include "cli/options.hpp"

namespace isograd::cli {

std::string_view dtype_name(io::Dtype dtype) {
  return dtype == io::Dtype::f32 ? "f32" : "f64";
}

Reader<io::Dtype> dtype_choice() {
  return choice<io::Dtype>({{"f64", io::Dtype::f64}, {"f32", io::Dtype::f32}});
}

std::optional<SyntheticRecipe> synthetic_recipe(std::string_view argument) {
  constexpr std::string_view prefix = "synthetic:";
  if (!argument.starts_with(prefix)) {
    return std::nullopt;
  }
  argument.remove_prefix(prefix.size());
  SyntheticRecipe recipe;
  Options keys;
  keys.add("rows", recipe.options.rows, count(1), "");
  keys.add("features", recipe.options.features, count(1, io::max_columns), "");
  keys.add("seed", recipe.options.seed, count(), "");
  keys.add("noise", recipe.options.noise, non_negative_number(), "");
  keys.add("condition", recipe.options.condition, positive_number(), "");
  keys.add("offset", recipe.options.offset, number(), "");
  keys.add("dtype", recipe.dtype, dtype_choice(), "");

  for (const auto item :
       argument.empty() ? std::vector<std::string_view>() : split_list(argument)) {
    const std::size_t equals = item.find('=');
    const auto key =
        std::ranges::find(keys.all(), lower_case(trim(item.substr(0, equals))), &Option::names);
    if (equals == std::string_view::npos || key == keys.all().end()) {
      throw ArgumentError(fmt::format(
          "synthetic data takes rows=, features=, seed=, noise=, condition=, offset= and dtype=, "
          "not '{}'",
          item));
    }
    if (std::exchange(key->given, true)) {
      throw ArgumentError(fmt::format("synthetic {} is given more than once", key->names));
    }
    try {
      key->store(trim(item.substr(equals + 1)));
    } catch (const ArgumentError& error) {
      throw ArgumentError(fmt::format("synthetic {}: {}", key->names, error.what()));
    }
  }
  if (recipe.options.rows == 0) {
    throw ArgumentError("synthetic data needs its size, as in synthetic:rows=1e6,features=32");
  }
  return recipe;
}

}  // namespace isograd::cli
