#include "cli/result_output.hpp"

#include <isograd/error.hpp>

namespace isograd::cli {

void require_room_for_json(const Console& console, const FileNames& outputs) {
  if (console.json() && count_standard_outputs(outputs) > 0) {
    throw ArgumentError("--json and a file cannot both go to standard output");
  }
}

void print_summary(const Console& console, const FileNames& outputs, std::string_view summary) {
  if (count_standard_outputs(outputs) == 0) {
    console.print(summary);
  } else if (!console.quiet()) {
    write_standard_error(summary);
  }
}

Json one_or_list(std::vector<Json> values) {
  if (values.size() == 1) {
    return std::move(values.front());
  }
  return values.empty() ? Json() : Json(values);
}

}  // namespace isograd::cli
