#include "io/output_path.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <string>

namespace isograd::io {
namespace {

namespace fs = std::filesystem;

// "-" stands for `standard_descriptor`.
std::optional<struct stat> get_file_status(const fs::path& path, int standard_descriptor) {
  struct stat status{};
  const int result =
      path == "-" ? fstat(standard_descriptor, &status) : stat(path.c_str(), &status);
  return result == 0 ? std::optional(status) : std::nullopt;
}

bool is_same_file(const std::optional<struct stat>& first,
                  const std::optional<struct stat>& second) {
  return first && second && first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool is_descriptor_path(const fs::path& resolved) {
  return resolved.native().starts_with("/proc/") && resolved.parent_path().filename() == "fd";
}

}  // namespace

fs::path resolve_symlinks(fs::path path) {
  constexpr int max_link_count = 64;
  std::error_code error;
  for (int link_count = 0; link_count < max_link_count; ++link_count) {
    const fs::path directory = fs::weakly_canonical(fs::absolute(path, error).parent_path(), error);
    if (error) {
      break;
    }
    path = directory / path.filename();
    if (is_descriptor_path(path) || !fs::is_symlink(path, error)) {
      break;
    }
    path = directory / fs::read_symlink(path, error);
  }
  return path;
}

std::optional<int> find_named_descriptor(const fs::path& path) {
  const fs::path resolved = resolve_symlinks(path);
  std::error_code error;
  if (!is_descriptor_path(resolved) ||
      !resolved.native().starts_with((fs::canonical("/proc/self", error) / "").native())) {
    return std::nullopt;
  }
  const std::string name = resolved.filename();
  int descriptor = 0;
  const auto [end, failure] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return failure == std::errc() && *end == '\0' ? std::optional(descriptor) : std::nullopt;
}

std::optional<int> find_output_descriptor(const fs::path& output) {
  if (output == "-") {
    return STDOUT_FILENO;
  }
  if (const std::optional<int> descriptor = find_named_descriptor(output)) {
    return descriptor;
  }
  // Replacing the file of a redirection would lose its contents, and what is printed later.
  const std::optional<struct stat> status = get_file_status(output, STDOUT_FILENO);
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    // A terminal or /dev/null has no contents to protect.
    if (is_same_file(status, get_file_status("-", descriptor)) && !S_ISCHR(status->st_mode)) {
      return descriptor;
    }
  }
  return std::nullopt;
}

bool is_stream_path(const fs::path& output) {
  std::error_code error;
  return find_output_descriptor(output) || is_descriptor_path(resolve_symlinks(output)) ||
         fs::is_other(output, error);
}

bool is_standard_output(const fs::path& output) {
  const std::optional<struct stat> status = get_file_status(output, STDOUT_FILENO);
  return find_output_descriptor(output) == STDOUT_FILENO ||
         (is_same_file(status, get_file_status("-", STDOUT_FILENO)) && !S_ISCHR(status->st_mode));
}

bool would_overwrite(const fs::path& output, const fs::path& input) {
  const std::optional<struct stat> status = get_file_status(output, STDOUT_FILENO);
  if (!status) {
    return resolve_symlinks(output) == resolve_symlinks(input);
  }
  return S_ISREG(status->st_mode) && is_same_file(status, get_file_status(input, STDIN_FILENO));
}

}  // namespace isograd::io
