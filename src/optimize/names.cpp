#include <array>
#include <cstddef>

#include <isograd/descent.hpp>

namespace isograd {

std::string_view name(Optimizer optimizer) {
  constexpr std::array names{"plain",   "momentum", "nesterov", "adagrad",
                             "rmsprop", "adam",     "lbfgs"};
  return names.at(static_cast<std::size_t>(optimizer));
}

std::string_view name(Schedule schedule) {
  constexpr std::array names{"constant", "inverse-time", "exponential", "linear", "cosine"};
  return names.at(static_cast<std::size_t>(schedule));
}

std::string_view name(Status status) {
  constexpr std::array names{"converged", "completed", "stopped",
                             "max_steps", "stalled",   "diverged"};
  return names.at(static_cast<std::size_t>(status));
}

bool has_answer(Status status) {
  return status == Status::converged || status == Status::completed || status == Status::stopped;
}

}  // namespace isograd
