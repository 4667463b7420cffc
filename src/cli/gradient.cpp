#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <isograd/error.hpp>

#include "cli/commands.hpp"
#include "cli/fit/choice.hpp"
#include "cli/landscape.hpp"
#include "cli/plot_file.hpp"
#include "cli/point_table.hpp"
#include "cli/progress.hpp"
#include "cli/result_output.hpp"
#include "cli/table_file.hpp"
#include "cli/text_table.hpp"
#include "cli/ticker.hpp"
#include "io/file/unpack.hpp"

namespace isograd::cli {
namespace {

class Gradient : public Command {
 public:
  void declare(Options& options) override {
    data_.declare_argument(options);
    options
        .add("--at", at_, text("POINTS"),
             "A table with a point in each row (weights, then intercept), or one point as 2,0.5")
        .required = true;
    options.flag("--by-position", by_position_,
                 "Take the columns of --at in order, whatever its header says");
    options.flag("--no-intercept", no_intercept_, "The points have no intercept");
    options.add("--loss", loss_, loss_choice(), "The mean of the squared errors, or half of it");
    options.add("--gradient", method_, named({GradientMethod::stream, GradientMethod::numerical}),
                "stream is analytic, and numerical takes central differences");
    options.add("--step", step_, positive_number(), "The h of the numerical gradient");
    options.add("-o,--output", output_, file_name(),
                "Write the losses and gradients here, as CSV or .npy");
    options.add("--plot", plot_, plot_name(),
                "Draw the points on the MSE landscape of a line, or else their losses");
    data_.declare_columns(options);
    data_.declare_text(options);
    data_.declare_dtype(options);
    data_.declare_residence(options);
    engine_.declare(options);
    options.example("gradient data/line30.csv --at 2,5");
    options.example("gradient table.npy --at points.csv --json");
  }

  int run(const Options&, const Console& console) override {
    if (step_ && method_ != GradientMethod::numerical) {
      throw ArgumentError("--step needs --gradient numerical");
    }
    require_room_for_json(console, {output_});
    require_distinct_files({output_, plot_}, data_.files(),
                           {io::split_member_path(at_).file.string()});
    data_.reading.intercept = !no_intercept_;
    PlotFile plot(plot_);
    std::optional<TableFile> file;
    if (output_) {
      file.emplace(*output_);
    }
    const Engine engine = engine_.make();
    const Stopwatch loading;
    PointTable points(engine, at_, data_.reading, by_position_);
    const LoadedData data = data_.load(engine);
    const double load_seconds = loading.seconds();
    const std::vector<Parameters> at = points.match_parameters(data.schema(), !no_intercept_);
    notices_ = data.notices();
    notices_.append_range(points.get_notices());
    for (const std::string& notice : notices_) {
      console.notice(notice);
    }
    names_ = data.schema().feature_names();
    if (!no_intercept_) {
      names_.emplace_back("intercept");
    }

    const Stopwatch computing;
    const std::vector<Evaluation> evaluations = evaluate(engine, data, at, console);
    const RowBlock results = table_of(evaluations);
    const double compute_seconds = computing.seconds();
    data.require_whole();
    const bool finite = check_finite(engine, data, results, console);
    const auto table = results.view().x;
    if (file) {
      file->start(headings(), table.rows);
      file->write(engine, table);
      file->commit();
    }
    if (console.json()) {
      console.print_json(json(table, data)
                             .add("seconds", Json::object({{"load", load_seconds},
                                                           {"compute", compute_seconds}})));
    } else if (!file) {
      console.print(summary(table));
    }
    if (plot.wanted()) {
      plot.write(gradient_chart(engine, data, data_.label(), at, evaluations));
    }
    return finite ? exit_success : exit_no_answer;
  }

 private:
  std::vector<Evaluation> evaluate(const Engine& engine, const LoadedData& data,
                                   const std::vector<Parameters>& points,
                                   const Console& console) const {
    const Ticker ticker(console, "Computing");
    std::vector<Evaluation> evaluations;
    if (method_ == GradientMethod::numerical) {
      for (const Parameters& point : points) {
        Evaluation& next = evaluations.emplace_back();
        next.loss = numerical_mse_gradient(engine, data.data(), point, next.gradient,
                                           {.step = step_}, {.loss = loss_});
      }
    } else {
      evaluations = mse_gradients(engine, data.data(), points, {.loss = loss_});
    }
    return evaluations;
  }

  // A row for each point: its loss, then its gradient.
  RowBlock table_of(const std::vector<Evaluation>& evaluations) const {
    RowBlock results{{evaluations.size(), 1 + names_.size(), 0}, {}};
    for (const auto& [loss, gradient] : evaluations) {
      results.values.push_back(loss);
      results.values.insert(results.values.end(), gradient.weights.begin(), gradient.weights.end());
      if (gradient.intercept) {
        results.values.push_back(*gradient.intercept);
      }
    }
    return results;
  }

  bool check_finite(const Engine& engine, const LoadedData& data, const RowBlock& results,
                    const Console& console) const {
    const auto bad =
        std::ranges::find_if(results.values, [](double value) { return !std::isfinite(value); });
    if (bad == results.values.end()) {
      return true;
    }
    data.for_each_block(engine, [&](const DatasetView<double>& block, std::size_t first) {
      data.require_finite(block, first, data_.label());
    });
    console.error(fmt::format("the loss or its gradient is not finite at point {}",
                              (bad - results.values.begin()) / results.shape.features + 1));
    return false;
  }

  std::vector<std::string> headings() const {
    std::vector<std::string> cells{"loss"};
    for (const std::string& name : names_) {
      cells.push_back("gradient_" + name);
    }
    return cells;
  }

  Json json(const MatrixView<double>& table, const LoadedData& data) const {
    std::vector<double> losses;
    std::vector<std::span<const double>> gradients;
    for (std::size_t row = 0; row < table.rows; ++row) {
      losses.push_back(table(row, 0));
      gradients.emplace_back(&table(row, 1), names_.size());
    }
    return Json::object({{"losses", losses},
                         {"gradients", gradients},
                         {"parameters", names_},
                         {"rows", data.shape().rows},
                         {"rows_dropped", data.rows_dropped()},
                         {"notices", notices_}});
  }

  std::string summary(const MatrixView<double>& table) const {
    TextTable text(std::vector<Align>{});
    std::vector<std::string> cells = headings();
    cells.insert(cells.begin(), "point");
    text.add(cells);
    for (std::size_t row = 0; row < table.rows; ++row) {
      cells = {std::to_string(row + 1)};
      for (std::size_t column = 0; column < table.columns; ++column) {
        cells.push_back(rounded(table(row, column)));
      }
      text.add(cells);
    }
    return text.text();
  }

  DataChoice data_;
  std::string at_;
  bool by_position_ = false;
  bool no_intercept_ = false;
  Loss loss_ = Loss::mse;
  GradientMethod method_ = GradientMethod::stream;
  std::optional<double> step_;
  std::optional<std::string> output_;
  std::optional<std::string> plot_;
  EngineChoice engine_;
  std::vector<std::string> names_;
  std::vector<std::string> notices_;
};

}  // namespace

CommandEntry gradient_command() {
  return {"gradient", "Find the MSE of a linear model and its gradient at many points in one pass",
          [] { return std::make_unique<Gradient>(); }};
}

}  // namespace isograd::cli
