#pragma once

#include <string_view>
#include <vector>

#include "cli/console.hpp"
#include "cli/distinct_files.hpp"

// How a command's result shares standard output with its files, one of which may go there.
namespace isograd::cli {

// Throws ArgumentError if --json and a file would both go there.
void require_room_for_json(const Console& console, const FileNames& outputs);

// Prints it there if no file goes there, and otherwise on standard error unless --quiet was given.
void print_summary(const Console& console, const FileNames& outputs, std::string_view summary);

// The only value, or a list of several, or null for none: the JSON of a value for each target.
Json one_or_list(std::vector<Json> values);

}  // namespace isograd::cli
