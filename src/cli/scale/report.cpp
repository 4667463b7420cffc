#include "cli/scale/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <isograd/error.hpp>
#include <isograd/io/writers.hpp>

#include "cli/command.hpp"
#include "cli/distinct_files.hpp"
#include "cli/scale/charts.hpp"
#include "cli/timed_data.hpp"

namespace isograd::cli::scale {
namespace {

// A value in both of the forms that it is written in.
struct Field {
  template <class T>
  Field(const char* key, const T& value) : name(key), json(value), cell(json.text()) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      cell = std::string(value);
    } else if (json.text() == "null") {
      cell = "";
    }
  }

  const char* name;
  Json json;
  std::string cell;
};

template <class T>
std::optional<T> when(bool applies, T value) {
  return applies ? std::optional(value) : std::nullopt;
}

std::optional<double> billions(std::optional<double> value) {
  return when(value.has_value(), value.value_or(0) / 1e9);
}

std::vector<Field> fields(const Run& run, const Standing& standing) {
  const measure::Workload& workload = run.workload;
  const bool descends = is_descent(workload.work);
  const bool traced = !run.trace.seconds.empty();
  return {{"sweep", run.sweep},
          {"work", name(workload.work)},
          {"batch_size", when(workload.work == measure::Work::mini_batch, workload.batch_size)},
          {"epochs", when(descends, workload.epochs)},
          {"learning_rate", when(descends, workload.rate)},
          {"scaling", value_of(run, Setting::scaling)},
          {"rows", run.shape.rows},
          {"features", run.shape.features},
          {"dtype", dtype_name(run.dtype)},
          {"isa", name(run.isa)},
          {"stored", run.stored},
          {"ranks", run.ranks},
          {"threads", run.threads},
          {"seconds", run.timing.median},
          {"spread", when(run.timing.samples > 1, run.timing.spread)},
          {"repeats", run.timing.samples},
          {"rows_per_second", run.rows_per_second()},
          {"gb_per_second", billions(run.bytes_per_second())},
          {"gflop_per_second", billions(run.operations_per_second())},
          {"limit_gb_per_second", billions(run.peak_bytes_per_second)},
          {"limit_gflop_per_second", billions(run.peak_operations_per_second)},
          {"share_of_limit", run.share_of_limit()},
          {"speed_up_over_textbook", run.speed_up_over_textbook()},
          {"parallel_speed_up", standing.speed_up},
          {"parallel_efficiency", standing.efficiency},
          {"target_loss", when(traced, run.target_loss)},
          {"seconds_to_loss", run.trace.seconds_to(run.target_loss)},
          {"digest", digest_text(run.digest)},
          {"same_bits", standing.same_bits},
          {"oversubscribed", run.oversubscribed},
          {"too_small_for_threads", run.too_small_for_threads()}};
}

Json runs_json(std::span<const Run> runs, const std::vector<Standing>& standing) {
  std::vector<Json> entries(runs.size(), Json::object());
  for (std::size_t place = 0; place < runs.size(); ++place) {
    for (const Field& field : fields(runs[place], standing[place])) {
      entries[place].add(field.name, field.json);
    }
    if (const measure::LossTrace& trace = runs[place].trace; !trace.seconds.empty()) {
      entries[place].add("trace", Json::object({{"seconds", trace.seconds},
                                                {"mse", trace.losses},
                                                {"least_mse", runs[place].least_loss}}));
    }
  }
  return entries;
}

// Every line names the machine, so that files from several can be joined.
void write_csv(io::OutputFile& file, std::span<const Run> runs,
               const std::vector<Standing>& standing, const measure::Machine& machine) {
  std::optional<io::CsvWriter> writer;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    std::vector<Field> line = fields(runs[place], standing[place]);
    line.insert(line.end(), {{"processor", machine.processor},
                             {"cores", machine.cores},
                             {"memory_bytes", machine.memory_bytes},
                             {"system", machine.system},
                             {"compiler", machine.compiler},
                             {"build_type", machine.build_type},
                             {"version", machine.version}});
    std::vector<std::string> names;
    std::vector<io::CsvWriter::Cell> cells;
    for (const Field& field : line) {
      names.emplace_back(field.name);
      cells.emplace_back(field.cell);
    }
    if (!writer) {
      writer.emplace(file, names);
    }
    writer->write_row(cells);
  }
}

bool has_json_name(const std::string& path) {
  return lower_case(path).ends_with(".json");
}

}  // namespace

void Report::declare(Options& options) {
  options.group("Files");
  options.add("-o,--output", output_path_, file_name(),
              "Every figure, with the hardware and build, as .csv or .json");
  options.add("--plot", plot_path_, plot_name(),
              "Speed-up, throughput against size, a roofline, and loss against time");
}

void Report::open(const std::vector<std::string>& data_files) {
  require_distinct_files({output_path_, plot_path_}, data_files);
  if (output_path_) {
    if (!has_json_name(*output_path_) && !lower_case(*output_path_).ends_with(".csv")) {
      throw ArgumentError(fmt::format(
          "--output: expected a name that ends in .csv or .json, not '{}'", *output_path_));
    }
    output_.emplace(*output_path_);
  }
  plot_.emplace(plot_path_);
}

int Report::publish(const Console& console, const std::string& data_label,
                    std::span<const Run> runs, std::size_t cores) {
  measure::Machine machine = measure::this_machine();
  machine.cores = cores;
  const std::vector<Standing> standing = standings(runs);
  const bool identical =
      std::ranges::count(standing, std::optional(false), &Standing::same_bits) == 0;
  const Json json = Json::object({{"data", data_label},
                                  {"identical", identical},
                                  {"machine", machine_json(machine)},
                                  {"runs", runs_json(runs, standing)}});
  if (output_ && output_path_) {
    if (has_json_name(*output_path_)) {
      output_->write(json.text() + "\n");
    } else {
      write_csv(*output_, runs, standing, machine);
    }
    output_->commit();
  }
  if (console.json()) {
    console.print_json(json);
  } else {
    console.print(fmt::format("Scaling on {}\n{}\n\n{}", printable(data_label), machine.summary(),
                              tables(runs)));
  }
  if (plot_ && plot_->wanted()) {
    plot_->write(chart_of(runs, machine));
  }
  return identical ? exit_success : exit_no_answer;
}

}  // namespace isograd::cli::scale
