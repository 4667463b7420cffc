#include "support.hpp"
#include "table_reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace isograd::fuzz;
  check_table_reader({.prefix = "1 1:1\n"}, view_as_text(data, size));
  return 0;
}
