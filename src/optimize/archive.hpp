#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <isograd/error.hpp>

#include "optimize/descent.hpp"

namespace isograd::optimize {

struct SnapshotMismatch : DataError {
  using DataError::DataError;
};

// Moves state into a snapshot or back out of one. Each part lists its state once, in `exchange`,
// for both directions. Vectors keep their sizes, which follow from the settings.
class Archive {
 public:
  static Archive writing(Snapshot& target) { return {&target, target}; }
  static Archive reading(const Snapshot& source) { return {nullptr, source}; }

  template <class... Items>
  void operator()(Items&... items) {
    (exchange(items), ...);
  }

  static void require(bool fits) {
    if (!fits) {
      throw SnapshotMismatch("the checkpoint is damaged, or is of a run with other settings");
    }
  }

  bool exhausted() const {
    return counters_ == source_.counters.size() && numbers_ == source_.numbers.size();
  }

 private:
  Archive(Snapshot* target, const Snapshot& source) : target_(target), source_(source) {}

  void exchange(std::uint64_t& counter) {
    if (target_ != nullptr) {
      target_->counters.push_back(counter);
    }
    require(counters_ < source_.counters.size());
    counter = source_.counters[counters_++];
  }

  void exchange(double& number) {
    if (target_ != nullptr) {
      target_->numbers.push_back(number);
    }
    require(numbers_ < source_.numbers.size());
    number = source_.numbers[numbers_++];
  }

  void exchange(bool& flag) {
    std::uint64_t counter = flag ? 1 : 0;
    exchange(counter);
    flag = counter != 0;
  }

  void exchange(std::vector<double>& numbers) {
    for (double& number : numbers) {
      exchange(number);
    }
  }

  Snapshot* target_;
  const Snapshot& source_;
  std::size_t counters_ = 0;
  std::size_t numbers_ = 0;
};

}  // namespace isograd::optimize
