#include <fmt/core.h>

#include <isograd/error.hpp>

#include "cli/commands.hpp"
#include "cli/data_options.hpp"
#include "cli/engine_options.hpp"
#include "cli/result_output.hpp"
#include "cli/table_file.hpp"
#include "cli/ticker.hpp"
#include "io/output_path.hpp"
#include "io/request.hpp"

namespace isograd::cli {
namespace {

std::string summary(const io::Conversion& done, const std::string& output) {
  return fmt::format("Wrote {} rows of {} columns to {}{}\nColumns: {}\n", done.rows,
                     done.columns.size(), printable(output),
                     done.rows_dropped == 0
                         ? ""
                         : fmt::format("; {} dropped for missing cells", done.rows_dropped),
                     io::list_names(done.columns));
}

class Convert : public Command {
 public:
  void declare(Options& options) override {
    options
        .add("DATA", data_.argument, file_name(),
             "Delimited text, .npy, LIBSVM, or - for standard input")
        .required = true;
    options.add("FILE", output_, file_name(), "The .npy file to write, or - for standard output")
        .required = true;
    data_.declare_columns(options);
    data_.declare_text(options);
    data_.declare_dtype(options);
    engine_.declare(options);
    options.example("convert houses.csv houses.npy --target price");
  }

  int run(const Options&, const Console& console) override {
    if (data_.synthetic()) {
      throw ArgumentError("synthetic data is written by the generate command");
    }
    require_distinct_files({output_}, data_.files());
    require_room_for_json(console, {output_});
    const bool stream = io::is_stream_path(output_);
    if (!stream && !has_npy_name(output_)) {
      throw ArgumentError(
          fmt::format("FILE: expected a name that ends in .npy, not '{}'", output_));
    }
    if (!stream) {
      // A bad path fails before a long pipe is read.
      const io::OutputFile writable(output_);
    }
    const io::Conversion done = convert(console);
    for (const std::string& notice : done.notices) {
      console.notice(notice);
    }
    if (console.json()) {
      console.print_json(Json::object({{"rows", done.rows},
                                       {"rows_dropped", done.rows_dropped},
                                       {"columns", done.columns},
                                       {"notices", done.notices}}));
    } else {
      print_summary(console, {output_}, summary(done, output_));
    }
    return exit_success;
  }

 private:
  io::Conversion convert(const Console& console) {
    const io::Reader reader(engine_.make(), data_.argument, data_.reading);
    const Ticker ticker(console, "Converting");
    return reader.convert(output_);
  }

  DataChoice data_;
  std::string output_;
  EngineChoice engine_;
};

}  // namespace

CommandEntry convert_command() {
  return {"convert", "Turn a table into a .npy file, in bounded memory",
          [] { return std::make_unique<Convert>(); }};
}

}  // namespace isograd::cli
