#pragma once

#include <filesystem>
#include <optional>

// What the name of an output refers to. "-" is standard output.
namespace isograd::io {

// The absolute path without symbolic links. Unlike std::filesystem::canonical, it also follows a
// link to a file that does not exist yet. It stops at a descriptor, /proc/PID/fd/N.
std::filesystem::path resolve_symlinks(std::filesystem::path path);

// The descriptor of this process that `path` names, such as 3 for /dev/fd/3 and 0 for /dev/stdin.
std::optional<int> find_named_descriptor(const std::filesystem::path& path);

// The descriptor that `output` names, or else standard output or error if it is open on that file.
std::optional<int> find_output_descriptor(const std::filesystem::path& output);

// Whether `output` is written in place instead of replaced: a descriptor, device, pipe or socket.
bool is_stream_path(const std::filesystem::path& output);

// Whether text printed on standard output would be mixed into `output`.
bool is_standard_output(const std::filesystem::path& output);

// Whether `output` and `input` are the same regular file, or would be once `output` is created. An
// `input` of "-" is standard input.
bool would_overwrite(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace isograd::io
