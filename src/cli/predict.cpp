#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <isograd/error.hpp>
#include <isograd/io/model_file.hpp>

#include "cli/commands.hpp"
#include "cli/data_options.hpp"
#include "cli/engine_options.hpp"
#include "cli/formula.hpp"
#include "cli/progress.hpp"
#include "cli/result_output.hpp"
#include "cli/table_file.hpp"
#include "cli/text_table.hpp"
#include "regression/prediction_score.hpp"

namespace isograd::cli {
namespace {

using regression::PredictionScore;

struct Outcome {
  std::size_t rows = 0;
  // Those with a missing feature, and so no prediction.
  std::size_t rows_missing = 0;
  // For each target, if the data has them.
  std::vector<PredictionScore> scores;
  // For each target, if they go into the JSON.
  std::vector<std::vector<double>> kept;
};

bool has_nan(const MatrixView<double>& matrix, std::size_t row) {
  for (std::size_t column = 0; column < matrix.columns; ++column) {
    if (std::isnan(matrix(row, column))) {
      return true;
    }
  }
  return false;
}

template <class Item, class Value>
Json by_target(const std::vector<Item>& items, const Value& value) {
  std::vector<Json> values;
  values.reserve(items.size());
  for (const Item& item : items) {
    values.push_back(value(item));
  }
  return one_or_list(std::move(values));
}

class Predict : public Command {
 public:
  void declare(Options& options) override {
    options.add("MODEL", model_, file_name(), "A file saved by fit -o").required = true;
    data_.declare_argument(options);
    options.add("-o,--output", output_, file_name(),
                "Write the predictions here, as CSV or .npy; by default, to standard output");
    data_.declare_targets_file(options);
    data_.declare_text(options);
    data_.declare_dtype(options);
    data_.declare_residence(options);
    engine_.declare(options);
    options.example("predict model.json new.csv -o predictions.csv");
  }

  int run(const Options&, const Console& console) override {
    require_room_for_json(console, {output_});
    if (!output_ && !console.json()) {
      output_ = "-";
    }
    require_distinct_files({output_}, data_.files(), {model_});
    std::optional<TableFile> file;
    if (output_) {
      file.emplace(*output_);
    }
    read_model();
    const Engine engine = engine_.make();
    const Stopwatch loading;
    const LoadedData data = load(engine);
    const double load_seconds = loading.seconds();
    for (const std::string& notice : data.notices()) {
      console.notice(notice);
    }

    const Stopwatch predicting;
    const Outcome outcome = predict_all(engine, data, file, console);
    data.require_whole();
    if (file) {
      file->commit();
    }
    if (console.json()) {
      console.print_json(json(outcome)
                             .add("notices", data.notices())
                             .add("seconds", Json::object({{"load", load_seconds},
                                                           {"predict", predicting.seconds()}})));
    } else {
      print_summary(console, {output_}, summary(outcome));
    }
    return exit_success;
  }

 private:
  void read_model() {
    saved_ = io::read_model(model_);
    try {
      if (const std::optional<io::SavedFormula>& formula = saved_.formula) {
        curve_ = formula_curve(formula->text, formula->parameters, saved_.schema.feature_names());
      }
    } catch (const ArgumentError& error) {
      throw DataError(fmt::format("{}: the model is damaged: {}", model_, error.what()));
    }
  }

  void predict_block(const Engine& engine, const MatrixView<double>& x, std::size_t target,
                     std::span<double> column) const {
    if (!saved_.formula) {
      predict(engine, DatasetView<double>{x}, saved_.models[target], column);
      return;
    }
    predict(engine, DatasetView<double>{x}, curve_, saved_.formula->values, column);
    // A comparison turns a missing cell into a number.
    for (std::size_t row = 0; row < x.rows; ++row) {
      column[row] = has_nan(x, row) ? NAN : column[row];
    }
  }

  LoadedData load(const Engine& engine) const {
    LoadedData data = data_.load(
        engine, [&](const io::Reader& reader) { return reader.read_like(saved_.schema); });
    if (data.schema().features != saved_.schema.features ||
        (data.truth() && saved_.schema.targets.size() != 1)) {
      throw DataError(fmt::format("{} is not a model of the {} features and one target of {}",
                                  model_, data.shape().features, data_.label()));
    }
    return data;
  }

