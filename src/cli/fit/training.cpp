#include "cli/fit/training.hpp"

#include <algorithm>

#include <isograd/error.hpp>

#include "cli/fit/warm_start.hpp"
#include "cli/progress.hpp"
#include "data/inspect.hpp"
#include "regression/curve/settings.hpp"
#include "regression/settings.hpp"

namespace isograd::cli {

Training::Training(const FitChoice& choice)
    : choice_(choice), variants_(choice.variants()), options_(choice.fit_options()) {
  if (choice.init) {
    init_ = io::read_model(*choice.init);
  }
  formula_ = FormulaFit::of(choice.formula, choice.data.reading, init_);
  if (choice.resume) {
    options_.resume = io::read_checkpoint(*choice.resume);
  }
  if (choice.checkpoint) {
    // Asking for checkpoints asks for a descent, which prepare() must know.
    options_.on_checkpoint = [](const Checkpoint&) {};
    options_.checkpoint_seconds = 0;
  }
}

io::Table Training::read(const Engine& engine, const io::Reader& reader) const {
  if (formula_) {
    return formula_->read(reader);
  }
  io::Table table = reader.read();
  if (!options_.resume || options_.intercept || choice_.data.argument == "-" ||
      std::ranges::none_of(table.schema.features,
                           [](const io::SourceColumn& column) { return !column.levels.empty(); })) {
    return table;
  }
  // A checkpoint of version 0.1.0 has no term for the first level, even without an intercept.
  std::uint64_t digest = 0;
  table.visit([&](const auto& rows) {
    data::with_source(rows,
                      [&](const data::Source& source) { digest = data::digest(engine, source); });
  });
  io::ReadOptions with_baseline = choice_.data.reading;
  with_baseline.intercept = true;
  return digest == options_.resume->data_digest
             ? table
             : io::read_table(engine, choice_.data.argument, with_baseline);
}

void Training::prepare(const Shape& shape, DataFacts facts) {
  report_.notices = facts.notices;
  options_.feature_names = facts.schema.feature_names();
  if (init_ && !formula_) {
    options_.start = warm_start(*init_, *choice_.init, facts.schema, options_, report_.notices);
  }
  // Of all the variants, the one with the largest L1 penalty is the first to need a descent.
  options_.l1 = std::ranges::max(variants_, {}, &Variant::l1).l1;
  settings_ =
      formula_ ? regression::curve::resolve(options_, shape) : regression::resolve(options_, shape);
  if (choice_.plot && (descends() || formula_)) {
    keep_history_for_plot(shape);
  }
  report_.terms = term_names(facts.schema, options_.degree);
  report_.intercept = options_.intercept;
  report_.loss = options_.loss;
  report_.data = std::move(facts);
  if (formula_) {
    formula_->prepare(report_);
  }
}

void Training::keep_history_for_plot(const Shape& shape) {
  if (std::exchange(options_.history, true) || options_.history_every || !options_.epochs) {
    return;
  }
  // A history that is only drawn is thinned to about this many numbers.
  constexpr std::uint64_t most_values = std::uint64_t{1} << 24;
  const std::uint64_t row_values =
      variants_.size() * (shape.targets * shape.features * options_.degree + 16);
  const std::uint64_t rows = std::max<std::uint64_t>(most_values / row_values, 100);
  if (descends() && *options_.epochs > rows && options_.tolerance.value_or(0) == 0) {
    const std::uint64_t epoch_steps = (shape.rows - 1) / settings_.batch_size + 1;
    options_.history_every = *options_.epochs / rows * epoch_steps;
  }
}

std::vector<FitRun> Training::fit_variants(const Engine& engine, const Data& data,
                                           const FitOptions& options) const {
  std::vector<FitRun> runs;
  if (formula_) {
    for (const Variant& variant : variants_) {
      runs.push_back(formula_->run(engine, data, options, variant));
    }
    return runs;
  }
  for (FitResult& result : fit_each(engine, data, variants_, options)) {
    runs.push_back({variants_[runs.size()], std::move(result)});
  }
  return runs;
}

FitReport Training::run(Team& team, const Engine& engine, const LoadedData& data, Callback callback,
                        std::function<void(const Checkpoint&)> save) {
  options_.callback = std::move(callback);
  if (choice_.checkpoint) {
    options_.on_checkpoint = std::move(save);
  }
  const Stopwatch watch;
  FitReport report = report_;
  try {
    team.fit(data, options_, [&](const Data& rows, const FitOptions& options) {
      report.runs = fit_variants(engine, rows, options);
    });
  } catch (const DataError& error) {
    // The library does not know the names of the files that it refuses.
    const std::string checkpoint = choice_.resume ? " with " + *choice_.resume : "";
    throw DataError(report_.data.label + checkpoint + ": " + error.what());
  }
  report.fit_seconds = watch.seconds();
  report.isa = engine.isa();
  report.threads = engine.threads();
  report.ranks = team.size();
  return report;
}

}  // namespace isograd::cli
