#include "cli/descent_options.hpp"

namespace isograd::cli {

void DescentChoice::declare(Options& options, const std::string& period) {
  options.add("--tolerance", tolerance, non_negative_number(),
              "Stop when the gradient's norm falls below this; 0 never stops early");
  options.add("--optimizer", optimizer,
              named({Optimizer::plain, Optimizer::momentum, Optimizer::nesterov, Optimizer::adagrad,
                     Optimizer::rmsprop, Optimizer::adam, Optimizer::lbfgs}),
              "How a gradient becomes a step");
  options.add("--schedule", schedule,
              named({Schedule::constant, Schedule::inverse_time, Schedule::exponential,
                     Schedule::linear, Schedule::cosine}),
              "How the rate falls as the run goes on");
  options.add("--decay", decay, non_negative_number(),
              "D in R/(1 + D*t), or in R*(1 - D)^t if exponential; t counts " + period + "s");
  options.add("--step", step, positive_number(), "The h of the numerical gradient");
  options.add("--history", history, file_name(), "Write the run's history as CSV");
  options.add("--history-every", history_every, count(1),
              "Steps between rows of the history; by default, a row each " + period);
}

}  // namespace isograd::cli
