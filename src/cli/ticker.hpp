#pragma once

#include <string>
#include <thread>

#include "cli/console.hpp"

namespace isograd::cli {

// While it lives, counts the seconds in the place of a progress bar, for work that reports none.
class Ticker {
 public:
  Ticker(const Console& console, const std::string& label);

 private:
  std::jthread thread_;
};

}  // namespace isograd::cli
