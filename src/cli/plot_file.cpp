#include "cli/plot_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

#include <isograd/error.hpp>

#include "cli/process.hpp"
#include "cli/signals.hpp"
#include "io/system.hpp"

namespace isograd::cli {
namespace {

PlotFormat format_of(std::string_view path) {
  const std::string name = lower_case(path);
  for (const auto& [ending, format] :
       {std::pair{".svg", PlotFormat::svg}, {".png", PlotFormat::png}, {".pdf", PlotFormat::pdf}}) {
    if (name.ends_with(ending)) {
      return format;
    }
  }
  throw ArgumentError(
      fmt::format("expected a name that ends in .svg, .png or .pdf, not '{}'", path));
}

}  // namespace

Reader<std::string> plot_name() {
  return {"FILE.svg|png|pdf", [](std::string_view path) {
            format_of(path);
            return std::string(path);
          }};
}

PlotFile::PlotFile(const std::optional<std::string>& path) : path_(path.value_or("")) {
  if (path) {
    file_.emplace(*path);
  }
}

void PlotFile::write(const Chart& chart) {
  if (!file_) {
    return;
  }
  const std::string script = gnuplot_script(chart, format_of(path_));
  ProcessResult drawn;
  try {
    drawn = Process({"gnuplot", "--default-settings"}, {.input = script}).wait();
  } catch (const std::system_error& error) {
    throw IoError(
        fmt::format("{} was not drawn: {}{}", path_, error.what(),
                    error.code() == std::errc::no_such_file_or_directory
                        ? "; install gnuplot (on Debian and Ubuntu, the package gnuplot-nox)"
                        : ""));
  }
  if (drawn.exit_code == signal_exit_code(SIGXFSZ)) {
    errno = EFBIG;
    io::throw_system_error("write", path_);
  }
  if (drawn.exit_code != 0 || drawn.output.empty()) {
    const std::string_view errors = trim(drawn.errors);
    throw IoError(fmt::format("{} was not drawn: gnuplot ended with code {}: {}", path_,
                              drawn.exit_code, trim(errors.substr(errors.rfind('\n') + 1))));
  }
  file_->write(drawn.output);
  file_->commit();
}

}  // namespace isograd::cli
