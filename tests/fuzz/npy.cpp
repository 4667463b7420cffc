#include "io/npy_header.hpp"
#include "support.hpp"
#include "table_reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace isograd::fuzz;
  check_table_reader({.prefix = isograd::io::npy_magic}, view_as_text(data, size));
  return 0;
}
