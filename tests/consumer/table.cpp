// Prints the slope of the line through a file's rows.

#include <cstdio>
#include <variant>

#include <isograd/fit.hpp>
#include <isograd/io/reader.hpp>

int main(int, char** arguments) {
  const isograd::Engine engine;
  const auto table = isograd::io::read_table(engine, arguments[1]);
  if (const auto* data = std::get_if<isograd::DatasetView<double>>(&table.rows)) {
    std::printf("%.3f\n", isograd::fit(engine, *data).model().coefficients[0]);
  }
}
