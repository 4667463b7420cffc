#include "support.hpp"
#include "table_reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace isograd::fuzz;
  // A sample of a few bytes may take a column for dates where the whole file would not.
  check_table_reader({.prefix = "", .acceptance_depends_on_chunks = true},
                     view_as_text(data, size));
  return 0;
}
