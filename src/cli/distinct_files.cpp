#include "cli/distinct_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include <isograd/error.hpp>
#include <isograd/io/output_file.hpp>

#include "io/output_path.hpp"

namespace isograd::cli {
namespace {

// Any other descriptor is, or may become, one of the program's own files.
void require_inherited_descriptor(const std::string& output) {
  if (const std::optional<int> descriptor = io::find_output_descriptor(output)) {
    const int flags = fcntl(*descriptor, F_GETFD);
    if (flags < 0 || (flags & FD_CLOEXEC) != 0) {
      throw ArgumentError(
          fmt::format("cannot write {}: descriptor {} is not open", output, *descriptor));
    }
  }
}

}  // namespace

std::size_t count_standard_outputs(const FileNames& outputs) {
  return static_cast<std::size_t>(std::ranges::count_if(
      outputs, [](const auto& output) { return output && io::is_standard_output(*output); }));
}

void require_distinct_files(const FileNames& outputs, const std::vector<std::string>& data_files,
                            const FileNames& other_inputs) {
  FileNames taken = other_inputs;
  taken.insert(taken.end(), data_files.begin(), data_files.end());
  if (std::ranges::count(taken, "-") > 1) {
    throw ArgumentError("only one file can come from standard input");
  }
  if (count_standard_outputs(outputs) > 1) {
    throw ArgumentError("only one file can go to standard output");
  }
  for (const std::optional<std::string>& output : outputs) {
    if (!output) {
      continue;
    }
    require_inherited_descriptor(*output);
    for (const std::optional<std::string>& other : taken) {
      if (other) {
        io::require_distinct(*output, *other);
      }
    }
    taken.push_back(output == "-" ? "/dev/stdout" : output);
  }
}

}  // namespace isograd::cli
