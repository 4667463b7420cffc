#include "measure/machine.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>

namespace isograd::measure {
namespace {

std::string processor_name(const utsname& system) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return system.machine;
}

#if defined(__clang__)
constexpr const char* compiler_name = "Clang ";
constexpr int compiler_version = __clang_major__;
#else
constexpr const char* compiler_name = "GCC ";
constexpr int compiler_version = __GNUC__;
#endif

}  // namespace

std::string Machine::summary() const {
  const std::size_t gibibytes = (memory_bytes + (std::size_t{1} << 29)) >> 30;
  return processor + ", " + std::to_string(cores) + (cores == 1 ? " core, " : " cores, ") +
         std::string(name(isa)) + ", " + std::to_string(gibibytes) + " GiB; isograd " + version +
         ", " + compiler + ", " + build_type;
}

Machine this_machine() {
  utsname system{};
  uname(&system);
  return {.processor = processor_name(system),
          .cores = available_cores(),
          .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          .isa = available_isas().back(),
          .system = std::string(system.sysname) + " " + system.machine,
          .compiler = compiler_name + std::to_string(compiler_version),
          .build_type = ISOGRAD_BUILD_TYPE,
          .version = ISOGRAD_VERSION};
}

}  // namespace isograd::measure
