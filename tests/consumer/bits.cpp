// Prints results that must not depend on how this file is compiled, so it does no arithmetic.

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <vector>

#include <isograd/isograd.hpp>

// Makes this file's own copies of inline functions that isograd also uses. Under -ffast-math they
// find no NaN, and a linker prefers them to an archive's.
bool (*classifiers[])(double) = {std::isfinite, std::isnan, std::isinf, std::signbit};
const double& (*extremes[])(const double&, const double&) = {std::min<double>, std::max<double>};

namespace {

void print(const char* label, const std::vector<double>& values) {
  std::printf("%s", label);
  for (const double value : values) {
    std::printf(" %016" PRIx64, std::bit_cast<std::uint64_t>(value));
  }
  std::printf("\n");
}

template <class T>
void print_fits(const isograd::Engine& engine) {
  using isograd::Driver;
  const auto rows =
      isograd::Synthetic<T>({.rows = 3000, .features = 11, .condition = 5, .offset = 100})
          .store(engine);
  for (const Driver driver :
       {Driver::automatic, Driver::full_batch, Driver::mini_batch, Driver::sgd}) {
    isograd::FitOptions options{.driver = driver};
    if (driver != Driver::automatic) {
      options.epochs = 3;
    }
    print("fit", isograd::fit(engine, rows, options).model().coefficients);
  }
  print("cubic", isograd::fit(engine, rows, {.degree = 3}).model().coefficients);
}

void print_edges(const isograd::Engine& engine) {
  const std::vector<double> x{1, 2, 3};
  std::vector<double> y{1e-160, 3e-160, 7e-160};
  const auto data = isograd::DatasetView<double>::row_major(x, y, 1);
  print("subnormal", {isograd::mse(engine, data, {{0.0}, 0.0})});

  const auto not_a_number = std::bit_cast<double>(0x7ff8000000000000);
  const auto slope = isograd::derivative([&](double) { return not_a_number; }, 1,
                                         {.method = isograd::Difference::central});
  std::printf("reliable %d\n", slope.reliable ? 1 : 0);
  y[1] = not_a_number;
  try {
    isograd::fit(engine, data);
  } catch (const isograd::DataError& error) {
    std::printf("%s\n", error.what());
  }
}

}  // namespace

void print_bits() {
  for (const isograd::Isa isa : isograd::available_isas()) {
    const isograd::Engine engine({.isa = isa});
    print_fits<float>(engine);
    print_fits<double>(engine);
    print_edges(engine);
  }
}
