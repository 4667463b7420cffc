#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace isograd::cli {

// Where each wanted name is among those offered: spelt exactly so, or else in another letter case
// or Unicode normalization form if that is unambiguous.
std::vector<std::optional<std::size_t>> match_names(const std::vector<std::string>& wanted,
                                                    const std::vector<std::string>& offered);

}  // namespace isograd::cli
