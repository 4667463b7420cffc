#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/data_options.hpp"
#include "cli/json.hpp"
#include "measure/machine.hpp"
#include "measure/workload.hpp"

// What the commands that time things, verify and scale, have in common.
namespace isograd::cli {

// Unless told otherwise, synthetic rows are stored if this many bytes fit in memory with room to
// spare, so that the kernel is timed and not the generator.
io::Residence residence_for_timing(io::Residence asked, double bytes);

// Prints the data's notices, and throws unless it has one target and only finite values.
LoadedData load_for_timing(const Engine& engine, DataChoice choice, const Console& console);

// A descent whose rate is stable on this data and whose shuffle suits where it is kept.
measure::Workload usual_descent(const Engine& engine, const LoadedData& data);
// Enough to hide the cost of starting.
std::uint64_t usual_epochs(measure::Work work);

// 1, 2, 4, … and the number of cores.
std::vector<std::uint64_t> thread_ladder();

// Three digits and a unit, such as "12.3 ms".
std::string duration_text(double seconds);
// Three digits, or all those before the point.
std::string figure_text(double value);
std::string digest_text(std::uint64_t digest);

Json machine_json(const measure::Machine& machine);

}  // namespace isograd::cli
