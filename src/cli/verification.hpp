#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/json.hpp"
#include "measure/workload.hpp"

// What `verify` found, and how it is shown.
namespace isograd::cli {

struct EngineRun {
  Isa isa = Isa::reference;
  std::size_t threads = 1;
  measure::Timing timing = {};
  std::uint64_t digest = 0;
};

struct TextbookRun {
  measure::Timing timing = {};
  // From the reference's answer, over that answer's largest entry.
  double difference = 0;
};

struct WorkCheck {
  measure::Workload workload = {};
  // The first is the reference on one thread, which all others must equal.
  std::vector<EngineRun> runs = {};
  std::optional<TextbookRun> textbook = {};

  bool matches(const EngineRun& run) const { return run.digest == runs.front().digest; }
};

struct Verification {
  // Each has the same engines, in the same order.
  std::vector<WorkCheck> checks;

  std::size_t mismatches() const;
  int exit_code() const;
  std::string text() const;
  Json json() const;
};

}  // namespace isograd::cli
