#pragma once

#include <optional>
#include <vector>

#include "cli/options.hpp"
#include "cli/scale/sweep.hpp"

namespace isograd::cli::scale {

// What isograd-mpi puts in place of plan() and measure_all(), so that ranks are swept too.
class RankSweep {
 public:
  struct Request {
    // Absent for the tour.
    std::optional<Sweep> sweep;
    const Datasets& datasets;
    const Method& method;
    io::Residence residence;
  };

  virtual ~RankSweep() = default;

  virtual void declare(Options& options) = 0;

  // Whether this is the one process that prints and writes.
  virtual bool leads() const = 0;

  // Those that all the ranks have between them. Every rank calls it.
  virtual std::size_t cores() = 0;

  virtual std::vector<Run> measure(const Request& request, const Options& options,
                                   const Console& console) = 0;
};

}  // namespace isograd::cli::scale
