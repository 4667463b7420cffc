#include "cli/fit/choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <isograd/error.hpp>

#include "cli/plot_file.hpp"

namespace isograd::cli {
namespace {

constexpr std::size_t most_runs = 4096;

}  // namespace

Reader<Loss> loss_choice() {
  return named({Loss::mse, Loss::half_mse});
}

void FitChoice::declare(Options& options) {
  data.declare(options);
  declare_model(options);
  formula.declare(options);
  declare_descent(options);
  declare_files(options);
  engine.declare(options);
}

void FitChoice::declare_model(Options& options) {
  options.group("Model");
  options.add("--degree", fit_.degree, count(1, max_degree), "Fit powers 1 to N of each feature");
  options.flag("--no-intercept", no_intercept_, "Go through the origin");
  options.add("--loss", fit_.loss, loss_choice(), "The mean of the squared errors, or half of it");
  options.add("--l2", l2_, list_of(non_negative_number()),
              "Add this times the sum of the squared coefficients; a list tries each");
  options.add("--l1", l1_, list_of(non_negative_number()),
              "Add this times the sum of the coefficients' sizes; a list tries each");
  options.add("--validation", fit_.validation, non_negative_number(),
              "The share of the rows to hold out, up to 0.5; a descent then stops early");
  options.add("--patience", fit_.patience, count(1),
              "Epochs with no gain on the held-out rows before stopping; 10 by default");
  options.flag("--standard-errors", standard_errors_, "Find them even for over 256 terms");
}

void FitChoice::declare_descent(Options& options) {
  options.group("Descent (with none of these, the exact least-squares answer)");
  options.add("--driver", fit_.driver,
              named({Driver::automatic, Driver::full_batch, Driver::mini_batch, Driver::sgd}),
              "How many rows each step sees");
  options.add("--learning-rate", rates_, list_of(positive_number()),
              "The textbook update; without it, a safe rate is derived. A list tries each");
  options.add("--epochs", fit_.epochs, count(), "Exactly this many; with a tolerance, a cap");
  options.add("--batch-size", fit_.batch_size, count(1), "Rows in a mini-batch; 256 by default");
  options.add("--shuffle", fit_.shuffle,
              named({Shuffle::rows, Shuffle::blocks, Shuffle::replacement, Shuffle::none}),
              "The order of the rows in each epoch; rows by default");
  options.add("--seed", fit_.seed, count(), "For the shuffle and the validation split");
  options.add("--gradient", fit_.gradient,
              named({GradientMethod::automatic, GradientMethod::stream, GradientMethod::moments,
                     GradientMethod::numerical}),
              "stream reads the rows on every step, and moments only once");
  descent.declare(options, "epoch");
}

void FitChoice::declare_files(Options& options) {
  options.group("Files");
  options.add("-o,--output", output, file_name(), "Save the model, for predict and --init");
  options.add("--init", init, file_name(), "Start the descent from a saved model");
  options.add("--checkpoint", checkpoint, file_name(),
              "Save the descent's state as it goes, and on Ctrl-C");
  options.add("--checkpoint-seconds", checkpoint_seconds, non_negative_number(),
              "The time between checkpoints; 10 by default");
  options.add("--resume", resume, file_name(),
              "Go on from a checkpoint, with the same data and options");
  options.add("--plot", plot, plot_name(), "Draw the fit");
  Reader<FitPanel> panel = choice<FitPanel>({{"curve", FitPanel::curve},
                                             {"actual", FitPanel::actual},
                                             {"residuals", FitPanel::residuals},
                                             {"loss", FitPanel::loss},
                                             {"landscape", FitPanel::landscape}});
  options.add("--panels", panels, list_of(panel), "What to draw; by default, what suits the fit");
}

void FitChoice::check(const Options& options) const {
  for (const auto& [option, needed] : {std::pair{"--patience", "--validation"},
                                       {"--history-every", "--history"},
                                       {"--checkpoint-seconds", "--checkpoint"},
                                       {"--panels", "--plot"}}) {
    const bool drawn = plot && std::string_view(needed) == "--history";
    if (options.given(option) && !options.given(needed) && !drawn) {
      throw ArgumentError(fmt::format("{} needs {}", option, needed));
    }
  }
  if (fit_.validation > 0.5) {
    throw ArgumentError("--validation: expected a share of the rows from 0 to 0.5");
  }
  const std::size_t runs = std::max<std::size_t>(rates_.size(), 1) * l2_.size() * l1_.size();
  if (runs > most_runs) {
    throw ArgumentError(fmt::format(
        "--learning-rate, --l2 and --l1 make {} runs, and the limit is {}", runs, most_runs));
  }
  if (runs > 1 && (checkpoint || resume)) {
    throw ArgumentError(
        "a checkpoint holds one run; give --learning-rate, --l2 and --l1 one value each");
  }
}

std::vector<Variant> FitChoice::variants() const {
  std::vector<std::optional<double>> rates(rates_.begin(), rates_.end());
  rates.resize(std::max<std::size_t>(rates.size(), 1));
  std::vector<Variant> all;
  for (const std::optional<double>& rate : rates) {
    for (const double l2 : l2_) {
      for (const double l1 : l1_) {
        all.push_back({rate, l2, l1});
      }
    }
  }
  return all;
}

FitOptions FitChoice::fit_options() const {
  FitOptions options = fit_;
  options.learning_rate = variants().front().learning_rate;
  options.l2 = l2_.front();
  options.l1 = l1_.front();
  options.intercept = !no_intercept_;
  if (standard_errors_) {
    options.standard_errors = true;
  }
  options.tolerance = descent.tolerance;
  options.optimizer = descent.optimizer;
  options.schedule = descent.schedule;
  options.decay = descent.decay;
  options.step = descent.step;
  options.history = descent.history.has_value();
  options.history_every = descent.history_every;
  return options;
}

}  // namespace isograd::cli
