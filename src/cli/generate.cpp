#include <fmt/format.h>

#include <algorithm>

#include <isograd/error.hpp>
#include <isograd/io/writers.hpp>

#include "cli/commands.hpp"
#include "cli/engine_options.hpp"
#include "cli/progress.hpp"
#include "cli/result_output.hpp"
#include "cli/signals.hpp"
#include "cli/synthetic_data.hpp"
#include "cli/table_file.hpp"
#include "io/output_path.hpp"

namespace isograd::cli {
namespace {

// Enough to keep several threads busy.
constexpr std::size_t block_values = std::size_t{1} << 21;

class Generate : public Command {
 public:
  void declare(Options& options) override {
    options.add("FILE", path_, file_name(), "A .npy or .csv file, or - for CSV on standard output")
        .required = true;
    options.add("--rows", recipe_.rows, count(1), "How many rows").required = true;
    options.add("--features", recipe_.features, count(1, io::max_columns - 1),
                "The columns before the target; 1 by default");
    options.add("--seed", recipe_.seed, count(), "Another seed gives other weights and rows");
    options.add("--noise", recipe_.noise, non_negative_number(),
                "The standard deviation of the target's noise; 0.1 by default");
    options.add("--condition", recipe_.condition, positive_number(),
                "The features' largest singular value over their smallest; 1 by default");
    options.add("--offset", recipe_.offset, number(), "The mean of every feature; 0 by default");
    options.add("--dtype", dtype_, dtype_choice(), "The precision; f64 by default");
    engine_.declare(options);
    options.example("generate big.npy --rows 1e7 --features 32");
    options.example("generate small.csv --rows 100 --noise 0.5 --json");
  }

  int run(const Options&, const Console& console) override {
    require_room_for_json(console, {path_});
    if (!io::is_stream_path(path_) && !has_npy_name(path_) &&
        !lower_case(path_).ends_with(".csv")) {
      throw ArgumentError(
          fmt::format("FILE: expected a name that ends in .npy or .csv, not '{}'", path_));
    }
    return dtype_ == io::Dtype::f32 ? generate<float>(console) : generate<double>(console);
  }

 private:
  template <Scalar T>
  int generate(const Console& console) {
    const Synthetic<T> source(recipe_);
    io::OutputFile file(path_);
    write(source, file, console);
    if (stop_requested()) {
      return exit_no_answer;
    }
    file.commit();
    if (console.json()) {
      console.print_json(Json::object({{"file", path_},
                                       {"rows", recipe_.rows},
                                       {"features", recipe_.features},
                                       {"dtype", dtype_name(dtype_)},
                                       {"seed", recipe_.seed},
                                       {"noise", recipe_.noise},
                                       {"condition", recipe_.condition},
                                       {"offset", recipe_.offset},
                                       {"true_weights", source.weights()},
                                       {"true_intercept", source.intercept()}}));
    } else if (!file.is_stream()) {
      console.print(fmt::format("Wrote {} rows of {} feature{} and a target to {}\n", recipe_.rows,
                                recipe_.features, recipe_.features == 1 ? "" : "s",
                                printable(path_)));
    }
    return exit_success;
  }

  template <Scalar T>
  void write(const Synthetic<T>& source, io::OutputFile& file, const Console& console) {
    const Engine engine = engine_.make();
    const std::size_t columns = recipe_.features + 1;
    // A signal must not leave half a file, but must still end a write to a stalled pipe.
    const auto watch = file.is_stream() ? nullptr : std::make_unique<SignalWatch>();
    ProgressBar bar(console, "Generating");
    const auto for_each_block = [&](const auto& use) {
      const std::size_t block_rows = std::min(block_values / columns, recipe_.rows);
      std::vector<T> block(block_rows * columns);
      for (std::size_t done = 0; done < recipe_.rows && !stop_requested(); done += block_rows) {
        const std::size_t rows = std::min(block_rows, recipe_.rows - done);
        source.fill(engine, done, rows, block.data());
        use(MatrixView<T>::row_major(block.data(), rows, columns));
        bar.update(done + rows, recipe_.rows);
      }
    };
    if (has_npy_name(path_)) {
      io::NpyWriter<T> writer(file, recipe_.rows, columns);
      for_each_block([&](const MatrixView<T>& block) { writer.write(block); });
      if (!stop_requested()) {
        writer.finish();
      }
      return;
    }
    // As text, a normal value takes more bytes than it does in memory.
    const double least_bytes =
        static_cast<double>(recipe_.rows) * static_cast<double>(columns * sizeof(T));
    file.require_space(static_cast<std::uint64_t>(std::min(least_bytes, 1e19)));
    std::vector<std::string> names(columns, "y");
    for (std::size_t feature = 0; feature < recipe_.features; ++feature) {
      names[feature] = fmt::format("x{}", feature + 1);
    }
    io::CsvWriter writer(file, names);
    for_each_block([&](const MatrixView<T>& block) { writer.write(engine, block); });
  }

  std::string path_;
  SyntheticOptions recipe_;
  io::Dtype dtype_ = io::Dtype::f64;
  EngineChoice engine_;
};

}  // namespace

CommandEntry generate_command() {
  return {"generate", "Write synthetic data with known weights",
          [] { return std::make_unique<Generate>(); }};
}

}  // namespace isograd::cli