  Outcome predict_all(const Engine& engine, const LoadedData& data, std::optional<TableFile>& file,
                      const Console& console) const {
    const std::size_t targets = saved_.schema.targets.size();
    Outcome outcome{.rows = data.shape().rows,
                    .scores = std::vector<PredictionScore>(data.shape().targets),
                    .kept = std::vector<std::vector<double>>(file ? 0 : targets)};
    if (file) {
      file->start(column_names(), outcome.rows);
    }
    ProgressBar bar(console, "Predicting");
    std::vector<double> values;
    data.for_each_block(engine, [&](const DatasetView<double>& block, std::size_t first) {
      values.resize(block.rows() * targets);
      const auto predicted = MatrixView<double>::column_major(values.data(), block.rows(), targets);
      for (std::size_t target = 0; target < targets; ++target) {
        const auto column = std::span(values).subspan(target * block.rows(), block.rows());
        predict_block(engine, block.x, target, column);
        if (!outcome.scores.empty()) {
          outcome.scores[target].add(predicted.column_range(target, 1),
                                     block.y.column_range(target, 1));
        }
        if (!file) {
          outcome.kept[target].insert(outcome.kept[target].end(), column.begin(), column.end());
        }
      }
      outcome.rows_missing += count_missing(data, block, predicted, first);
      if (file) {
        file->write(engine, predicted);
      }
      if (output_ != "-") {
        bar.update(first + block.rows(), outcome.rows);
      }
    });
    return outcome;
  }

  // A result that is not finite for any other reason than a missing cell is an error.
  std::size_t count_missing(const LoadedData& data, const DatasetView<double>& block,
                            const MatrixView<double>& predicted, std::size_t first) const {
    std::size_t missing = 0;
    for (std::size_t row = 0; row < block.rows(); ++row) {
      bool usable = true;
      for (std::size_t target = 0; target < predicted.columns; ++target) {
        usable = usable && std::isfinite(predicted(row, target)) &&
                 !(block.y.columns > 0 && std::isinf(block.y(row, target)));
      }
      if (usable) {
        continue;
      }
      if (!has_nan(block.x, row)) {
        data.require_finite(block.row_range(row, 1), first + row, data_.label());
        throw DataError(
            fmt::format("{}: the prediction for row {} is {}", data_.label(), first + row + 1,
                        saved_.formula ? "not finite; the row is outside the formula's domain"
                                       : "too large for a number"));
      }
      ++missing;
    }
    return missing;
  }

  std::vector<std::string> column_names() const {
    if (saved_.schema.targets.size() == 1) {
      return {"prediction"};
    }
    std::vector<std::string> names;
    names.reserve(saved_.schema.targets.size());
    for (const std::string& target : saved_.schema.targets) {
      names.push_back("predicted_" + target);
    }
    return names;
  }

  Json json(const Outcome& outcome) const {
    const auto scored = [&](auto member) {
      return by_target(outcome.scores, [&](const PredictionScore& tally) {
        const std::optional<Score> score = tally.score();
        return score ? Json((*score).*member) : Json();
      });
    };
    Json object = Json::object({
        {"targets", saved_.schema.targets},
        {"rows", outcome.rows},
        {"rows_missing", outcome.rows_missing},
        {"rows_scored", by_target(outcome.scores, [](auto& tally) { return Json(tally.rows()); })},
        {"mse", scored(&Score::mse)},
        {"r2", scored(&Score::r_squared)},
    });
    if (!outcome.kept.empty()) {
      object.add("predictions", by_target(outcome.kept, [](auto& kept) { return Json(kept); }));
    }
    return object;
  }

  std::string summary(const Outcome& outcome) const {
    std::string text =
        fmt::format("Predicted {} of {} rows{}\n", outcome.rows - outcome.rows_missing,
                    outcome.rows, outcome.rows_missing == 0 ? "" : "; the rest lack a cell");
    for (std::size_t target = 0; target < outcome.scores.size(); ++target) {
      if (const std::optional<Score> score = outcome.scores[target].score()) {
        text += fmt::format("{}: MSE {}, R² {} on {} rows\n",
                            printable(saved_.schema.targets[target]), rounded(score->mse),
                            rounded(score->r_squared.value_or(NAN)), outcome.scores[target].rows());
      }
    }
    return text;
  }

  std::string model_;
  DataChoice data_;
  std::optional<std::string> output_;
  EngineChoice engine_;
  io::SavedModel saved_;
  Curve curve_;
};

}  // namespace

CommandEntry predict_command() {
  return {"predict", "Apply a saved model to a table, and score it if the target is there",
          [] { return std::make_unique<Predict>(); }};
}

}  // namespace isograd::cli
