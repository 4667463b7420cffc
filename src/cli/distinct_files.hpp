#pragma once

#include <optional>
#include <string>
#include <vector>

namespace isograd::cli {

// Files that options may or may not have named.
using FileNames = std::vector<std::optional<std::string>>;

// The number of outputs that go to standard output, under any name.
std::size_t count_standard_outputs(const FileNames& outputs);

// Throws ArgumentError if an output would overwrite an input or another output, or names a
// descriptor that the process did not inherit.
void require_distinct_files(const FileNames& outputs, const std::vector<std::string>& data_files,
                            const FileNames& other_inputs = {});

}  // namespace isograd::cli
