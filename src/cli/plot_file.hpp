#pragma once

#include <optional>
#include <string>

#include <isograd/io/output_file.hpp>

#include "cli/gnuplot_script.hpp"
#include "cli/values.hpp"

namespace isograd::cli {

// A file name that ends in .svg, .png or .pdf.
Reader<std::string> plot_name();

// The picture of --plot. Make it before the work, so that a bad path fails at once, and write it
// after printing the result, so that a missing gnuplot loses nothing else.
class PlotFile {
 public:
  explicit PlotFile(const std::optional<std::string>& path);

  bool wanted() const { return file_.has_value(); }

  // Does nothing unless wanted(). If gnuplot is missing or fails, throws an IoError that says so.
  void write(const Chart& chart);

 private:
  std::string path_;
  std::optional<io::OutputFile> file_;
};

}  // namespace isograd::cli
